"""Where a host name leads, and which address a request is about to be written to."""

import socket
import threading
from collections.abc import Callable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from .._protocol import PythonRunOptionsFloor

Floor = PythonRunOptionsFloor

_USUAL_PORTS = {"http": 80, "https": 443}
_OPENED = ("connect_tcp.complete", "connect_unix_socket.complete", "start_tls.complete")


class _Connection(NamedTuple):
    origin: tuple[str, int]
    #: `None` for a connection to a proxy or a socket file.
    address: str | None


#: By their streams. A client does not say which of its open connections it reuses, so all that it could are judged.
_open: WeakKeyDictionary[Any, _Connection] = WeakKeyDictionary()
_lock = threading.Lock()


class PrivateAddressError(Exception):
    """A request was stopped before any of it was written."""

    def __init__(self, floor: Floor) -> None:
        super().__init__(floor["reason"])
        self.floor = floor


def _origin_of(url: Any) -> tuple[str, int]:
    return url.raw_host.decode(), url.port or _USUAL_PORTS.get(url.scheme, 0)


def look_up(url: Any) -> list[str]:
    """Nothing if the name is unknown here, since a proxy may still know it."""
    try:
        return [str(found[4][0]) for found in socket.getaddrinfo(*_origin_of(url), type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError):
        return []


class ConnectionWatch:
    """Takes the events of a request's `trace` extension. Without `judge`, it only notes the connections."""

    def __init__(self, url: Any, judge: Callable[[list[str]], Floor | None] | None) -> None:
        self._origin = _origin_of(url)
        self._judge = judge
        self._own: _Connection | None = None

    def see(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith(_OPENED):
            self._note(info["return_value"])
        elif (
            event.endswith("send_request_headers.started") and self._judge and (floor := self._judge(self._addresses()))
        ):
            raise PrivateAddressError(floor)

    def _note(self, stream: Any) -> None:
        if not self._own:
            peer = stream.get_extra_info("server_addr")
            # A connection to another port is one to a proxy, which resolves the name itself.
            is_direct = isinstance(peer, tuple) and peer[1] == self._origin[1]
            self._own = _Connection(self._origin, peer[0] if is_direct else None)
        with _lock:
            _open[stream] = self._own

    def _addresses(self) -> list[str]:
        with _lock:
            possible = [self._own] if self._own else [one for one in _open.values() if one.origin == self._origin]
        # The address of a connection that was opened around the gate is not known, which the core counts as private.
        return [one.address for one in possible if one.address] if possible else [""]
