import os
import threading
from collections.abc import Iterator
from itertools import islice, takewhile

from .store import Link, Row, Vouch, Write, split_lines


class MemoryStore:
    """Keeps everything in this process, and loses it at exit."""

    is_volatile = True

    def __init__(self) -> None:
        #: For the gates that share it and were given no secret.
        self.secret = os.urandom(32)
        self._rows: dict[str, Write] = {}
        self._commits: list[tuple[int, bytes]] = []
        self._head: bytes | None = None
        self._checkpoint: bytes | None = None
        self._lock, self._process = threading.Lock(), os.getpid()

    def load(self, key: str, with_args: bool) -> Row | None:
        row = self._rows.get(key)
        return (row.version, row.value, row.args) if row else None

    def commit(self, writes: list[Write], at: int, link: Link) -> bool:
        rows = self._rows
        if os.getpid() != self._process:
            self._leave_parent()
        with self._lock:
            for write in writes:
                stored = rows.get(write.key)
                if write.version != (stored.version + 1 if stored else 1):
                    return False
                if stored and write.args_until:
                    write.args = stored.args
            lines, _, self._head = link(self._head)
            self._commits.append((at, lines))
            for write in writes:
                rows[write.key] = write
        return True

    def _leave_parent(self) -> None:
        """A forked child has a copy, in which every approval could be spent a second time."""
        self._lock, self._process = threading.Lock(), os.getpid()
        self._rows.clear()

    def listed(self, name: str) -> list[str]:
        with self._lock:
            return [key for key, row in self._rows.items() if row.listed == name]

    def entries(self) -> Iterator[str]:
        for _, lines in self._commits.copy():
            yield from split_lines(lines)

    def recent(self, contains: str, scan: int, limit: int) -> list[str]:
        wanted = contains.encode()
        found = (
            entry
            for _, lines in reversed(self._commits[-scan:])
            if wanted in lines
            for entry in reversed(split_lines(lines))
        )
        return list(islice((entry for entry in found if contains in entry), limit))

    def marks(self) -> tuple[bytes, bytes | None] | None:
        with self._lock:
            return (self._head, self._checkpoint) if self._head else None

    def prune(self, now: int, committed_by: int, vouch: Vouch) -> bool:
        with self._lock:
            for key, row in list(self._rows.items()):
                if row.keep_until <= now:
                    del self._rows[key]
                elif row.args_until <= now:
                    row.args = None
            gone = list(takewhile(lambda commit: commit[0] <= committed_by, self._commits))
            if gone and (checkpoint := vouch(split_lines(gone[-1][1])[-1])):
                self._checkpoint, self._commits = checkpoint, self._commits[len(gone) :]
        return False

    def close(self) -> None:
        pass
