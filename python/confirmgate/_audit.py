import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from ._transactions import Transactions
from ._types import AuditReport

_BATCH = 256


class Audit:
    _transactions: Transactions

    def _batches(self, lines: Iterator[str]) -> Iterator[list[str]]:
        while True:
            with self._transactions:
                batch = list(islice(lines, _BATCH))
            if not batch:
                return
            yield batch

    def audit(self) -> Iterator[dict[str, Any]]:
        """The audit's entries, oldest first."""
        self._transactions.finish("flush")
        return (json.loads(line) for batch in self._batches(self._transactions.store.entries()) for line in batch)

    def verify_audit(self, copy: Iterable[str] | None = None) -> AuditReport:
        """Checks the stored audit, or the lines of an export against the store's head."""
        transactions = self._transactions
        store = transactions.store
        transactions.finish("flush")
        with transactions as core:
            id = core.query({"verifyBegin": {"chains": store.chains(), "isCopy": copy is not None}})
        chains = []
        try:
            lines = (
                store.entries() if copy is None else (line.lstrip("\ufeff").strip() for line in copy if line.strip())
            )
            for batch in self._batches(lines):
                with transactions:
                    if not core.query({"verifyEntries": {"id": id, "entries": batch}}):
                        break
            with transactions:
                chains = store.chains()
        finally:
            with transactions:
                report = core.query({"verifyEnd": {"id": id, "chains": chains}})
        return AuditReport(report["entries"], report["problem"])

    def set_retention(self, *, by: str, audit_seconds: int | None) -> None:
        """Changes how long the store keeps audit entries, for every gate that uses it. `None` keeps them for ever."""
        self._transactions.call({"setRetention": {"by": by, "auditSeconds": audit_seconds}})
