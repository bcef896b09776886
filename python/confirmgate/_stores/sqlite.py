import contextlib
import json
import os
import re
import sqlite3
import threading
import time
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from .._core.instance import asset
from .._types import GateError, misuse
from .store import Link, Row, Vouch, Write, split_lines

_FORMAT = 2
_PAGE = 1000
_LOCK_PATIENCE_SECONDS = 10
#: Larger arguments are stored in parts, and leave an empty value in their row.
_INLINE_BYTES = 600
_PART_BYTES = 256 << 10
_LAST_SEQ = 1 << 53

_parts = [
    re.sub(r"(?m)^--.*", "", part).strip() for part in re.split(r"(?m)^-- (\w+):\r?$", asset("sqlite.sql").decode())
]
_STATEMENTS = dict(zip(_parts[1::2], _parts[2::2], strict=True))
#: A child must neither use nor close a connection that it has inherited.
_inherited: list[sqlite3.Connection] = []


class SqliteStore:
    """Keeps requests and the audit in a file that any number of Python and Node processes can share."""

    is_volatile = False

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if os.fspath(path) in ("", ":memory:"):
            raise misuse("SqliteStore needs the path of a file; for a volatile store use MemoryStore()")
        self._path, self._lock, self._process = os.path.abspath(path), threading.RLock(), os.getpid()
        self._db: sqlite3.Connection | None = None
        try:
            self._run("format")
        except (OSError, sqlite3.Error) as cause:
            raise GateError("store_failed", f"cannot open {self._path}: {cause}") from cause

    def _guard(self) -> threading.RLock:
        if os.getpid() != self._process:
            _inherited.extend([self._db] if self._db else [])
            self._db, self._lock, self._process = None, threading.RLock(), os.getpid()
        return self._lock

    def _run(self, name: str, *values: object) -> list[Any]:
        with self._guard():
            return (self._db or self._open()).execute(_STATEMENTS[name], values).fetchall()

    @contextlib.contextmanager
    def _transaction(self, kind: str = "IMMEDIATE") -> Iterator[None]:
        with self._guard(), self._db or self._open() as db:
            db.execute(f"BEGIN {kind}")
            yield

    def _open(self) -> sqlite3.Connection:
        # Only a new file: closing one that this process already uses would drop its locks.
        with contextlib.suppress(FileExistsError):
            os.close(os.open(self._path, os.O_CREAT | os.O_EXCL, 0o600))
        self._db = db = sqlite3.connect(
            self._path, _LOCK_PATIENCE_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            found = self._stored_format()
            self._apply_settings()
            if found != _FORMAT:
                with self._transaction():
                    steps = {None: ["createRows", "createOthers"], 1: ["leaveFormat1", "createRows", "fillFromFormat1"]}
                    for name in steps.get(self._stored_format(), []):
                        self._script(name)
        except BaseException:
            self.close()
            raise
        return db

    def _apply_settings(self) -> None:
        """SQLite does not wait for the lock that a change to WAL needs."""
        deadline = time.monotonic() + _LOCK_PATIENCE_SECONDS
        while True:
            try:
                return self._script("settings")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _script(self, name: str) -> None:
        """`executescript` would end the transaction."""
        assert self._db
        for statement in _STATEMENTS[name].split(";"):
            self._db.execute(statement).fetchall()

    def _stored_format(self) -> int | None:
        found: int | None = self._run("format")[0][0] if self._run("hasSchema") else None
        if found not in (None, 1, _FORMAT):
            raise sqlite3.DatabaseError(f"it has format {found} and this version reads {_FORMAT}; upgrade confirmgate")
        return found

    def load(self, key: str, with_args: bool) -> Row | None:
        with self._transaction("DEFERRED") if with_args else contextlib.nullcontext():
            for version, value, args, _ in self._run("row", key):
                if with_args and args == b"":
                    args = b"".join(part for (part,) in self._run("parts", key))
                return version, value, args
        return None

    def commit(self, writes: list[Write], at: int, link: Link) -> bool:
        with self._transaction():
            states = [next(iter(self._run("state", write.key)), (0, None)) for write in writes]
            if any(version != write.version - 1 for (version, _), write in zip(states, writes, strict=True)):
                return False
            marks = self.marks()
            lines, seq, head = link(marks[0] if marks else None)
            entries = split_lines(lines)
            for place, entry in enumerate(entries, seq - len(entries) + 1):
                self._run("insertEntry", place, at, entry)
            self._run("setHead", head)
            for (_, args_length), write in zip(states, writes, strict=True):
                self._write(write, seq, args_length == 0)
        return True

    def _write(self, write: Write, place: int, has_parts: bool) -> None:
        key, args, times = write.key, write.args, (write.keep_until, write.args_until)
        is_pending, is_started = write.listed == "pending", write.listed == "started"
        rest = is_started, write.target, write.value
        if write.version > 1:
            self._run("updateRow", *times, is_pending, place, *rest, write.args_until, key)
            if has_parts and not write.args_until:
                self._run("dropParts", key)
            return
        parted = args if args and len(args) > _INLINE_BYTES else b""
        due = 0 if is_started else min(write.args_until or write.keep_until, write.keep_until)
        self._run("insertRow", key, due, *times, place if is_pending else None, *rest, b"" if parted else args)
        for at in range(0, len(parted), _PART_BYTES):
            self._run("insertPart", key, at, parted[at : at + _PART_BYTES])

    def listed(self, name: str) -> list[str]:
        return [key for (key,) in self._run(name)]

    def entries(self) -> Iterator[str]:
        after, last = -_LAST_SEQ, self._run("ends")[0][1] or 0
        while page := self._run("entries", after, last, _PAGE):
            after = page[-1][0]
            yield from (entry for _, _, entry in page)

    def recent(self, contains: str, scan: int, limit: int) -> list[str]:
        last = self._run("ends")[0][1] or 0
        return [entry for _, entry in self._run("search", last - scan, last, f"%{contains}%", contains, limit)]

    def marks(self) -> tuple[bytes, bytes | None] | None:
        return next(iter(self._run("chain")), None)

    def prune(self, now: int, committed_by: int, vouch: Vouch) -> bool:
        with self._transaction():
            keys = [key for (key,) in self._run("due", now, _PAGE)]
            for name in ("pruneParts", "pruneRows", "postpone") if keys else ():
                self._run(name, now, json.dumps(keys))
            oldest = self._run("entries", 0, _LAST_SEQ, _PAGE) if committed_by >= 0 else []
            gone = list(takewhile(lambda entry: entry[1] <= committed_by, oldest))
            checkpoint = vouch(gone[-1][2]) if gone else b""
            if checkpoint:
                self._run("setCheckpoint", checkpoint)
                self._run("cutEntries", gone[-1][0])
        return len(keys) == _PAGE or (bool(checkpoint) and len(gone) == _PAGE)

    def close(self) -> None:
        with self._guard():
            if self._db:
                self._db.close()
            self._db = None
