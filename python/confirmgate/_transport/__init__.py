"""A transport for httpx or httpx2, which it does not import. Each request that the client makes comes here."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, Self, TypeAlias
from weakref import WeakKeyDictionary

from .._transactions import Transactions
from .._types import Json, Outcome, RunOptions
from .addresses import PrivateAddressError, look_up
from .attempt import Attempt
from .history import HeldCalls

Run: TypeAlias = Callable[[Json, Callable[[str], Any], RunOptions], Outcome[Any]]
RunAsync: TypeAlias = Callable[[Json, Callable[[str], Awaitable[Any]], RunOptions], Awaitable[Outcome[Any]]]

#: By gate, since a retry may come through a new client.
_held: WeakKeyDictionary[Transactions, HeldCalls] = WeakKeyDictionary()


class Transport:
    def __init__(
        self, transactions: Transactions, run: Run, run_async: RunAsync, inner: Any, fixed: RunOptions
    ) -> None:
        self._transactions = transactions
        self._run = run
        self._run_async = run_async
        self._inner = inner
        self._fixed: RunOptions = {"if_raised": "unknown", **fixed}
        self._held = _held.setdefault(transactions, HeldCalls())

    def _is_too_large(self, body: bytearray) -> bool:
        """The rest need not be read, since the core refuses this much."""
        return len(body) > self._transactions.core.limits["bytes"]

    def handle_request(self, request: Any) -> Any:
        body = bytearray()
        for chunk in request.stream:
            body += chunk
            if self._is_too_large(body):
                break
        attempt = Attempt(self._transactions, self._held, self._fixed, request, bytes(body))
        if (response := attempt.replay()) is not None:
            return response

        def send(lane: str) -> Any:
            return self._inner.handle_request(attempt.start(lane, is_async=False))

        # The look-up spares a private host the connection. The name may lead elsewhere by the time it is used, so the
        # connection is watched too.
        if attempt.checks_address:
            attempt.hold_for(attempt.judge(look_up(request.url)))
        try:
            return attempt.answer(self._run(attempt.message.args, send, attempt.options))
        except PrivateAddressError as stopped:
            attempt.hold_for(stopped.floor)
        return attempt.answer(self._run(attempt.message.args, send, attempt.options))

    async def handle_async_request(self, request: Any) -> Any:
        body = bytearray()
        async for chunk in request.stream:
            body += chunk
            if self._is_too_large(body):
                break
        attempt = Attempt(self._transactions, self._held, self._fixed, request, bytes(body))
        if (response := attempt.replay()) is not None:
            return response

        async def send(lane: str) -> Any:
            return await self._inner.handle_async_request(attempt.start(lane, is_async=True))

        if attempt.checks_address:
            attempt.hold_for(attempt.judge(await asyncio.to_thread(look_up, request.url)))
        try:
            return attempt.answer(await self._run_async(attempt.message.args, send, attempt.options))
        except PrivateAddressError as stopped:
            attempt.hold_for(stopped.floor)
        return attempt.answer(await self._run_async(attempt.message.args, send, attempt.options))

    def close(self) -> None:
        self._inner.close()

    async def aclose(self) -> None:
        await self._inner.aclose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
