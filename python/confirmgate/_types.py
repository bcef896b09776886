from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, TypeAlias, TypeVar

from ._protocol import PythonRunOptions, RequestView

Json: TypeAlias = Any
Lane: TypeAlias = Literal["read", "allow", "confirm", "deny"]
Value = TypeVar("Value")


@dataclass(slots=True)
class Classification:
    lane: Lane
    rule: str
    reason: str


@dataclass(slots=True)
class Request:
    """Times are Unix milliseconds. Hand `digest` to `approve` once the request has been shown."""

    id: str
    digest: str
    tool: str
    args: Json
    rule: str
    reason: str
    created_at: int
    expires_at: int
    destination: str | None
    scope: str | None
    call_id: str | None
    requester: str | None
    purpose: str | None

    @staticmethod
    def of(view: RequestView, args: Json) -> "Request":
        return Request(
            id=view["id"],
            digest=view["digest"],
            tool=view["tool"],
            args=args,
            rule=view["rule"],
            reason=view["reason"],
            created_at=view["createdAt"],
            expires_at=view["expiresAt"],
            destination=view.get("destination"),
            scope=view.get("scope"),
            call_id=view.get("callId"),
            requester=view.get("requester"),
            purpose=view.get("purpose"),
        )


@dataclass(slots=True)
class Edited:
    """An approver changed the action. `reason` tells the model how."""

    by: str
    reason: str


@dataclass(slots=True)
class Receipt:
    chain: str
    seq: int


@dataclass(slots=True)
class Done(Generic[Value]):
    status: ClassVar[Literal["done"]] = "done"
    value: Value
    args: Json
    receipt: Receipt
    edited: Edited | None = None
    #: The action ran, but its result could not be stored yet. Later calls and `close` try again.
    unrecorded: "GateError | None" = None


@dataclass(slots=True)
class Pending:
    status: ClassVar[Literal["pending"]] = "pending"
    request: Request
    reason: str
    edited: Edited | None = None


@dataclass(slots=True)
class Blocked:
    status: ClassVar[Literal["blocked"]] = "blocked"
    code: str
    reason: str
    #: With `already_used`: `done`, `failed` or `unknown`.
    outcome: str | None = None
    edited: Edited | None = None


@dataclass(slots=True)
class DryRun:
    status: ClassVar[Literal["dry_run"]] = "dry_run"
    lane: Lane
    rule: str
    reason: str
    digest: str
    args: Json


NotRun: TypeAlias = Pending | Blocked | DryRun
Outcome: TypeAlias = Done[Value] | NotRun


@dataclass(slots=True)
class Approval:
    """It has no token while `remaining` approvers have yet to sign."""

    token: str | None
    remaining: int = 0


@dataclass(slots=True)
class Challenge:
    message: bytes
    #: The credential id, relying party and origin of each of the approver's passkeys.
    passkeys: list[tuple[str, str, str]]


@dataclass(slots=True)
class Assertion:
    """A passkey's answer."""

    signature: bytes
    authenticator_data: bytes
    client_data_json: bytes


Sign: TypeAlias = Callable[[bytes], bytes | Assertion]


@dataclass(slots=True)
class Decision:
    approved: bool
    by: str
    reason: str | None = None
    typed: Mapping[str, str] | None = None
    sign: Sign | None = None


Ask: TypeAlias = Callable[[Request], Decision | Awaitable[Decision | None] | None]


@dataclass(slots=True)
class AuditReport:
    entries: int
    problem: str | None

    @property
    def ok(self) -> bool:
        return self.problem is None

    def __bool__(self) -> bool:
        return self.ok


class RunOptions(PythonRunOptions, total=False):
    """The options that the core acts on, and those that only a host can."""

    #: How an exception from a side effect is recorded.
    if_raised: Literal["failed", "unknown"]
    #: Checks the arguments, and gives those that are shown and run. It raises to refuse them.
    schema: Callable[[Json], Json] | None
    ask: Ask | None


class GateError(Exception):
    """Misuse, a failed store, or a call of a decorated tool that did not run."""

    def __init__(self, code: str, message: str, outcome: NotRun | None = None) -> None:
        super().__init__(code, message, outcome)
        self.code = code
        self.message = message
        self.outcome = outcome

    def __str__(self) -> str:
        return self.message


def misuse(message: str) -> GateError:
    return GateError("invalid_option", message)
