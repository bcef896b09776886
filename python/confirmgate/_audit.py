import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from ._core.frame import Operation, number, sized, text
from ._ledger import Ledger
from ._stores.store import CHAIN
from ._types import AuditReport

_BATCH = 256


class Audit:
    _ledger: Ledger

    def _batches(self, lines: Iterator[str]) -> Iterator[list[str]]:
        while True:
            with self._ledger:
                batch = list(islice(lines, _BATCH))
            if not batch:
                return
            yield batch

    def audit(self) -> Iterator[dict[str, Any]]:
        with self._ledger:
            self._ledger.settle()
        return (json.loads(line) for batch in self._batches(self._ledger.store.entries()) for line in batch)

    def verify_audit(self, copy: Iterable[str] | None = None) -> AuditReport:
        """Checks the stored audit, or the lines of an export against the store's head."""
        ledger, count = self._ledger, 0
        with ledger as core:
            ledger.settle()
            marks = ledger.store.marks()
            started = core.call(
                Operation.VERIFY_START, text(CHAIN) + sized(marks[0]) + sized(marks[1]) if marks else b""
            )
            handle, problem = number(started.number()), started.optional()
        try:
            lines = (
                ledger.store.entries()
                if copy is None
                else (line.lstrip("\ufeff").strip() for line in copy if line.strip())
            )
            for batch in () if problem else self._batches(lines):
                with ledger:
                    problem = core.call(Operation.VERIFY_ENTRIES, handle + b"".join(map(text, batch))).optional()
                count += len(batch)
                if problem:
                    break
            with ledger:
                later = ledger.store.marks()
                if later and not problem:
                    problem = core.call(
                        Operation.VERIFY_HEADS, handle + number(0) + text(CHAIN) + sized(later[0])
                    ).optional()
        finally:
            with ledger:
                missing = core.call(Operation.VERIFY_END, handle).optional()
        # Another gate may have begun or cut the chain meanwhile, which is no fault.
        if problem and copy is None and (marks and [marks[1]]) != (later and [later[1]]):
            return self.verify_audit()
        return AuditReport(count, problem or missing)
