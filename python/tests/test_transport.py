"""Requests of real clients, counted at a real server."""

import asyncio
import itertools
import threading
from base64 import b64decode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import httpx2
import pytest
from conftest import approve

from confirmgate import Decision, Gate, GateError, MemoryStore


class Recorder(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.received.append((self.command, self.path, self.headers, body))
        if self.path == "/silent":
            return
        self.send_response(int(self.path[1:]) if self.path[1:].isdigit() else 200)
        self.send_header("location", self.headers.get("x-go", "/next"))
        self.end_headers()

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.received, server.host = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def gate(site):
    policy = {
        "tools": {"fetch": {"inspect": "http", "hosts": [site.host, f"localhost:{site.server_port}"]}},
        "limits": {"bytes": 100_000},
    }
    with Gate(policy, MemoryStore()) as gate:
        yield gate


@pytest.fixture(params=[httpx, httpx2])
def library(request):
    return request.param


@pytest.fixture
def client(library, gate, site):
    transport = gate.transport(library.HTTPTransport(), scope="chat")
    with library.Client(transport=transport, base_url=f"http://{site.host}", follow_redirects=True) as client:
        yield client


def stopped(send):
    with pytest.raises(GateError) as raised:
        send()
    return raised.value


def lines(site):
    return [f"{method} {path}" for method, path, *_ in site.received]


@pytest.mark.parametrize("given", [{"json": {"to": "ané"}}, {"content": b"\xff\0"}, {"files": {"a": b"\xff"}}, {}])
def test_a_read_passes_and_a_post_is_sent_once_as_it_was_shown(gate, client, site, given):
    assert client.get("/look").status_code == 200

    def post():
        return client.post(f"http://ana:hunter2@{site.host}/pay#part", headers={"x-api-key": "hunter3"}, **given)

    request = stopped(post).outcome.request
    assert request.args["url"] == f"http://{site.host}/pay"
    assert "hunter" not in str(request.args)
    assert request.args["headers"]["authorization"].startswith("[hidden ")
    approve(gate, request)
    assert post().status_code == 200
    assert stopped(post).code == "pending"

    assert lines(site) == ["GET /look", "POST /pay"]
    _, _, headers, body = site.received[1]
    shown = request.args.get("body", "")
    assert body == (shown.encode() if isinstance(shown, str) else b64decode(shown["base64"]))
    assert (headers["x-api-key"], headers["content-type"]) == ("hunter3", request.args["headers"].get("content-type"))


def test_each_hop_of_a_redirect_is_an_action_of_its_own(gate, client, site):
    def post(path, **options):
        return client.post(path, content="a=1", extensions={"confirmgate": options})

    token = approve(gate, stopped(lambda: post("/303")).outcome.request)
    assert post("/303", token=token).status_code == 200
    approve(gate, stopped(lambda: post("/307", call_id="1")).outcome.request)
    assert stopped(lambda: post("/307", call_id="1")).outcome.request.args["url"].endswith("/next")
    assert lines(site) == ["POST /303", "GET /next", "POST /307"]


def test_a_redirected_request_can_be_sent_again_and_is_the_same_call(gate, client):
    request = client.build_request("POST", "/303", extensions={"confirmgate": {"call_id": "1"}})
    approve(gate, stopped(lambda: client.send(request)).outcome.request)
    assert client.send(request).status_code == 200
    assert stopped(lambda: client.send(request)).code == "already_used"


def test_a_credential_follows_a_redirect_only_within_its_origin(client, site):
    for target in ("/next", f"http://localhost:{site.server_port}/next"):
        client.get("/302", headers={"x-api-key": "hunter2", "x-go": target})
    assert [headers["x-api-key"] for _, path, headers, _ in site.received if path == "/next"] == ["hunter2", None]


def test_nothing_goes_that_was_not_shown(client, site):
    assert stopped(lambda: client.get("/look", headers={"host": "other.test"})).code == "pending"
    assert stopped(lambda: client.post("/pay", content=itertools.repeat(b"endless"))).code == "too_large"
    client.get("/look", extensions={"target": b"/delete"})
    assert lines(site) == ["GET /look"]


def test_a_network_error_leaves_a_side_effect_unknown(library, gate, client):
    approve(gate, stopped(lambda: client.post("/silent")).outcome.request)
    for method in ("POST", "GET"):
        with pytest.raises(library.TransportError):
            client.request(method, "/silent")
    assert len(list(gate.unknown())) == 1
    assert [entry["outcome"] for entry in gate.audit() if entry["event"] == "finished"] == ["failed"]


def test_an_async_client_waits_for_its_approver(library, gate, site):
    async def ask(request):
        return Decision(request.args["body"] == "yes", "lee")

    async def post(content):
        async with library.AsyncClient(transport=gate.transport(library.AsyncHTTPTransport(), ask=ask)) as client:
            return await client.post(f"http://{site.host}/pay", content=content)

    assert asyncio.run(post("yes")).status_code == 200
    assert stopped(lambda: asyncio.run(post("no"))).code == "rejected"
    assert [body for *_, body in site.received] == [b"yes"]
    assert stopped(lambda: gate.transport(library.HTTPTransport)).code == "invalid_option"
