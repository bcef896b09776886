"""Runs calls of the core against the store: load what it asks for, commit what it decides."""

import os
import re
import sqlite3
import threading
import weakref
from collections.abc import Callable
from types import TracebackType
from typing import Any

from ._core.answers import Ticket, read_key, read_outcome
from ._core.frame import ABSENT, Core, Log, Operation, number, row, sized, text
from ._stores.store import CHAIN, Store, Write
from ._types import GateError, misuse

#: Each conflict means that another writer got ahead, so only a broken store comes near this.
_MOST_CONFLICTS = 10_000
_PRUNES_PER_WINDOW = 24
_LATEST_TIME = 10**14
_ROLES = (None, "pending", "started", None)
_POINTER = 3
_NEEDS_ARGS = 2
_ARGS_VERSION = 0
_REQUEST_ID = re.compile("[0-9a-f]{32}")

_ledgers: "weakref.WeakSet[Ledger]" = weakref.WeakSet()


def _after_fork() -> None:
    """A child must not draw the random bytes that its parent has in store."""
    for ledger in _ledgers:
        ledger.lock = threading.RLock()
        ledger.core.drop_instance()
        ledger.owed.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


class Ledger:
    """Use it in a `with`, which has the core to itself and reports a failure of the store."""

    def __init__(self, core: Core, store: Store, clock: Callable[[], float]) -> None:
        self.core, self.store, self._clock = core, store, clock
        self.lock, self.is_closed = threading.RLock(), False
        #: Results that could not be stored yet.
        self.owed: list[tuple[Ticket, str | None]] = []
        #: The place of the last entry that was committed.
        self.seq = 0
        self._pruned_at: int | None = None
        _ledgers.add(self)

    def __enter__(self) -> Core:
        self.lock.acquire()
        return self.core

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        self.lock.release()
        if error is not None and isinstance(error, sqlite3.Error | OSError):
            raise GateError("store_failed", f"the store failed: {error}") from error

    def now(self) -> int:
        now = int(self._clock() * 1000)
        if not 0 <= now < _LATEST_TIME:
            raise misuse("clock must give Unix time in seconds, as time.time does")
        return now

    def transact(self, operation: int, given: bytes, args: bytes | None = None, likely: str = "") -> Any:
        """`args`: what to store with a request that the call opens. `likely`: a row that it will ask for."""
        if self.is_closed:
            raise GateError("closed", "the gate is closed")
        if self.owed:
            self.settle()
        known = [likely] if _REQUEST_ID.fullmatch(likely) else []
        for _ in range(_MOST_CONFLICTS):
            is_stored, outcome = self._attempt(operation, given, args, known.copy())
            if isinstance(outcome, GateError) and is_stored:
                raise outcome
            if is_stored:
                return outcome
        raise GateError("store_failed", f"the store refused {_MOST_CONFLICTS} commits in a row")

    def settle(self) -> None:
        while self.owed:
            ticket, error = self.owed[0]
            given = row(ticket.key, ticket.version, ticket.value, None) + text(error)
            if self._attempt(Operation.FINISH, given, None, [ticket.key])[0]:
                del self.owed[0]
            else:
                # Its row has been pruned or has moved on, which leaves only its entry to write.
                ticket.version = 0

    def _attempt(self, operation: int, given: bytes, args: bytes | None, known: list[str]) -> tuple[bool, Any]:
        core, now = self.core, self.now()
        if self._pruned_at is None or abs(now - self._pruned_at) * _PRUNES_PER_WINDOW >= core.remember_ms:
            self._prune(now)
        # A result's row is a part of its call.
        keys = [] if operation == Operation.FINISH else known.copy()
        rows = self._load(keys[0], False) if keys else b""
        answer = core.call(operation, given + number(now) + rows)
        while need := answer.number():
            wanted = [read_key(answer, known) for _ in range(answer.number())]
            loaded = b"".join([self._load(key, need == _NEEDS_ARGS) for key in wanted])
            # The core reads the first row of a key. Arguments go with the version that was loaded beside them.
            rows, keys = (loaded + rows, wanted + keys) if need == _NEEDS_ARGS else (rows + loaded, keys + wanted)
            if operation == Operation.RUN:
                operation, given = Operation.RESUME, ABSENT
            answer, known = core.call(operation, given + number(now) + rows), keys.copy()

        take, writes = answer.number, []
        for _ in range(take()):
            key, version, value, keep_until, args_until, role = (
                read_key(answer, known),
                take(),
                answer.data(),
                take(),
                take(),
                take(),
            )
            target = read_key(answer, known) if role == _POINTER else None
            stored = args if version == 1 and args_until else None
            writes.append(Write(key, version, value, keep_until, args_until, _ROLES[role], target, stored))
        log = answer.log()
        outcome = read_outcome(answer, known, writes)
        return not log[0] or self._commit(writes, now, log), outcome

    def _load(self, key: str, with_args: bool) -> bytes:
        version, value, args = self.store.load(key, with_args) or (0, b"", None)
        if not self.store.is_volatile:
            value = value and self._open(key, version, value)
        if args and with_args:
            args = self._tape(args) if self.store.is_volatile else self._open(key, _ARGS_VERSION, args)
        return row(key, version, value, (args or b"") if with_args else None)

    def _tape(self, args: bytes) -> bytes:
        """A volatile store keeps arguments as they were given, since most are never read again."""
        return self.core.call(Operation.TAPE, sized(args)).data()

    def _open(self, key: str, version: int, sealed: bytes) -> bytes:
        return self.core.call(Operation.OPEN, sized(sealed) + text(key) + number(version)).in_place()

    def _seal(self, key: str, version: int, value: bytes) -> bytes:
        answer = self.core.call(Operation.SEAL, sized(value) + text(key) + number(version))
        return answer.in_place() + answer.data()

    def _commit(self, writes: list[Write], now: int, log: Log) -> bool:
        if not self.store.is_volatile:
            for write in writes:
                write.value = self._seal(write.key, write.version, write.value)
                write.args = write.args and self._seal(write.key, _ARGS_VERSION, self._tape(write.args))

        def link(head: bytes | None) -> tuple[bytes, int, bytes]:
            placed = log
            if head is None or not head.startswith(log[3]):
                placed = self.core.call(Operation.RELINK, text(CHAIN) + sized(head) + sized(log[0])).log()
            self.seq = placed[1]
            return placed[:3]

        return self.store.commit(writes, now, link)

    def _prune(self, now: int) -> None:
        core = self.core
        kept_ms = core.keep_audit_ms or (core.remember_ms if self.store.is_volatile else now + 1)
        by = now - kept_ms
        has_more = self.store.prune(
            now, by, lambda entry: core.call(Operation.CHECKPOINT, text(entry) + number(by)).data()
        )
        self._pruned_at = None if has_more else now
