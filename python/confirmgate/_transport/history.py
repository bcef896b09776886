"""The earlier requests of a call. The client makes a further one itself, after a redirect or a digest challenge."""

import hashlib
import json
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .._protocol import HttpRequest
from .._types import Request, RunOptions
from .message import Message

#: The key of the earlier requests among a request's extensions, which the request after a redirect inherits.
_EARLIER = "confirmgate earlier requests"
_MOST_KEPT = 1000


@dataclass(slots=True, frozen=True)
class Reply:
    """A reply that the client answers with another request, without its body."""

    #: The `action_of` its request, with the cookies that were shown and the token that was spent.
    action: str
    cookie: str | None
    token: str | None
    status: int
    headers: list[tuple[bytes, bytes]]
    response_class: Any


@dataclass(slots=True, frozen=True)
class Exchange:
    #: The client's own object, and what the core was told of it.
    request: Any
    described: HttpRequest
    #: The headers that the client had, and that were kept back from a redirect.
    withheld: frozenset[tuple[str, str]]
    reply: Reply
    #: It was answered from an earlier try of the call, and not sent.
    is_replayed: bool


def is_digest(value: str) -> bool:
    return value.lower().startswith("digest ")


def leads_on(response: Any) -> bool:
    challenges = response.headers.get_list("www-authenticate") if response.status_code == 401 else []
    return bool(response.has_redirect_location) or any(map(is_digest, challenges))


def earlier_exchanges(request: Any) -> list[Exchange]:
    """A request that is sent again begins anew, unless it now answers the challenge that it got."""
    earlier: list[Exchange] = request.extensions.get(_EARLIER, [])
    if earlier and earlier[-1].request is request and earlier[-1].reply.status == 401:
        answer = request.headers.get("authorization", "")
        if is_digest(answer) and ["authorization", answer] not in earlier[-1].described["headers"]:
            return earlier
    own = next((index for index, exchange in enumerate(earlier) if exchange.request is request), len(earlier))
    return earlier[:own]


def note_exchanges(request: Any, exchanges: list[Exchange]) -> None:
    request.extensions = {**request.extensions, _EARLIER: exchanges}


def action_of(message: Message, options: RunOptions) -> str:
    """The same for a request and its retry. Cookies are left out, since a reply in between may have set some."""
    headers = {name: value for name, value in message.args["headers"].items() if name != "cookie"}
    caller = [options.get(name) for name in ("scope", "call_id", "requester")]
    head = json.dumps([message.args["method"], message.args["url"], headers, caller], default=repr)
    return hashlib.sha256(head.encode() + message.body).hexdigest()


@dataclass(slots=True, frozen=True)
class _Kept:
    reply: Reply
    held_action: str
    sets_cookies: bool
    until: float


class HeldCalls:
    """The replies that led to a request which is held. A retry gets them again, so that nothing is sent twice."""

    def __init__(self) -> None:
        self._kept: dict[tuple[str, int], _Kept] = {}
        self._lock = threading.Lock()

    def keep(self, replies: Sequence[Reply], held_action: str, held: Request) -> None:
        until = time.monotonic() + (held.expires_at - held.created_at) / 1000
        sets_cookies = any(name.lower() == b"set-cookie" for reply in replies for name, _ in reply.headers)
        with self._lock:
            for position, reply in enumerate(replies):
                self._kept[reply.action, position] = _Kept(reply, held_action, sets_cookies, until)
            while len(self._kept) > _MOST_KEPT:
                del self._kept[next(iter(self._kept))]

    def find(self, action: str, position: int, cookie: str | None, token: str | None) -> Reply | None:
        kept = self._kept.get((action, position))
        if not kept or kept.until <= time.monotonic() or not (kept.sets_cookies or kept.reply.cookie == cookie):
            return None
        # A token that the request has spent is answered for by the gate.
        return None if token and token == kept.reply.token else kept.reply

    def forget(self, held_action: str) -> None:
        with self._lock:
            self._kept = {key: kept for key, kept in self._kept.items() if kept.held_action != held_action}
