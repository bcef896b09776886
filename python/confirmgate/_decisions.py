"""The approver's and the operator's calls."""

import base64
import json
from collections.abc import Iterator, Mapping
from typing import Any, Literal, Unpack

from ._core.core import to_base64
from ._protocol import Answer, Ballot, List, PythonFilter, Signed
from ._transactions import Transactions
from ._types import Approval, Assertion, Challenge, Json, Request, Sign, misuse
from ._values import snapshot


def _signed(made: bytes | Assertion) -> Signed:
    if not isinstance(made, Assertion):
        return {"signature": to_base64(made)}
    return {
        "signature": to_base64(made.signature),
        "authenticatorData": to_base64(made.authenticator_data),
        "clientData": to_base64(made.client_data_json),
    }


class Decisions:
    _transactions: Transactions

    def challenge(self, id: str, *, by: str, digest: str) -> Challenge | None:
        """What `by` has to sign, if anything."""
        answer = self._transactions.call({"challenge": {"id": id, "by": by, "digest": digest}})
        if answer["status"] != "challenge":
            return None
        passkeys = [(key["id"], key["rpId"], key["origin"]) for key in answer["passkeys"]]
        return Challenge(base64.b64decode(answer["message"]), passkeys)

    def approve(
        self, id: str, *, by: str, digest: str, typed: Mapping[str, str] | None = None, sign: Sign | None = None
    ) -> Approval:
        """Raises unless the request is pending and `digest`, that of what was shown, is its own."""
        ballot: Ballot = {"id": id, "by": by, "digest": digest}
        if typed:
            ballot["typed"] = [{"field": field, "text": text} for field, text in typed.items()]
        if sign and (challenge := self.challenge(id, by=by, digest=digest)):
            ballot["signed"] = _signed(sign(challenge.message))
        answer = self._transactions.call({"approve": ballot})
        if answer["status"] == "signed":
            return Approval(None, answer["remaining"])
        assert answer["status"] == "approved"
        return Approval(answer["token"])

    def reject(self, id: str, *, by: str, reason: str | None = None) -> None:
        """The model reads the reason."""
        self._transactions.call({"reject": {"id": id, "by": by, "reason": reason}})

    def withdraw(self, id: str, reason: str) -> None:
        """Ends a request that has not started, as if it had expired."""
        self._transactions.call({"withdraw": {"id": id, "reason": reason}})

    def edit(self, id: str, *, by: str, digest: str, args: Json) -> Request:
        """Gives a new request with other arguments. Once approved, it runs in place of the old one."""
        tool = self.request(id).tool
        edit = snapshot(self._transactions.core, args)
        ballot: Ballot = {"id": id, "by": by, "digest": digest}
        answer = self._transactions.call({"edit": {"ballot": ballot, "tool": tool, "isParsed": False}}, edit.text)
        assert answer["status"] == "pending"
        return Request.of(answer["request"], edit.value)

    def resolve(self, id: str, *, by: str, outcome: Literal["done", "failed"], note: str | None = None) -> None:
        """Records how an action with an unknown outcome really ended."""
        if outcome not in ("done", "failed"):
            raise misuse('outcome must be "done" or "failed"')
        self._transactions.call({"resolve": {"id": id, "by": by, "isDone": outcome == "done", "note": note}})

    def find(self, *, scope: str, call_id: str) -> str | None:
        """The id of a call's request, in whatever state."""
        answer = self._transactions.call({"find": {"scope": scope, "callId": call_id}})
        return answer["id"] if answer["status"] == "found" else None

    def review(self, id: str, *, reveal: bool = False) -> dict[str, Any]:
        """What to show an approver. Raises unless the request is pending."""
        answer = self._transactions.finish({"review": {"id": id, "reveal": reveal}})
        assert answer["status"] == "review_input"
        with self._transactions as core:
            review: dict[str, Any] = json.loads(core.sides.call("review", base64.b64decode(answer["input"])))
        return review

    def request(self, id: str) -> Request:
        """A pending request with its arguments as they are, secrets and all."""
        answer = self._transactions.call({"request": {"id": id}})
        assert answer["status"] == "viewed"
        return Request.of(answer["request"], json.loads(answer["argsJson"]))

    def _viewed(self, name: List, filter: PythonFilter) -> Iterator[Answer]:
        # An id that went missing must not widen a list to everyone's rows.
        if unset := [key for key, value in filter.items() if value is None]:
            raise misuse(f"{unset[0]} is None; leave it out to list everything")
        transactions = self._transactions
        with transactions as core:
            ids = transactions.store.listed(name, core.query({"labels": filter}))
        return (transactions.call({"view": {"id": id, "filter": filter}}) for id in ids)

    def pending(self, **filter: Unpack[PythonFilter]) -> Iterator[Request]:
        """Requests that wait for a decision, oldest first."""
        answers = self._viewed("pending", filter)
        return (Request.of(one["request"], json.loads(one["argsJson"])) for one in answers if one["status"] == "viewed")

    def unknown(self, **filter: Unpack[PythonFilter]) -> Iterator[Request]:
        """Side effects that have started and have no result. Their arguments are gone."""
        return (
            Request.of(one["request"], None) for one in self._viewed("started", filter) if one["status"] == "started"
        )
