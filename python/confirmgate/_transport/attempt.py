"""One request on its way through the gate. The plain and the async transport share all of it but the waiting."""

from typing import Any, cast

from .._protocol import HttpReply
from .._tool import refuse
from .._transactions import Transactions
from .._types import Blocked, Done, GateError, Outcome, Pending, RunOptions
from .addresses import ConnectionWatch, Floor
from .history import Exchange, HeldCalls, Reply, action_of, earlier_exchanges, is_digest, leads_on, note_exchanges
from .message import describe

#: The key of a request's own options among its extensions.
_OPTIONS = "confirmgate"
_BODY_HEADERS = (b"content-encoding", b"content-length", b"transfer-encoding")


class Attempt:
    def __init__(
        self, transactions: Transactions, held: HeldCalls, fixed: RunOptions, request: Any, body: bytes
    ) -> None:
        self._transactions = transactions
        self._held = held
        self._request = request
        self._earlier = earlier_exchanges(request)
        self._url = request.url.copy_with(userinfo=b"", fragment=None)
        self._withheld = self._withheld_headers()
        headers = {name: value for name, value in request.headers.items() if (name, value) not in self._withheld}
        redirects = sum(exchange.reply.status != 401 for exchange in self._earlier)
        self.message = describe(transactions, request.method, str(self._url), headers, body, redirects)
        self.options = self._own_options(fixed | request.extensions.get(_OPTIONS, {}), redirects)
        self._action = action_of(self.message, self.options)
        self._cookie = self.message.args["headers"].get("cookie")

    def _withheld_headers(self) -> frozenset[tuple[str, str]]:
        """What the core takes off at each redirect so far. The client copies it from one request to the next."""
        if not self._earlier:
            return frozenset()
        last = self._earlier[-1]
        reply: HttpReply = {"status": last.reply.status, "location": str(self._url)}
        with self._transactions as core:
            after = core.query({"redirect": {"request": last.described, "reply": reply}})
        if after["kind"] == "none":
            return last.withheld
        if after["kind"] == "refused":
            raise GateError("invalid_action", after["reason"])
        kept = after["request"]["headers"]
        dropped = [header for header in last.described["headers"] if header not in kept]
        # The client picks the cookies anew for each request.
        return last.withheld | {(name, value) for name, value in dropped if name != "cookie"}

    def _own_options(self, options: RunOptions, redirects: int) -> RunOptions:
        """Each request of a call is an action of its own, with a call id of its own."""
        if any(not exchange.is_replayed for exchange in self._earlier):
            options["token"] = None
        if call_id := options.get("call_id"):
            sent = [
                {name: value for name, value in exchange.described["headers"]}
                for exchange in self._earlier
                if exchange.reply.status == 401
            ]
            answers = sum(is_digest(headers.get("authorization", "")) for headers in [*sent, self._request.headers])
            call_id += f" redirect {redirects}" if redirects else ""
            options["call_id"] = call_id + (f" digest {answers}" if answers else "")
        return options

    @property
    def checks_address(self) -> bool:
        """With a token or a floor, a request goes only if someone has approved it."""
        return self.message.checks_address and not self.options.get("token") and not self.options.get("floor")

    def judge(self, addresses: list[str]) -> Floor | None:
        with self._transactions as core:
            return cast(Floor | None, core.query({"addressFloor": {"url": str(self._url), "addresses": addresses}}))

    def hold_for(self, floor: Floor | None) -> None:
        if floor:
            self.options["floor"] = floor

    def start(self, lane: str, is_async: bool) -> Any:
        """Gives the request to send, which holds no more than was shown."""
        self._held.forget(self._action)
        # A call id may lead to a request that has been approved for its address.
        watch = ConnectionWatch(self._url, self.judge if self.checks_address and lane != "confirm" else None)
        own_trace = self._request.extensions.get("trace")

        def trace(event: str, info: dict[str, Any]) -> Any:
            watch.see(event, info)
            return own_trace and own_trace(event, info)

        async def trace_async(event: str, info: dict[str, Any]) -> None:
            if traced := trace(event, info):
                await traced

        # Other extensions can change where a request goes.
        extensions = {name: value for name, value in self._request.extensions.items() if name == "timeout"}
        return type(self._request)(
            self._request.method,
            self._url,
            headers=[(name, value.encode(self._request.headers.encoding)) for name, value in self.message.headers],
            content=self.message.body,
            extensions=extensions | {"trace": trace_async if is_async else trace},
        )

    def _note(self, reply: Reply, is_replayed: bool) -> None:
        exchange = Exchange(self._request, self.message.request, self._withheld, reply, is_replayed)
        note_exchanges(self._request, [*self._earlier, exchange])

    def replay(self) -> Any:
        """The reply that this request got in an earlier try of its call, which was held at a later request."""
        reply = self._held.find(self._action, len(self._earlier), self._cookie, self.options.get("token"))
        if not reply:
            return None
        self._note(reply, is_replayed=True)
        return reply.response_class(reply.status, headers=reply.headers)

    def answer(self, outcome: Outcome[Any]) -> Any:
        if isinstance(outcome, Pending):
            self._held.keep([exchange.reply for exchange in self._earlier], self._action, outcome.request)
        elif isinstance(outcome, Blocked):
            self._held.forget(self._action)
        if not isinstance(outcome, Done):
            return refuse(outcome)
        response = outcome.value
        if leads_on(response):
            headers = [(name, value) for name, value in response.headers.raw if name.lower() not in _BODY_HEADERS]
            token = self.options.get("token")
            reply = Reply(self._action, self._cookie, token, response.status_code, headers, type(response))
            self._note(reply, is_replayed=False)
        else:
            note_exchanges(self._request, [exchange for exchange in self._earlier if exchange.reply.status != 401])
        return response
