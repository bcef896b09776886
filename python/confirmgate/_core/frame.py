"""The bytes that cross the wasm boundary. `src/wasm/frame.rs` is the other side."""

import base64
import os
import struct
from collections.abc import Callable, Sequence
from typing import Final, TypeAlias

import wasmtime

from .._types import GateError, misuse
from .instance import Function, Instance, Side


class Operation:
    """By their places in `OPERATIONS` in `src/wasm/operations.rs`."""

    CLASSIFY: Final = 0
    DIGEST: Final = 1
    RUN: Final = 3
    RESUME: Final = 4
    APPROVE: Final = 5
    REJECT: Final = 6
    VIEW: Final = 7
    FINISH: Final = 8
    RELINK: Final = 9
    CHECKPOINT: Final = 10
    SEAL: Final = 11
    OPEN: Final = 12
    VERIFY_START: Final = 13
    VERIFY_ENTRIES: Final = 14
    VERIFY_END: Final = 15
    CONCEAL_HEADER: Final = 16
    SETTLE_BOUNDARY: Final = 17
    BINARY_BODY: Final = 18
    CHALLENGE: Final = 21
    EDIT: Final = 22
    REVIEW: Final = 23
    VERIFY_HEADS: Final = 24
    RESOLVE: Final = 25
    FIND: Final = 26
    FIXED_LANE: Final = 27
    WITHDRAW: Final = 28
    TAPE: Final = 29


ABSENT = b"\xff\xff\xff\xff"
#: Arguments that begin with this are JSON text, and not a tape.
JSON_TEXT = b"\x08"
#: From this size of arguments, calling back to `hashlib` costs less than it saves.
_HOST_HASH_FROM = 24 << 10

#: The lines, the number of the last, their head, and how the head that they follow begins.
Log: TypeAlias = tuple[bytes, int, bytes, bytes]

number = struct.Struct("<d").pack
_length = struct.Struct("<I").pack
_version_and_length = struct.Struct("<dI").pack
_NOT_DOUBTED = number(0)


def sized(value: bytes | None) -> bytes:
    return ABSENT if value is None else _length(len(value)) + value


def row(key: str, version: int, value: bytes, args: bytes | None) -> bytes:
    """Its key is ASCII."""
    start = _length(len(key)), key.encode(), _version_and_length(version, len(value))
    return b"".join((*start, value, sized(args), _NOT_DOUBTED))


def text(value: str | None, name: str = "a name") -> bytes:
    if value is None:
        return ABSENT
    try:
        encoded = str.encode(value)
    except (TypeError, UnicodeError):
        raise misuse(f"{name} must be a valid string") from None
    return _length(len(encoded)) + encoded


def required(value: str, name: str) -> bytes:
    if value is None:
        raise misuse(f"{name} must be a valid string")
    return text(value, name)


def _secret_variables(secrets: Sequence[bytes]) -> list[str]:
    spellings = [
        spelt.decode(errors="replace") for one in secrets for spelt in (one, one.hex().encode(), base64.b64encode(one))
    ]
    own = ("CONFIRMGATE_SECRET", "CONFIRMGATE_STORE", "CONFIRMGATE_KEY_PASSPHRASE")
    return [
        name
        for name, value in os.environ.items()
        if name.isascii() and (name in own or any(spelt in value for spelt in spellings))
    ]


class Answer:
    """It reads the instance's memory, and so is valid until the next call."""

    __slots__ = ("_bytes_at", "_memory", "_text", "_text_at", "_wide", "number")

    def __init__(self, memory: memoryview, numbers: "memoryview[float]") -> None:
        take: Callable[[], int] = map(int, numbers).__next__
        self.number, self._memory, self._text_at = take, memory, 0
        at = take()
        self._text = whole = str(memory[at : at + take()], "utf-8")
        # Lengths are in UTF-16 units.
        self._wide = None if whole.isascii() else whole.encode("utf-16-le")
        self._bytes_at = take()
        take()

    def optional(self) -> str | None:
        length = self.number()
        if length < 0:
            return None
        start = self._text_at
        self._text_at = end = start + length
        return self._text[start:end] if self._wide is None else self._wide[2 * start : 2 * end].decode("utf-16-le")

    def text(self) -> str:
        return self.optional() or ""

    def data(self) -> bytes:
        start = self._bytes_at
        self._bytes_at = end = start + self.number()
        return self._memory[start:end].tobytes()

    def in_place(self) -> bytes:
        start = self.number()
        return self._memory[start : start + self.number()].tobytes()

    def log(self) -> Log:
        take, memory = self.number, self._memory
        start, length, seq, head, follows = take(), take(), take(), take(), take()
        return (
            memory[start : start + length].tobytes(),
            seq,
            memory[head : head + 44].tobytes(),
            memory[follows : follows + 24].tobytes(),
        )

    def error(self) -> GateError:
        return GateError(self.text(), self.text())


class Core:
    """One gate's instance. It holds nothing that the store does not, so after a trap it is made anew."""

    def __init__(self, policy: str, secrets: Sequence[bytes]) -> None:
        home = text(os.environ.get("CONFIRMGATE_HOME") or None, "CONFIRMGATE_HOME")
        surroundings = home + text("=".join(_secret_variables(secrets)))
        self._configuration = b"".join([text(policy), number(_HOST_HASH_FROM), surroundings, *map(sized, secrets)])
        self.review = Side("review")
        self._running: tuple[memoryview, memoryview[float], Function, Function] | None = None
        settings = self._start()
        self.most_bytes, self.deepest = settings.number(), settings.number()
        self.remember_ms, self.keep_audit_ms = settings.number(), settings.number()
        self.pending_reason = settings.text()

    def _start(self) -> Answer:
        instance = Instance("core")
        self._running = (
            instance.memory,
            instance.memory.cast("d"),
            instance.function("reserve"),
            instance.function("call"),
        )
        self._input_at = self._capacity = 0
        return self.call(0, self._configuration)

    def drop_instance(self) -> None:
        self._running = None

    def call(self, operation: int, given: bytes) -> Answer:
        if self._running is None:
            self._start()
        running, self._running = self._running, None
        assert running
        memory, numbers, reserve, call = running
        try:
            if len(given) >= self._capacity:
                self._capacity = len(given) + len(given) // 4 + 8192
                self._input_at = reserve(self._capacity)
            memory[self._input_at : self._input_at + len(given)] = given
            answer = Answer(memory, numbers[call(operation, 0, len(given)) >> 3 :])
        except (wasmtime.Trap, wasmtime.WasmtimeError) as cause:
            raise GateError("core_failed", f"the core stopped, and nothing was run: {cause}") from cause
        self._running = running
        if answer.number():
            raise answer.error()
        return answer
