"""The outcomes of the state machine. `Output::outcome` in `src/wasm/steps.rs` is the other side."""

import json
from dataclasses import dataclass
from typing import Any

from .._stores.store import Write
from .._types import Approval, Blocked, Challenge, Classification, DryRun, Edited, Json, Lane, Request
from .frame import Answer

LANES: tuple[Lane, ...] = ("read", "allow", "confirm", "deny")


@dataclass(slots=True)
class Ticket:
    """Leave to execute once. A read has no row, so its version is 0."""

    key: str
    version: int
    value: bytes
    #: The arguments, if the approver saw their keys in another order.
    args_json: str | None = None


@dataclass(slots=True)
class Held:
    version: int
    request: Request
    is_new: bool


@dataclass(slots=True)
class Replaced:
    id: str
    args_json: str
    is_parsed: bool
    edited: Edited


@dataclass(slots=True)
class Started:
    request: Request


def read_key(answer: Answer, known: list[str]) -> str:
    index = answer.number()
    if index == len(known):
        known.append(answer.text())
    return known[index]


def read_ruling(answer: Answer) -> Classification:
    return Classification(LANES[answer.number()], answer.text(), answer.text())


def _read_request(answer: Answer, known: list[str], args: Json) -> Request:
    text, number, optional = answer.text, answer.number, answer.optional
    names = read_key(answer, known), text(), text()
    return Request(
        *names, args, text(), text(), number(), number(), optional(), optional(), optional(), optional(), optional()
    )


def read_outcome(answer: Answer, known: list[str], writes: list[Write]) -> Any:
    """A refusal is given as its error, to be raised once it is in the audit."""
    match answer.number():
        case 1:
            answer.number()
            return Ticket(writes[-1].key, writes[-1].version, writes[-1].value, answer.optional())
        case 2:
            return Ticket(read_key(answer, known), 0, answer.data())
        case 3:
            return Held(answer.number(), _read_request(answer, known, None), bool(answer.number()))
        case 4:
            return Blocked(answer.text(), answer.text(), answer.optional())
        case 5:
            ruling = read_ruling(answer)
            return DryRun(ruling.lane, ruling.rule, ruling.reason, answer.text(), None)
        case 6:
            return Approval(answer.text())
        case 7:
            return _read_request(answer, known, json.loads(answer.text()))
        case 8:
            return answer.error()
        case 9:
            return Replaced(
                read_key(answer, known), answer.text(), bool(answer.number()), Edited(answer.text(), answer.text())
            )
        case 10:
            return Challenge(
                answer.data(), [(answer.text(), answer.text(), answer.text()) for _ in range(answer.number())]
            )
        case 11:
            return Approval(None, answer.number())
        case 12:
            return answer.text()
        case 13:
            return answer.data()
        case 14:
            return Started(_read_request(answer, known, None))
        case 15:
            return read_key(answer, known)
    return None
