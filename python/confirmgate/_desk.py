"""The approver's and the operator's calls."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from ._core.answers import Held, Started
from ._core.frame import ABSENT, Operation, number, required, sized, text
from ._ledger import Ledger
from ._types import Approval, Assertion, Challenge, GateError, Json, Request, Sign, misuse
from ._values import snapshot

#: How far back the audit is searched for an earlier run.
_HISTORY_SCAN, _HISTORY_LIMIT = 20_000, 200


def _ballot(id: str, by: str, detail: bytes) -> bytes:
    return required(id, "id") + required(by, "by") + detail


class Desk:
    _ledger: Ledger

    def _transact(self, operation: int, given: bytes, args: bytes | None = None, likely: str = "") -> Any:
        with self._ledger:
            return self._ledger.transact(operation, given, args, likely)

    def challenge(self, id: str, *, by: str, digest: str) -> Challenge | None:
        """What `by` has to sign, if anything."""
        challenge: Challenge | None = self._transact(Operation.CHALLENGE, _ballot(id, by, required(digest, "digest")))
        return challenge

    def approve(
        self, id: str, *, by: str, digest: str, typed: Mapping[str, str] | None = None, sign: Sign | None = None
    ) -> Approval:
        """Raises unless the request is pending and `digest`, that of what was shown, is its own."""
        pairs = b"".join([required(part, "typed") for pair in typed.items() for part in pair]) if typed else b""
        signature = ABSENT
        if sign and (challenge := self.challenge(id, by=by, digest=digest)):
            made = sign(challenge.message)
            parts = (
                (made.signature, made.authenticator_data, made.client_data_json)
                if isinstance(made, Assertion)
                else (made, b"", b"")
            )
            signature = b"".join(map(sized, parts))
        approval: Approval = self._transact(
            Operation.APPROVE, _ballot(id, by, required(digest, "digest")) + pairs + ABSENT + signature, likely=id
        )
        return approval

    def reject(self, id: str, *, by: str, reason: str | None = None) -> None:
        """The model reads the reason."""
        self._transact(Operation.REJECT, _ballot(id, by, text(reason, "reason")))

    def withdraw(self, id: str, reason: str) -> None:
        """Ends a request that has not started, as if it had expired."""
        self._transact(Operation.WITHDRAW, required(id, "id") + required(reason, "reason"))

    def edit(self, id: str, *, by: str, digest: str, args: Json) -> Request:
        """Gives a new request with other arguments. Once approved, it runs in place of the old one."""
        with self._ledger as core:
            tool, edit = self.request(id).tool, snapshot(core, args)
            given = sized(edit.given) + text(tool) + number(0) + _ballot(id, by, required(digest, "digest"))
            held: Held = self._transact(Operation.EDIT, given, edit.given)
        held.request.args = edit.value
        return held.request

    def resolve(self, id: str, *, by: str, outcome: Literal["done", "failed"], note: str | None = None) -> None:
        """Records how an action with an unknown outcome really ended."""
        if outcome not in ("done", "failed"):
            raise misuse('outcome must be "done" or "failed"')
        self._transact(Operation.RESOLVE, _ballot(id, by, text(note, "note")) + number(outcome == "done"))

    def find(self, *, scope: str, call_id: str) -> str | None:
        """The id of a call's request, in whatever state."""
        id: str | None = self._transact(Operation.FIND, required(scope, "scope") + required(call_id, "call_id"))
        return id

    def review(self, id: str, *, reveal: bool = False) -> dict[str, Any]:
        """What to show an approver. Raises unless the request is pending."""
        with self._ledger as core:
            fingerprint = self._transact(Operation.REVIEW, required(id, "id") + ABSENT)
            history = "\n".join(self._ledger.store.recent(fingerprint, _HISTORY_SCAN, _HISTORY_LIMIT))
            dossier = self._transact(Operation.REVIEW, text(id) + text(history))
            review: dict[str, Any] = json.loads(core.review.call((b"r" if reveal else b"m") + dossier)[1:])
        return review

    def request(self, id: str) -> Request:
        """A pending request with its arguments as they are, secrets and all."""
        # A review says why a request is not pending.
        self._transact(Operation.REVIEW, required(id, "id") + ABSENT)
        request = self._transact(Operation.VIEW, text(id))
        if not isinstance(request, Request):
            raise GateError("not_pending", "the request is no longer pending")
        return request

    def _viewed(self, name: str) -> Iterator[object]:
        with self._ledger:
            ids = self._ledger.store.listed(name)
        return (self._transact(Operation.VIEW, text(id)) for id in ids)

    def pending(self) -> Iterator[Request]:
        """Requests that wait for a decision, oldest first."""
        return (viewed for viewed in self._viewed("pending") if isinstance(viewed, Request))

    def unknown(self) -> Iterator[Request]:
        """Side effects that have started and have no result. Their arguments are gone."""
        return (viewed.request for viewed in self._viewed("started") if isinstance(viewed, Started))
