"""One call of `run`, up to the moment at which it may execute, and after it."""

import json
import re
from collections.abc import Callable
from typing import Any, cast

from . import _protocol as protocol
from ._transactions import Transactions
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

_OPTIONS = frozenset(RunOptions.__annotations__)
#: By Python's name for it, each option that the core acts on.
_CORE_OPTIONS = {
    name: re.sub("_(.)", lambda match: match[1].upper(), name) for name in protocol.PythonRunOptions.__annotations__
}

Permit = protocol.AnswerExecute


def _from_model(value: object, longest: int) -> str:
    return value[:longest].encode(errors="replace").decode() if isinstance(value, str) else ""


def _for_core(options: RunOptions) -> protocol.RunOptions:
    # A misspelt `dry_run` must not run the action.
    if not _OPTIONS.issuperset(options):
        unknown = min(options.keys() - _OPTIONS)
        raise misuse(f"{unknown!r} is not an option; the options are {', '.join(sorted(_OPTIONS))}")
    if options.get("if_raised", "failed") not in ("failed", "unknown"):
        raise misuse('if_raised must be "failed" or "unknown"')
    given: dict[str, Any] = {
        _CORE_OPTIONS[name]: value for name, value in options.items() if name in _CORE_OPTIONS and value is not None
    }
    # These may come from a model. A bad token is blocked like any other, and a bad purpose is left out.
    if "token" in given:
        given["token"] = _from_model(given["token"], 1024)
    if "purpose" in given:
        given["purpose"] = _from_model(given["purpose"], 4096) or None
    return cast(protocol.RunOptions, given)


def _edited(answer: protocol.AnswerExecute | protocol.AnswerPending | protocol.AnswerBlocked) -> Edited | None:
    return Edited(**answer["edited"]) if "edited" in answer else None


class Call:
    def __init__(
        self,
        transactions: Transactions,
        tool: str,
        args: Json,
        options: RunOptions,
        opened: Callable[[str], None] | None,
        *,
        is_fetch: bool = False,
        only_hold: bool = False,
    ) -> None:
        self._transactions = transactions
        self._schema = options.get("schema")
        self.opened = opened
        self.options = options
        self._run: protocol.RunCall = {
            "tool": tool[:1024] if isinstance(tool, str) else "",
            "options": _for_core(options),
            "parsesEdits": self._schema is not None,
            "isFetch": is_fetch,
            "onlyHold": only_hold,
        }
        self._proposed = self._copy({} if args is None else args)
        self._held: protocol.AnswerPending | None = None
        #: What is to run, once `advance` has given a permit.
        self.args: Json = None
        #: The lane in which it runs, from then on.
        self.lane = ""

    def _copy(self, args: Json) -> Snapshot | protocol.Fault:
        """A fault says why there is no snapshot, so that the refusal is audited."""
        if self._schema:
            try:
                args = self._schema(args)
            except Exception as error:
                # Its message may quote an argument, so the audit does not get it.
                message = _from_model(f"the arguments do not fit the schema: {error}", 3000)
                return {
                    "code": "invalid_action",
                    "message": message,
                    "redacted": f"the schema raised {error_kind(error)}",
                }
        try:
            return snapshot(self._transactions.core, args)
        except GateError as error:
            return {"code": "too_large" if error.code == "too_large" else "invalid_action", "message": error.message}

    def _propose(self, run: protocol.RunCall, args: Snapshot | protocol.Fault) -> protocol.Answer:
        """The core follows an approver's edit by itself, unless the schema has to see it first."""
        if not isinstance(args, Snapshot):
            return self._transactions.call({"run": {**run, "fault": args}})
        self.args = args.value
        answer = self._transactions.call({"run": run}, args.text)
        if answer["status"] == "parse_edit":
            return self._propose({**run, "edit": answer["edit"]}, self._copy(json.loads(answer["argsJson"])))
        return answer

    def advance(self, may_share: bool = True) -> Permit | NotRun | None:
        """Without `may_share`, a pending request has a copy of the arguments, since they may yet run."""
        answer = self._propose(self._run, self._proposed)
        if answer["status"] == "execute":
            self.lane = answer["lane"]
            if "argsJson" in answer:
                self.args = _as_shown(self.args, json.loads(answer["argsJson"]))
            return answer
        if answer["status"] == "pending":
            return self._wait_on(answer, may_share)
        if answer["status"] == "blocked":
            return Blocked(answer["code"], answer["reason"], answer.get("outcome"), _edited(answer))
        if answer["status"] == "dry_run":
            return DryRun(answer["lane"], answer["rule"], answer["reason"], answer["digest"], self.args)
        return None

    def _wait_on(self, held: protocol.AnswerPending, may_share: bool) -> Pending:
        self._held = held
        self._run["awaited"] = held["request"]["id"]
        if held["isNew"] and self.opened:
            self.opened(held["request"]["id"])
        is_shared = may_share and "argsJson" not in held
        args = self.args if is_shared else json.loads(held.get("argsJson") or json.dumps(self.args))
        return Pending(Request.of(held["request"], args), held["reason"], _edited(held))

    def is_new_question(self, asked: Request | None) -> bool:
        held = self._held
        return held is not None and (held["isNew"] or asked is None or asked.id != held["request"]["id"])

    def has_moved_on(self) -> bool:
        """A store that is down may be back before the request expires."""
        assert self._held
        request = self._held["request"]
        if self._transactions.is_closed or self._transactions.now() >= request["expiresAt"]:
            return True
        try:
            with self._transactions:
                row = self._transactions.store.load(request["id"], False)
        except GateError:
            return False
        return not row or row["version"] != self._held["version"]

    def _record(self, permit: Permit, error: Exception | None) -> GateError | None:
        """By now the action has run, so a failure is given and not raised. The core tries again with later calls."""
        finish: protocol.CallFinishBody = {"ticket": permit["ticket"], "result": "done"}
        if error is not None:
            finish |= {"result": "failed", "error": error_kind(error)}
        try:
            self._transactions.finish({"finish": finish})
        except GateError as failure:
            return failure
        return None

    def fail(self, permit: Permit, error: Exception) -> None:
        if permit["lane"] == "read" or self.options.get("if_raised") != "unknown":
            self._record(permit, error)

    def done(self, permit: Permit, value: Value) -> Done[Value]:
        return Done(value, self.args, Receipt(**permit["receipt"]), _edited(permit), self._record(permit, None))


def _as_shown(own: Json, shown: Json) -> Json:
    """What the approver saw, with the call's own numbers where they are equal, since JSON spells 1.0 as 1."""
    if isinstance(own, dict) and isinstance(shown, dict):
        return {key: _as_shown(own.get(key), member) for key, member in shown.items()}
    if isinstance(own, list) and isinstance(shown, list) and len(own) == len(shown):
        return list(map(_as_shown, own, shown))
    return own if type(own) is float and type(shown) is int and own == shown else shown


def error_kind(error: Exception) -> str:
    return re.sub(r"\W", "", type(error).__name__, flags=re.ASCII)[:60] or "Exception"
