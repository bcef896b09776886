"""From Python's values to JSON text, refusing what that would silently change."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import orjson

from ._core.core import Core
from ._types import GateError, Json

#: As deep as orjson goes.
_DEEPEST = 254
_MINUS_ZERO = re.compile(rb"-0\.0(?![0-9])")
_ADVICE = {
    "bytes": "a base64 string",
    "set": "a list",
    "Decimal": "a string",
    "datetime": "its isoformat()",
    "date": "its isoformat()",
}


@dataclass(slots=True)
class Snapshot:
    """A private copy of some arguments, and their JSON text."""

    value: Json
    text: bytes


def _is_well_formed(text: str) -> bool:
    return text.isascii() or not any("\ud800" <= letter <= "\udfff" for letter in text)


def _problems(value: object, path: str, above: tuple[int, ...], deepest: int) -> Iterator[GateError]:
    def invalid(problem: str) -> GateError:
        return GateError("invalid_action", f"{path} {problem}")

    if isinstance(value, dict | list | tuple):
        if id(value) in above:
            yield invalid("is a cycle; pass a tree")
        if len(above) >= min(deepest, _DEEPEST):
            yield GateError(
                "too_large", f"{path[:4]} is nested deeper than the limit of {min(deepest, _DEEPEST)} levels"
            )
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(value, dict) and not (isinstance(key, str) and _is_well_formed(key)):
                yield invalid(f"has a key that is not a valid string, of type {type(key).__name__}; pass str keys")
            step = (
                f".{key}" if isinstance(key, str) and key.isidentifier() and key.isascii() else f"[{json.dumps(key)}]"
            )
            yield from _problems(member, path + step[:64], (*above, id(value)), deepest)
    elif isinstance(value, str):
        if not _is_well_formed(value):
            yield invalid("has a lone surrogate")
    elif isinstance(value, float):
        if not math.isfinite(value):
            yield invalid(f"is {value}; pass a finite number or None")
    elif isinstance(value, int):
        if not -(1 << 63) <= value < 1 << 64:
            yield invalid("is an integer beyond 64 bits; pass it as a string or a float")
    elif value is not None:
        kind = type(value).__name__
        yield invalid(f"is of type {kind}; pass {_ADVICE.get(kind, 'a dict, list, str, number, bool or None')}")


def to_json(value: object, name: str, deepest: int) -> tuple[bytes, Json]:
    """Gives the text, and the value that it stands for."""
    try:
        spelt = orjson.dumps(value)
    except TypeError as cause:
        raise next(
            _problems(value, name, (), deepest), GateError("invalid_action", f"{name} is not JSON: {cause}")
        ) from cause
    # The digest spells -0.0 as 0, so that is what runs.
    has_minus_zero = b"-0.0" in spelt and _MINUS_ZERO.search(spelt)
    copy = json.loads(spelt, parse_float=lambda number: float(number) + 0.0) if has_minus_zero else orjson.loads(spelt)
    # Whatever was changed comes back different, as a tuple does too. Comparing is far quicker than looking.
    if copy != value:
        for problem in _problems(value, name, (), deepest):
            raise problem
    return spelt, copy


def snapshot(core: Core, args: object) -> Snapshot:
    """The core will refuse an integer that a double would change, and whatever is past a limit."""
    spelt, copy = to_json(args, "args", core.limits["depth"])
    if len(spelt) > core.limits["bytes"]:
        raise GateError("too_large", f"args is larger than the limit of {core.limits['bytes']} bytes")
    return Snapshot(copy, spelt)
