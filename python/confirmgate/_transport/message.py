"""One request of a client, as the core describes it."""

import json
import re
from base64 import b64decode
from dataclasses import dataclass
from typing import Any

from .._core.core import to_base64
from .._protocol import HttpRequest
from .._transactions import Transactions

_RANDOM_BOUNDARY = re.compile("multipart/form-data; boundary=([0-9a-f]{32})")


@dataclass(slots=True)
class Message:
    #: As the core takes it.
    request: HttpRequest
    #: What the policy and the approver see.
    args: dict[str, Any]
    #: What to send.
    headers: list[list[str]]
    body: bytes
    #: It passes only while its host leads to a public address.
    checks_address: bool


def describe(
    transactions: Transactions, method: str, url: str, headers: dict[str, str], body: bytes, redirects: int
) -> Message:
    with transactions as core:
        if random := _RANDOM_BOUNDARY.fullmatch(headers.get("content-type", "")):
            settled = core.query({"settleBoundary": {"body": to_base64(body), "boundary": random[1]}})
            body = b64decode(settled["body"])
            headers = headers | {"content-type": f"multipart/form-data; boundary={settled['boundary']}"}
        base64 = core.query({"binaryBody": to_base64(body)})
        pairs = [[name, value] for name, value in headers.items()]
        request: HttpRequest = {"method": method, "url": url, "headers": pairs, "redirects": redirects}
        described = core.query({"describeRequest": request})
    args = json.loads(described["argsJson"])
    if body:
        args["body"] = {"base64": base64} if base64 else body.decode()
    return Message(request, args, described["headers"], body, described["checksAddress"])
