import contextlib
import json
import os
import re
import sqlite3
import threading
import time
from base64 import b64decode
from collections.abc import Iterator
from typing import Any

from .._core.core import to_base64
from .._core.instance import asset
from .._protocol import Chain, Commit, Cut, List, OldEntry, OldestPage, Row, Search, StoreReply, Write
from .._types import GateError, misuse
from .store import ONLY_CHAIN, moved_from

_FORMAT = 3
_PAGE = 1000
_LOCK_TIMEOUT_SECONDS = 10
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
        self._path = os.path.abspath(path)
        self._lock = threading.RLock()
        self._process = os.getpid()
        self._db: sqlite3.Connection | None = None
        try:
            self._run("format")
        except (OSError, sqlite3.Error) as cause:
            raise GateError("store_failed", f"cannot open {self._path}: {cause}") from cause

    def _guard(self) -> threading.RLock:
        if os.getpid() != self._process:
            _inherited.extend([self._db] if self._db else [])
            self._db = None
            self._lock = threading.RLock()
            self._process = os.getpid()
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
            self._path, _LOCK_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            found = self._stored_format()
            self._apply_settings()
            if found != _FORMAT:
                with self._transaction():
                    # Another process may have done it while this one waited for the lock.
                    if (found := self._stored_format()) != _FORMAT:
                        self._script("upgradeFrom2" if found else "create")
        except BaseException:
            self.close()
            raise
        return db

    def _apply_settings(self) -> None:
        """SQLite does not wait for the lock that a change to WAL needs."""
        deadline = time.monotonic() + _LOCK_TIMEOUT_SECONDS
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
        if found not in (None, 2, _FORMAT):
            raise sqlite3.DatabaseError(f"it has format {found} and this version reads {_FORMAT}; upgrade confirmgate")
        return found

    def load(self, key: str, with_args: bool) -> Row | None:
        with self._transaction("DEFERRED") if with_args else contextlib.nullcontext():
            for version, value, args, _ in self._run("row", key):
                if with_args and args == b"":
                    args = b"".join(part for (part,) in self._run("parts", key))
                return {
                    "version": version,
                    "value": to_base64(value),
                    "args": to_base64(args) if with_args and args else None,
                }
        return None

    def commit(self, commit: Commit) -> StoreReply:
        with self._transaction():
            with_parts = set()
            for check in commit["checks"]:
                version, args_length = next(iter(self._run("state", check["key"])), (0, None))
                if version != check["version"]:
                    return "conflict"
                if args_length == 0:
                    with_parts.add(check["key"])
            if audit := commit.get("audit"):
                if moved := moved_from(audit, self.chains()):
                    return moved
                for seq, entry in enumerate(audit["entries"], audit["seq"] - len(audit["entries"]) + 1):
                    self._run("insertEntry", seq, audit["at"], entry)
                self._run("setHead", b64decode(audit["head"]))
            for write in commit["writes"]:
                self._write(write, write["key"] in with_parts)
        return "stored"

    def _write(self, write: Write, has_parts: bool) -> None:
        key = write["key"]
        args = b64decode(write["args"]) if "args" in write else None
        if has_parts and (args or not write["argsUntil"]):
            self._run("dropParts", key)
        parted = args if args and len(args) > _INLINE_BYTES else b""
        due = min(write["argsUntil"] or write["keepUntil"], write["keepUntil"])
        times = due, write["keepUntil"], write["argsUntil"]
        content = write.get("target"), b64decode(write["value"]), b"" if parted else args
        listing = write.get("list"), " ".join(write.get("labels", [])) or None, write.get("list")
        self._run("write", key, write["version"], *times, *content, *listing)
        for at in range(0, len(parted), _PART_BYTES):
            self._run("insertPart", key, at, parted[at : at + _PART_BYTES])

    def listed(self, name: List, labels: list[str]) -> list[str]:
        return [key for key, _ in self._run("list", json.dumps(labels), name, -_LAST_SEQ, _LAST_SEQ)]

    def prune(self, due_by: int) -> bool:
        keys = [key for (key,) in self._run("due", due_by, _PAGE)]
        if keys:
            with self._transaction():
                for name in ("pruneParts", "pruneRows", "postpone"):
                    self._run(name, due_by, json.dumps(keys))
        return len(keys) == _PAGE

    def entries(self) -> Iterator[str]:
        after = -_LAST_SEQ
        last = self._run("ends")[0][1] or 0
        while page := self._run("entries", after, last, _PAGE):
            after = page[-1][0]
            yield from (entry for _, entry in page)

    def recent(self, search: Search) -> list[str]:
        last = self._run("ends")[0][1] or 0
        return [
            entry
            for _, entry in self._run("search", last - search["scan"], last, "%", search["contains"], search["limit"])
        ]

    def oldest(self, page: OldestPage) -> list[OldEntry]:
        entries = self._run("entries", int(page.get("after", -_LAST_SEQ)), _LAST_SEQ, page["limit"])
        return [{"id": str(seq), "entry": entry} for seq, entry in entries]

    def cut(self, cut: Cut) -> None:
        with self._transaction():
            self._run("setCutMark", b64decode(cut["mark"]), int(cut["through"]))
            self._run("cutEntries", int(cut["through"]))

    def chains(self) -> list[Chain]:
        return [
            {"name": ONLY_CHAIN, "head": to_base64(head), "cut": cut and to_base64(cut)}
            for head, cut in self._run("chain")
        ]

    def close(self) -> None:
        with self._guard():
            if self._db:
                self._db.close()
            self._db = None
