"""What a store is asked. It has the contract of `js/stores/store.ts`, with one audit chain."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol, TypeAlias

CHAIN = "main"


@dataclass(slots=True)
class Write:
    key: str
    version: int
    value: bytes
    keep_until: int
    args_until: int
    listed: str | None
    target: str | None
    args: bytes | None = None


#: Its version, value and arguments.
Row: TypeAlias = tuple[int, bytes, bytes | None]
#: From the stored head to the lines that follow it, the number of the last, and the next head.
Link: TypeAlias = Callable[[bytes | None], tuple[bytes, int, bytes]]
#: From the last entry to go to the checkpoint to store, if the gate vouches for it.
Vouch: TypeAlias = Callable[[str], bytes]


class Store(Protocol):
    is_volatile: bool

    def load(self, key: str, with_args: bool) -> Row | None: ...
    def commit(self, writes: list[Write], at: int, link: Link) -> bool: ...
    def listed(self, name: str) -> list[str]: ...
    def entries(self) -> Iterator[str]: ...
    def recent(self, contains: str, scan: int, limit: int) -> list[str]: ...
    def marks(self) -> tuple[bytes, bytes | None] | None: ...
    def prune(self, now: int, committed_by: int, vouch: Vouch) -> bool: ...
    def close(self) -> None: ...


def split_lines(lines: bytes) -> list[str]:
    # Not `splitlines`, which also splits at characters that JSON leaves as they are.
    return lines.decode().split("\n")[:-1]
