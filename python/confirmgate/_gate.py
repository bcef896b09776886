import asyncio
import contextlib
import contextvars
import inspect
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Self, TypeVar, Unpack, cast

from ._audit import Audit
from ._call import Call
from ._core.core import Core
from ._decisions import Decisions
from ._notifier import Notifier, Review
from ._protocol import Query
from ._stores.memory import MemoryStore
from ._stores.store import Store
from ._tool import Function, refuse, wrap
from ._transactions import Transactions
from ._transport import Transport
from ._types import (
    Ask,
    Classification,
    Decision,
    GateError,
    Json,
    NotRun,
    Outcome,
    Pending,
    Request,
    RunOptions,
    Value,
    misuse,
)
from ._values import snapshot, to_json

_POLL_SECONDS = 0.05
_DEEPEST_POLICY = 64
_SETTLED = ("not_pending", "expired", "unknown_request")
_Result = TypeVar("_Result")
_Inner = TypeVar("_Inner")

_running: contextvars.ContextVar[str | None] = contextvars.ContextVar("confirmgate execution", default=None)


def _key_ring(secret: str | bytes | Sequence[str | bytes] | None, store: Store) -> list[bytes]:
    if secret is None and isinstance(store, MemoryStore):
        return [store.secret]
    ring = [secret] if secret is None or isinstance(secret, str | bytes) else list(secret)
    if not all(isinstance(one, str | bytes) for one in ring):
        raise GateError("weak_secret", "a secret is missing; make one with `openssl rand -hex 32`")
    return [one.encode() if isinstance(one, str) else one or b"" for one in ring]


