"""An approval gate for AI agents: a side effect runs only after someone approved that exact action."""

from ._gate import Gate
from ._stores.memory import MemoryStore
from ._stores.sqlite import SqliteStore
from ._types import (
    Approval,
    Assertion,
    AuditReport,
    Blocked,
    Challenge,
    Classification,
    Decision,
    Done,
    DryRun,
    Edited,
    GateError,
    Json,
    Outcome,
    Pending,
    Receipt,
    Request,
    RunOptions,
)

__all__ = [
    "Approval",
    "Assertion",
    "AuditReport",
    "Blocked",
    "Challenge",
    "Classification",
    "Decision",
    "Done",
    "DryRun",
    "Edited",
    "Gate",
    "GateError",
    "Json",
    "MemoryStore",
    "Outcome",
    "Pending",
    "Receipt",
    "Request",
    "RunOptions",
    "SqliteStore",
]
