"""Times the Python gate beside a hand-written one that does the work of `baseline-gate.mjs`."""

import hashlib
import hmac
import json
import secrets
import statistics
import time
from pathlib import Path

import rfc8785

from confirmgate import Gate, MemoryStore


class Baseline:
    def __init__(self):
        self.key, self.requests, self.log, self.head = secrets.token_bytes(32), {}, [], ""

    def mac(self, text):
        return hmac.digest(self.key, text.encode(), "sha256").hex()

    def audit(self, event, digest):
        entry = {"seq": len(self.log), "at": time.time(), "event": event, "digest": digest, "prev": self.head}
        self.head = self.mac(json.dumps(entry))
        self.log.append(entry)

    def seal(self, request):
        return self.mac(f"{request['id']}.{request['digest']}.{request['by']}.{request['expires']}")

    def run(self, tool, args, execute, token=None):
        text = rfc8785.dumps({"tool": tool, "args": args})
        digest = hashlib.sha256(text).hexdigest()
        if token is None:
            request = {"id": secrets.token_hex(16), "digest": digest, "text": text, "state": "pending"}
            self.requests[request["id"]] = request
            self.audit("requested", digest)
            return request
        id, given = token.split(".")
        request = self.requests[id]
        assert request["state"] == "approved" and request["digest"] == digest and time.time() < request["expires"]
        assert hmac.compare_digest(given, self.seal(request))
        request["state"] = "spent"
        self.audit("started", digest)
        value = execute(json.loads(text)["args"])
        self.audit("finished", digest)
        return value

    def approve(self, id, by, digest):
        request = self.requests[id]
        assert request["state"] == "pending" and request["digest"] == digest
        request.update(state="approved", by=by, expires=time.time() + 60)
        self.audit("approved", digest)
        return f"{id}.{self.seal(request)}"


def new_gate():
    return Gate({"tools": {"act": "confirm"}}, MemoryStore())


def ours(gate, args):
    request = gate.run("act", args, len).request
    token = gate.approve(request.id, by="lee", digest=request.digest).token
    assert gate.run("act", args, len, token=token).status == "done"


def theirs(gate, args):
    request = gate.run("act", args, len)
    gate.run("act", args, len, gate.approve(request["id"], "lee", request["digest"]))


def race(contestants, inputs):
    """Median microseconds for each input. The contestants take turns."""
    times = [[] for _ in contestants]
    for _ in range(9):
        for taken, (set_up, work) in zip(times, contestants, strict=True):
            gate, start = set_up(), time.perf_counter()
            for args in inputs:
                work(gate, args)
            taken.append((time.perf_counter() - start) * 1e6 / len(inputs))
    return [statistics.median(taken) for taken in times]


shapes = json.loads(Path("inputs.json").read_text(encoding="utf-8"))
[decision] = race([(new_gate, lambda gate, args: gate.classify("act", args))], shapes[0])
cycles = [race([(new_gate, ours), (Baseline, theirs)], inputs) for inputs in shapes]
print(json.dumps({"decision": decision, "cycles": cycles}))
