"""Calls `notify` without holding up the agent."""

import asyncio
import inspect
import logging
import os
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias

Review: TypeAlias = dict[str, Any]

_MOST_THREADS = 8


async def _wait_for(result: Awaitable[object]) -> None:
    await result


def _report(id: str) -> None:
    """The request is stored by now, so a failure must not fail the agent's call."""
    logging.getLogger("confirmgate").exception("could not notify of %s", id)


class Notifier:
    def __init__(self, notify: Callable[[Review], object], review: Callable[[str], Review | None]) -> None:
        self._notify = notify
        self._review = review
        #: By process, since a forked child has none of its parent's threads.
        self._pools: dict[int, ThreadPoolExecutor] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def _pool(self) -> ThreadPoolExecutor:
        return self._pools.setdefault(os.getpid(), ThreadPoolExecutor(_MOST_THREADS, "confirmgate-notify"))

    def tell(self, id: str) -> None:
        self._pool().submit(self._tell_on_thread, id)

    def _tell_on_thread(self, id: str) -> None:
        try:
            review = self._review(id)
            if review and inspect.isawaitable(result := self._notify(review)):
                asyncio.run(_wait_for(result))
        except Exception:
            _report(id)

    def teller_on(self, loop: asyncio.AbstractEventLoop) -> Callable[[str], None]:
        """An async function runs on the caller's loop, to which its clients belong."""
        if not inspect.iscoroutinefunction(self._notify):
            return self.tell

        def tell(id: str) -> None:
            loop.call_soon_threadsafe(self._start_task, id)

        return tell

    def _start_task(self, id: str) -> None:
        def ended(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            # The loop is shutting down, and the approver must still hear of the request.
            if task.cancelled():
                self.tell(id)

        task = asyncio.create_task(self._tell_on_loop(id))
        self._tasks.add(task)
        task.add_done_callback(ended)

    async def _tell_on_loop(self, id: str) -> None:
        try:
            review = await asyncio.to_thread(self._review, id)
            if review and inspect.isawaitable(result := self._notify(review)):
                await result
        except Exception:
            _report(id)

    def close(self) -> None:
        """Waits for the notifications that are on threads."""
        if pool := self._pools.pop(os.getpid(), None):
            pool.shutdown()
