"""One gate's instance of `core-json.wasm`. `src/bindings/json.rs` is the other side."""

import base64
import os
from collections.abc import Sequence
from typing import Any

import orjson

from .._protocol import Config, HostSettings, Message, Query
from .._types import GateError, misuse
from .instance import Instance, Sides, Trapped

#: From this size of arguments, calling back to `hashlib` costs less than it saves.
_HOST_HASH_FROM = 24 << 10


def to_base64(value: bytes) -> str:
    return base64.b64encode(value).decode()


def _secret_variables(secrets: Sequence[bytes]) -> list[str]:
    spellings = [spelt for one in secrets for spelt in (one.decode(errors="replace"), one.hex(), to_base64(one))]
    own = ("CONFIRMGATE_SECRET", "CONFIRMGATE_STORE", "CONFIRMGATE_KEY_PASSPHRASE")
    return [
        name
        for name, value in os.environ.items()
        if name.isascii() and (name in own or any(spelt in value for spelt in spellings))
    ]


class Core:
    """The instance holds nothing that the store does not, so it can be made anew."""

    def __init__(self, policy: str, secrets: Sequence[bytes], is_volatile: bool) -> None:
        self._config: Config = {
            "policy": policy,
            "secrets": [to_base64(secret) for secret in secrets],
            "store": {"volatile": is_volatile},
            "home": os.environ.get("CONFIRMGATE_HOME") or None,
            "secretVariables": _secret_variables(secrets),
            "hostHashFrom": _HOST_HASH_FROM,
        }
        self.sides = Sides()
        self._instance: Instance | None = None
        self.limits: HostSettings = self.query({"settings": {}})

    def drop_instance(self) -> None:
        self._instance = None

    def shrink(self) -> None:
        """Gives back the memory that a large call has left behind."""
        if self._instance and self._instance.is_large and self.query({"isIdle": {}}):
            self._instance = None

    def send(self, message: Message, args: bytes | None = None) -> Any:
        """`args`: JSON text that goes with a call or a query."""
        try:
            line = orjson.dumps(message)
        except TypeError as cause:
            raise misuse(f"a value is not valid: {cause}") from None
        try:
            if self._instance is None and "configure" not in message:
                self.send({"configure": self._config})
            instance = self._instance or Instance("core-json")
            # If the call is interrupted, the instance is not put back.
            self._instance = None
            reply = orjson.loads(instance.call(line if args is None else b"\n".join((line, args))))
        except Trapped as cause:
            raise GateError("core_failed", f"the core stopped, and nothing was run: {cause}") from cause
        self._instance = instance
        if "error" in reply:
            raise GateError(reply["error"]["code"], reply["error"]["message"])
        return reply["ok"]

    def query(self, query: Query, args: bytes | None = None) -> Any:
        (reply,) = self.send({"query": query}, args).values()
        return reply
