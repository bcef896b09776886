"""Gives calls to the core, and performs on the store what it asks for. The commit loop is in `src/engine/`."""

import os
import sqlite3
import threading
from collections.abc import Callable
from types import TracebackType

from ._core.core import Core
from ._protocol import Answer, Call, Effect, StoreReply, StoreRequest
from ._stores.store import Store
from ._types import GateError, misuse

_LATEST_TIME = 10**14


def _perform(store: Store, request: StoreRequest) -> StoreReply:
    if request["method"] == "commit":
        return store.commit(request["commit"])
    if request["method"] == "load":
        return {"rows": [store.load(key, request["withArgs"]) for key in request["keys"]]}
    if request["method"] == "recent":
        return {"found": store.recent(request["search"])}
    if request["method"] == "prune":
        return {"pruned": store.prune(request["dueBy"])}
    if request["method"] == "oldest":
        return {"oldest": store.oldest(request["page"])}
    for cut in request["cuts"]:
        store.cut(cut)
    return "stored"


class Transactions:
    """Use it in a `with`, which has the core to itself and reports a failure of the store."""

    def __init__(self, core: Core, store: Store, clock: Callable[[], float]) -> None:
        self.core = core
        self.store = store
        self.is_closed = False
        self._clock = clock
        self._lock = threading.RLock()
        self._process = os.getpid()

    def __enter__(self) -> Core:
        if os.getpid() != self._process:
            # A forked child must not store the results that its parent owes, nor wait for its parent's threads.
            self._lock = threading.RLock()
            self._process = os.getpid()
            self.core.drop_instance()
        self._lock.acquire()
        return self.core

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        try:
            self.core.shrink()
        finally:
            self._lock.release()
        if isinstance(error, sqlite3.Error | OSError):
            raise GateError("store_failed", f"the store failed: {error}") from error

    def now(self) -> int:
        now = int(self._clock() * 1000)
        if not 0 <= now < _LATEST_TIME:
            raise misuse("clock must give Unix time in seconds, as time.time does")
        return now

    def call(self, call: Call, args: bytes | None = None) -> Answer:
        """`args`: JSON text that goes with the call."""
        if self.is_closed:
            raise GateError("closed", "the gate is closed")
        return self.finish(call, args)

    def finish(self, call: Call, args: bytes | None = None) -> Answer:
        """Like `call`, for work that was begun before the gate was closed."""
        with self as core:
            effects = core.send({"call": {"id": 0, "call": call, "now": self.now()}}, args)
            try:
                answer, cause = self._act(effects)
            except BaseException:
                # The core would wait for ever for the reply that it has not been given.
                core.drop_instance()
                raise
        if answer["status"] == "error":
            raise GateError(answer["code"], answer["message"]) from cause
        return answer

    def _act(self, effects: list[Effect]) -> tuple[Answer, Exception | None]:
        """Gives the answer, and what the store raised. A result that is owed goes along with the next call."""
        answer: Answer = {"status": "error", "code": "core_failed", "message": "the core gave no decision"}
        cause = None
        for effect in effects:
            if effect["kind"] == "answer":
                answer = effect["answer"]
            elif effect["kind"] == "store":
                try:
                    reply = _perform(self.store, effect["request"])
                except Exception as error:
                    cause = error
                    reply = {"failed": str(error)}
                effects += self.core.send({"reply": {"id": effect["id"], "reply": reply, "now": self.now()}})
        return answer, cause
