"""A transport for httpx or httpx2, which it does not import. The client follows redirects, so each hop comes here."""

import re
from base64 import b64decode
from collections.abc import Awaitable, Callable
from typing import Any, Self, TypeAlias

from ._core.core import to_base64
from ._transactions import Transactions
from ._tool import refuse
from ._types import Done, Json, Outcome, RunOptions

#: The key of a request's own options among its extensions.
_OPTIONS = "confirmgate"
#: That of the requests which have been redirected so far. Each hop inherits the extensions of the one before.
_REDIRECTED = "confirmgate redirected"
#: The client makes these from the URL and the body, and does so again for what is sent.
_FRAMING = ("content-length", "transfer-encoding")
_RANDOM_BOUNDARY = re.compile("multipart/form-data; boundary=([0-9a-f]{32})")

Run: TypeAlias = Callable[[Json, Callable[[Json], Any], RunOptions], Outcome[Any]]
RunAsync: TypeAlias = Callable[[Json, Callable[[Json], Awaitable[Any]], RunOptions], Awaitable[Outcome[Any]]]


def _earlier_hops(request: Any) -> list[Any]:
    """A request that is sent again is not a hop after itself."""
    return [hop for hop in request.extensions.get(_REDIRECTED, ()) if hop is not request]


def _has_left_origin(request: Any) -> bool:
    return any(
        (hop.url.scheme, hop.url.netloc) != (request.url.scheme, request.url.netloc) for hop in _earlier_hops(request)
    )


class Transport:
    def __init__(self, transactions: Transactions, run: Run, run_async: RunAsync, inner: Any, fixed: RunOptions) -> None:
        self._transactions, self._run, self._run_async, self._inner = transactions, run, run_async, inner
        self._fixed: RunOptions = {"if_raised": "unknown", **fixed}

    def _describe(self, request: Any, body: bytes) -> tuple[Json, Any]:
        """The arguments that the policy and the approver see, and a request that holds no more than they do."""
        url = request.url.copy_with(userinfo=b"", fragment=None)
        headers = {name: value for name, value in request.headers.items() if name not in _FRAMING}
        if headers.get("host") == url.netloc.decode():
            del headers["host"]
        with self._transactions as core:
            if random := _RANDOM_BOUNDARY.fullmatch(headers.get("content-type", "")):
                settled = core.query({"settleBoundary": {"body": to_base64(body), "boundary": random[1]}})
                body, headers["content-type"] = b64decode(settled["body"]), f"multipart/form-data; boundary={settled['boundary']}"
            hidden = {
                name: concealed
                for name, value in headers.items()
                if (concealed := core.query({"concealHeader": {"name": name, "value": value}}))
            }
            base64 = core.query({"binaryBody": to_base64(body)})
        if _has_left_origin(request):
            # The client picks the cookies anew for each hop.
            dropped = {*hidden, "referer"} - {"cookie"}
            headers = {name: value for name, value in headers.items() if name not in dropped}
        shown = {name: hidden.get(name, value) for name, value in headers.items()}
        args: dict[str, Json] = {"method": request.method, "url": str(url), "headers": shown}
        if body:
            args["body"] = {"base64": base64} if base64 else body.decode()
        encoded = [(name, value.encode(request.headers.encoding)) for name, value in headers.items()]
        # Other extensions can change where a request goes.
        extensions = {name: value for name, value in request.extensions.items() if name in ("timeout", "trace")}
        return args, type(request)(request.method, url, headers=encoded, content=body, extensions=extensions)

    def _options(self, request: Any) -> RunOptions:
        own: RunOptions = request.extensions.get(_OPTIONS, {})
        options, redirects = self._fixed | own, len(_earlier_hops(request))
        if not redirects:
            return options
        call_id = options.get("call_id")
        return options | {"token": None, "call_id": call_id and f"{call_id} redirect {redirects}"}

    def _answer(self, request: Any, outcome: Outcome[Any]) -> Any:
        if not isinstance(outcome, Done):
            return refuse(outcome)
        if outcome.value.has_redirect_location:
            request.extensions = {**request.extensions, _REDIRECTED: [*_earlier_hops(request), request]}
        return outcome.value

    def _is_too_large(self, body: bytearray) -> bool:
        """The rest need not be read, since the core refuses this much."""
        return len(body) > self._transactions.core.limits["bytes"]

    def handle_request(self, request: Any) -> Any:
        body = bytearray()
        for chunk in request.stream:
            body += chunk
            if self._is_too_large(body):
                break
        args, exact = self._describe(request, bytes(body))
        outcome = self._run(args, lambda _: self._inner.handle_request(exact), self._options(request))
        return self._answer(request, outcome)

    async def handle_async_request(self, request: Any) -> Any:
        body = bytearray()
        async for chunk in request.stream:
            body += chunk
            if self._is_too_large(body):
                break
        args, exact = self._describe(request, bytes(body))
        outcome = await self._run_async(args, lambda _: self._inner.handle_async_request(exact), self._options(request))
        return self._answer(request, outcome)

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