class Gate(Decisions, Audit):
    """Lets reads through, holds side effects until they are approved, and keeps the evidence. Threads may share one."""

    def __init__(
        self,
        policy: Mapping[str, Any],
        store: Store,
        *,
        secret: str | bytes | Sequence[str | bytes] | None = None,
        clock: Callable[[], float] = time.time,
        ask: Ask | None = None,
        notify: Callable[[Review], object] | None = None,
    ) -> None:
        if not hasattr(store, "commit") or isinstance(store, type):
            raise misuse("store is required: MemoryStore(), or SqliteStore(path)")
        try:
            spelt = to_json(policy, "policy", _DEEPEST_POLICY)[0].decode()
        except GateError as error:
            raise GateError("invalid_policy", error.message) from None
        core = Core(spelt, _key_ring(secret, store), store.is_volatile)
        self._transactions = Transactions(core, store, clock)
        self._ask = ask
        self._notifier = Notifier(notify, self._review_if_pending) if notify else None
        self._opened = self._notifier.tell if self._notifier else None

    def _examine(self, query: Query, args: Json) -> Any:
        with self._transactions as core:
            return core.query(query, snapshot(core, {} if args is None else args).text)

    def classify(self, tool: str, args: Json = None) -> Classification:
        """The policy's answer, with no side effect. An invalid action is in the `deny` lane."""
        try:
            return Classification(**self._examine({"classify": tool}, args))
        except GateError as error:
            if error.code not in ("invalid_action", "too_large"):
                raise
            return Classification("deny", error.code, error.message)

    def digest(self, tool: str, args: Json = None) -> str:
        """Hex SHA-256 of the RFC 8785 text of `{ args, tool, v: 1 }`."""
        return str(self._examine({"digest": tool}, args))

    def lane_of(self, tool: str) -> str | None:
        """A tool's lane, unless that depends on its arguments."""
        with self._transactions as core:
            lane: str | None = core.query({"laneOf": tool})
        return lane

    @property
    def idempotency_key(self) -> str | None:
        """Inside `execute`, what is unique to this execution. Pass it to a service that drops duplicates."""
        return _running.get()

    def hold(self, tool: str, args: Json = None, **options: Unpack[RunOptions]) -> Pending | None:
        """Opens or finds the request, if the call has to wait for one. It never runs or spends anything."""
        step = Call(self._transactions, tool, args, options, self._opened, only_hold=True).advance()
        return step if isinstance(step, Pending) else None

    def run(
        self, tool: str, args: Json, execute: Callable[[Json], Value], **options: Unpack[RunOptions]
    ) -> Outcome[Value]:
        """Calls `execute` with the gate's own copy of the arguments, if it may. What it raises is audited."""
        if not callable(execute) or inspect.iscoroutinefunction(execute):
            raise misuse("execute must be a plain function; for an async one use run_async")
        return self._run(Call(self._transactions, tool, args, options, self._opened), execute)

    def _run(self, call: Call, execute: Callable[[Json], Value]) -> Outcome[Value]:
        ask = call.options.get("ask", self._ask)
        asked = None
        while isinstance(step := call.advance(ask is None), Pending) and ask:
            if call.is_new_question(asked):
                asked = step.request
                self._apply(asked.id, asked.digest, ask(asked))
            while not call.has_moved_on():
                time.sleep(_POLL_SECONDS)
        if not isinstance(step, dict):
            assert step
            return step
        outer = _running.set(step["id"])
        try:
            value = execute(call.args)
            if inspect.iscoroutine(value):
                value.close()
                raise misuse("execute gave a coroutine; use run_async")
        # An interrupt does not show that the action had no effect, so it leaves the outcome unknown.
        except Exception as error:
            call.fail(step, error)
            raise
        finally:
            _running.reset(outer)
        return call.done(step, value)

    async def run_async(
        self, tool: str, args: Json, execute: Callable[[Json], Awaitable[Value]], **options: Unpack[RunOptions]
    ) -> Outcome[Value]:
        """Like `run`. A durable store is used from another thread. Cancelling `execute` leaves the outcome unknown."""
        if not callable(execute):
            raise misuse("execute must be a function")
        return await self._run_async(Call(self._transactions, tool, args, options, self._opened), execute)

    async def _run_async(self, call: Call, execute: Callable[[Json], Awaitable[Value]]) -> Outcome[Value]:
        ask = call.options.get("ask", self._ask)
        asked = None
        question: asyncio.Task[None] | None = None
        if self._notifier:
            call.opened = self._notifier.teller_on(asyncio.get_running_loop())
        try:
            while isinstance(step := await self._aside(call.advance, ask is None), Pending) and ask:
                # A question outlasts the votes of others that leave its request pending.
                if not question or call.is_new_question(asked):
                    if question:
                        question.cancel()
                    asked = step.request
                    question = asyncio.create_task(self._put_to(ask, step.request))
                while not await self._aside(call.has_moved_on):
                    if question.done():
                        question.result()
                        await asyncio.sleep(_POLL_SECONDS)
                    else:
                        await asyncio.wait([question], timeout=_POLL_SECONDS)
        finally:
            if question:
                question.cancel()
        if not isinstance(step, dict):
            assert step
            return step
        outer = _running.set(step["id"])
        try:
            executing = execute(call.args)
            value: Value = await executing if inspect.isawaitable(executing) else executing
        except Exception as error:
            await self._aside(call.fail, step, error)
            raise
        finally:
            _running.reset(outer)
        return await self._aside(call.done, step, value)

    async def _put_to(self, ask: Ask, request: Request) -> None:
        # They are read first, since `ask` could change the request.
        id = request.id
        digest = request.digest
        answer = ask(request)
        await self._aside(self._apply, id, digest, await answer if inspect.isawaitable(answer) else answer)

    async def _aside(self, work: Callable[..., _Result], *given: object) -> _Result:
        return work(*given) if self._transactions.store.is_volatile else await asyncio.to_thread(work, *given)

    def _apply(self, id: str, digest: str, decision: object) -> None:
        if decision is None:
            return
        if not isinstance(decision, Decision) or not isinstance(decision.approved, bool):
            raise misuse("ask must give a Decision or None, and can be async only for run_async")
        try:
            if decision.approved:
                self.approve(id, by=decision.by, digest=digest, typed=decision.typed, sign=decision.sign)
            else:
                self.reject(id, by=decision.by, reason=decision.reason)
        except GateError as error:
            # Someone else decided first, or time ran out. The request itself tells which.
            if error.code not in _SETTLED:
                raise

    def _review_if_pending(self, id: str) -> Review | None:
        try:
            return self.review(id)
        except GateError as error:
            if error.code not in _SETTLED:
                raise
            return None

    def tool(
        self,
        name: str | None = None,
        *,
        context: str | None = None,
        options: Callable[..., RunOptions] | None = None,
        otherwise: Callable[[NotRun], Any] = refuse,
        **fixed: Unpack[RunOptions],
    ) -> Callable[[Function], Function]:
        """Decorates a plain or async function, whose parameters become the arguments.

        `context` names a parameter that is not one, such as a framework's. `options` is given its value, and gives
        more options for each call. `otherwise` answers a call that does not run; by default it raises a `GateError`.
        """
        if callable(name):
            raise misuse("write @gate.tool(), with parentheses")

        def merged(*given: object) -> RunOptions:
            return fixed | options(*given) if options else fixed

        return lambda function: wrap(self, function, name or function.__name__, context, merged, otherwise)

    def transport(self, inner: _Inner, **options: Unpack[RunOptions]) -> _Inner:
        """Puts a plain or async transport of httpx or httpx2 behind the gate, as the tool `fetch`."""
        if isinstance(inner, type) or not (hasattr(inner, "handle_request") or hasattr(inner, "handle_async_request")):
            raise misuse("transport needs one of httpx, such as httpx.HTTPTransport()")

        def call(args: Json, options: RunOptions) -> Call:
            return Call(self._transactions, "fetch", args, options, self._opened, is_fetch=True)

        gated = Transport(
            self._transactions,
            lambda args, send, options: self._run(made := call(args, options), lambda _: send(made.lane)),
            lambda args, send, options: self._run_async(made := call(args, options), lambda _: send(made.lane)),
            inner,
            options,
        )
        return cast(_Inner, gated)

    def close(self) -> None:
        """Ends waits, lets notifications finish, writes what is still owed, and closes the store."""
        self._transactions.is_closed = True
        if self._notifier:
            self._notifier.close()
        with self._transactions, contextlib.closing(self._transactions.store):
            self._transactions.finish("flush")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
