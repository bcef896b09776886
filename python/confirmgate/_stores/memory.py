import os
import threading
from collections.abc import Iterator
from itertools import islice

from .._protocol import Chain, Commit, Cut, List, OldEntry, OldestPage, Row, Search, StoreReply, Write
from .store import ONLY_CHAIN, moved_from


class MemoryStore:
    """Keeps everything in this process, and loses it at exit."""

    is_volatile = True

    def __init__(self) -> None:
        #: For the gates that share it and were given no secret.
        self.secret = os.urandom(32)
        self._rows: dict[str, Write] = {}
        self._entries: list[str] = []
        #: How many entries have been cut from the start.
        self._cut_count = 0
        self._chains: list[Chain] = []
        self._lock = threading.Lock()
        self._process = os.getpid()

    def _guard(self) -> threading.Lock:
        if os.getpid() != self._process:
            # A forked child has a copy, in which every approval could be spent a second time.
            self._lock = threading.Lock()
            self._process = os.getpid()
            self._rows.clear()
        return self._lock

    def load(self, key: str, with_args: bool) -> Row | None:
        row = self._rows.get(key)
        if not row:
            return None
        return {"version": row["version"], "value": row["value"], "args": row.get("args") if with_args else None}

    def commit(self, commit: Commit) -> StoreReply:
        rows = self._rows
        with self._guard():
            for check in commit["checks"]:
                if check["version"] != (rows[check["key"]]["version"] if check["key"] in rows else 0):
                    return "conflict"
            if audit := commit.get("audit"):
                if moved := moved_from(audit, self._chains):
                    return moved
                self._entries += audit["entries"]
                cut = self._chains[0].get("cut") if self._chains else None
                self._chains = [{"name": ONLY_CHAIN, "head": audit["head"], "cut": cut}]
            for write in commit["writes"]:
                stored = rows.get(write["key"])
                if stored and "args" in stored and write["argsUntil"]:
                    write.setdefault("args", stored["args"])
                rows[write["key"]] = write
        return "stored"

    def listed(self, name: List, labels: list[str]) -> list[str]:
        with self._guard():
            rows = [row for row in self._rows.values() if row.get("list") == name]
        return [row["key"] for row in rows if not labels or any(label in labels for label in row["labels"])]

    def prune(self, due_by: int) -> bool:
        with self._guard():
            for key, row in list(self._rows.items()):
                if row["keepUntil"] <= due_by:
                    del self._rows[key]
                elif row["argsUntil"] <= due_by:
                    row.pop("args", None)
        return False

    def entries(self) -> Iterator[str]:
        return iter(self._entries.copy())

    def recent(self, search: Search) -> list[str]:
        found = (entry for entry in reversed(self._entries[-search["scan"] :]) if search["contains"] in entry.lower())
        return list(islice(found, search["limit"]))

    def oldest(self, page: OldestPage) -> list[OldEntry]:
        with self._guard():
            start = max(0, int(page.get("after", 0)) - self._cut_count)
            entries = enumerate(self._entries[start : start + page["limit"]], self._cut_count + start + 1)
        return [{"id": str(seq), "entry": entry} for seq, entry in entries]

    def cut(self, cut: Cut) -> None:
        with self._guard():
            if (count := int(cut["through"]) - self._cut_count) > 0:
                del self._entries[:count]
                self._cut_count += count
                self._chains = [{**self._chains[0], "cut": cut["mark"]}]

    def chains(self) -> list[Chain]:
        return self._chains

    def close(self) -> None:
        pass
