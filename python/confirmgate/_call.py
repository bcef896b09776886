"""One call of `run`, up to the moment at which it may execute, and after it."""

import json
import re
from collections.abc import Callable

from ._core.answers import Held, Replaced, Ticket
from ._core.frame import ABSENT, Operation, number, required, sized, text
from ._ledger import Ledger
from ._stores.store import CHAIN
from ._types import (
    Blocked,
    Done,
    DryRun,
    Edited,
    GateError,
    Json,
    NotRun,
    Pending,
    Receipt,
    Request,
    RunOptions,
    Value,
    misuse,
)
from ._values import Snapshot, snapshot

# As in `src/wasm/steps.rs`.
_DRY_RUN, IS_FETCH, _IS_EDITED, _IS_FIXED, ONLY_HOLD, _MAY_BE_RETRY, _HAS_SECRETS = 1, 2, 8, 16, 32, 64, 512
_OPTIONS = frozenset(RunOptions.__annotations__)


def _from_model(value: object, longest: int) -> bytes:
    """A bad token is blocked like any other, and a bad purpose is left out."""
    return sized(value[:longest].encode(errors="replace")) if isinstance(value, str) else sized(b"")


def _describe_caller(options: RunOptions) -> tuple[int, bytes]:
    """Its flags, and what follows the token in a frame."""
    purpose, secrets = options.get("purpose"), options.get("secrets")
    if isinstance(secrets, str):
        raise misuse("secrets must be a list of strings")
    if options.get("if_raised", "failed") not in ("failed", "unknown"):
        raise misuse('if_raised must be "failed" or "unknown"')
    flags = (
        (_DRY_RUN if options.get("dry_run") else 0)
        | (0 if options.get("editable", True) else _IS_FIXED)
        | (_MAY_BE_RETRY if options.get("may_be_retry") else 0)
        | (_HAS_SECRETS if secrets else 0)
    )
    fields = [
        text(options.get("scope"), "scope"),
        text(options.get("call_id"), "call_id"),
        text(options.get("requester"), "requester"),
        _from_model(purpose, 4096) if purpose else ABSENT,
    ]
    if secrets:
        fields += [*(required(secret, "secrets") for secret in secrets), ABSENT]
    return flags, b"".join(fields)


_NO_CALLER = _describe_caller({})


class Call:
    def __init__(
        self,
        ledger: Ledger,
        tool: str,
        args: Json,
        options: RunOptions,
        opened: Callable[[str], None] | None,
        flags: int = 0,
    ) -> None:
        # A misspelt `dry_run` must not run the action.
        if not _OPTIONS.issuperset(options):
            raise misuse(
                f"{min(options.keys() - _OPTIONS)!r} is not an option; the options are {', '.join(sorted(_OPTIONS))}"
            )
        self._ledger, self._opened, self._schema = ledger, opened, options.get("schema")
        self.options = options
        self._tool = _from_model(tool, 1024) if not isinstance(tool, str) or tool.isascii() else text(tool, "tool")
        token = options.get("token")
        self._token = ABSENT if token is None else _from_model(token, 1024)
        self._likely = token[4:36] if isinstance(token, str) else ""
        own_flags, self._caller = _describe_caller(options) if len(options) > (token is not None) else _NO_CALLER
        self._flags = flags | own_flags
        self._proposed = self._copy({} if args is None else args, self._schema)
        self._held: Held | None = None
        self._edited: Edited | None = None
        self._seq = 0
        #: What is to run, once `advance` has given a ticket.
        self.args: Json = None

    def _copy(self, args: Json, schema: Callable[[Json], Json] | None) -> Snapshot | bytes:
        """Bytes say why there is no snapshot, so that the refusal is audited."""
        if schema:
            try:
                args = schema(args)
            except Exception as error:
                # Its message may quote an argument, so the audit does not get it.
                told = f"the arguments do not fit the schema: {error}"
                return number(0) + _from_model(told, 3000) + text(f"the schema raised {error_kind(error)}")
        try:
            return snapshot(self._ledger.core, args)
        except GateError as error:
            return number(error.code == "too_large") + text(error.message) + ABSENT

    def _propose(self, args: Snapshot | bytes, flags: int, awaited: str | None) -> object:
        spelt, fault = (None, args) if isinstance(args, bytes) else (args.given, b"")
        given = b"".join((sized(spelt), self._tool, fault, number(flags), self._token, text(awaited), self._caller))
        with self._ledger:
            answer = self._ledger.transact(Operation.RUN, given, spelt, self._likely)
            self._seq = self._ledger.seq
        self.args = None if isinstance(args, bytes) else args.value
        return answer

    def advance(self, may_share: bool = True) -> Ticket | NotRun | None:
        """Without `may_share`, a pending request has a copy of the arguments, since they may yet run."""
        self._edited = None
        answer = self._propose(self._proposed, self._flags, self._held.request.id if self._held else None)
        while isinstance(answer, Replaced):
            self._edited = answer.edited
            edit = self._copy(json.loads(answer.args_json), None if answer.is_parsed else self._schema)
            answer = self._propose(edit, self._flags | _IS_EDITED, answer.id)
        if isinstance(answer, Ticket):
            if answer.args_json is not None:
                self.args = _in_order(self.args, json.loads(answer.args_json))
            return answer
        told = f"{self._edited.reason} " if self._edited else ""
        if isinstance(answer, Held):
            self._held = answer
            answer.request.args = self.args if may_share else json.loads(json.dumps(self.args))
            if answer.is_new and self._opened:
                self._opened(answer.request.id)
            return Pending(answer.request, told + self._ledger.core.pending_reason, self._edited)
        if isinstance(answer, Blocked):
            return Blocked(answer.code, told + answer.reason, answer.outcome, self._edited)
        if isinstance(answer, DryRun):
            answer.args = self.args
            return answer
        return None

    def is_new_question(self, asked: Request | None) -> bool:
        return self._held is not None and (self._held.is_new or asked is None or asked.id != self._held.request.id)

    def has_moved_on(self) -> bool:
        """A store that is down may be back before the request expires."""
        assert self._held
        if self._ledger.is_closed or self._ledger.now() >= self._held.request.expires_at:
            return True
        try:
            with self._ledger:
                row = self._ledger.store.load(self._held.request.id, False)
        except GateError:
            return False
        return not row or row[0] != self._held.version

    def _record(self, ticket: Ticket, error: Exception | None) -> GateError | None:
        """By now the action has run, so a failure is given and not raised."""
        try:
            with self._ledger:
                self._ledger.owed.append((ticket, None if error is None else error_kind(error)))
                self._ledger.settle()
        except GateError as failure:
            return failure
        return None

    def fail(self, ticket: Ticket, error: Exception) -> None:
        if ticket.version == 0 or self.options.get("if_raised") != "unknown":
            self._record(ticket, error)

    def done(self, ticket: Ticket, value: Value) -> Done[Value]:
        return Done(value, self.args, Receipt(CHAIN, self._seq), self._edited, self._record(ticket, None))


def _in_order(value: Json, shown: Json) -> Json:
    """With its keys as the approver saw them. Taking `shown` itself would turn 1.0 into 1."""
    if isinstance(value, dict):
        return {key: _in_order(value[key], member) for key, member in shown.items()}
    return list(map(_in_order, value, shown)) if isinstance(value, list) else value


def error_kind(error: Exception) -> str:
    return re.sub(r"\W", "", type(error).__name__, flags=re.ASCII)[:60] or "Exception"
