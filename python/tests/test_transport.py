"""Requests of real clients, counted at a real server."""

import asyncio
import hashlib
import itertools
import socket
import threading
from base64 import b64decode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import parse_http_list, parse_keqv_list

import httpx
import httpx2
import pytest
from conftest import approve

from confirmgate import Decision, Gate, GateError, MemoryStore


def md5(*parts):
    return hashlib.md5(":".join(parts).encode()).hexdigest()


class Recorder(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def is_signed_in(self):
        given = parse_keqv_list(parse_http_list(self.headers.get("authorization", "").removeprefix("Digest ")))
        fields = [given.get(name, "") for name in ("nonce", "nc", "cnonce", "qop")]
        expected = md5(md5("ana", "shop", "hunter2"), *fields, md5(self.command, self.path))
        return given.get("nonce") == self.server.nonce and given.get("response") == expected

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.received.append((self.command, self.path, self.headers, body))
        if self.path == "/silent":
            self.close_connection = True
            return
        if self.path == "/digest" and not self.is_signed_in():
            self.send_response(401)
            self.send_header("www-authenticate", f'Digest realm="shop", qop="auth", nonce="{self.server.nonce}"')
        else:
            self.server.served.append(f"{self.command} {self.path}")
            self.send_response(int(self.path[1:]) if self.path[1:].isdigit() else 200)
        if "x-set-cookie" in self.headers:
            self.send_header("set-cookie", self.headers["x-set-cookie"])
        self.send_header("content-length", "0")
        self.send_header("location", self.headers.get("x-go", "/next"))
        self.end_headers()

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.received = []
        server.served = []
        server.nonce = "first"
        server.host = f"127.0.0.1:{server.server_port}"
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


def test_each_request_of_a_redirect_is_an_action_of_its_own(gate, client, site):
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


def until_done(gate, send):
    """Approves each request that is held and repeats the call, as an agent would. Gives the reply and the approvals."""
    for approvals in range(6):
        try:
            return send(), approvals
        except GateError as held:
            assert held.code == "pending"
            approve(gate, held.outcome.request)
    raise AssertionError("the call never completes")


@pytest.mark.parametrize("options", [{}, {"call_id": "1"}])
@pytest.mark.parametrize("status", [307, 308])
def test_a_retry_goes_on_from_the_redirect_that_was_held(gate, client, site, status, options):
    def post():
        headers = {"x-set-cookie": "step=2"}
        return client.post(f"/{status}", content="a=1", headers=headers, extensions={"confirmgate": options})

    response, approvals = until_done(gate, post)
    assert (response.status_code, approvals) == (200, 2)
    assert lines(site) == [f"POST /{status}", "POST /next"]
    assert site.received[1][3] == b"a=1"
    client.cookies.clear()
    assert stopped(post).code == ("already_used" if options else "pending")


def test_a_retry_through_a_new_client_can_bring_the_token_of_the_redirect(library, gate, site):
    def post(token=None, content="a=1"):
        with library.Client(transport=gate.transport(library.HTTPTransport(), token=token)) as client:
            return client.post(f"http://{site.host}/307", content=content, follow_redirects=True)

    first = approve(gate, stopped(post).outcome.request)
    second = approve(gate, stopped(lambda: post(first)).outcome.request)
    assert stopped(lambda: post(content="a=2")).outcome.request.args["url"].endswith("/307")
    assert post(second).status_code == 200
    assert lines(site) == ["POST /307", "POST /next"]


@pytest.mark.parametrize("options", [{}, {"call_id": "1"}])
@pytest.mark.parametrize("is_shared", [True, False])
def test_digest_authentication_completes(library, gate, client, site, is_shared, options):
    shared = library.DigestAuth("ana", "hunter2")

    def post():
        auth = shared if is_shared else library.DigestAuth("ana", "hunter2")
        return client.post("/digest", content="a=1", auth=auth, extensions={"confirmgate": options})

    response, approvals = until_done(gate, post)
    assert (response.status_code, approvals) == (200, 2)
    assert (lines(site), site.served) == (["POST /digest"] * 2, ["POST /digest"])
    assert client.get("/digest", auth=library.DigestAuth("ana", "hunter2")).status_code == 200


def test_digest_authentication_outlasts_a_stale_nonce_and_binds_the_user(library, gate, client, site):
    auth = library.DigestAuth("ana", "hunter2")
    client.get("/digest", auth=auth)
    approve(gate, stopped(lambda: client.post("/digest", auth=auth)).outcome.request)
    other = library.DigestAuth("bob", "hunter2")
    client.get("/digest", auth=other)
    assert stopped(lambda: client.post("/digest", auth=other)).code == "pending"
    site.nonce = "second"
    response, _ = until_done(gate, lambda: client.post("/digest", auth=auth))
    assert response.status_code == 200
    assert site.served == ["GET /digest", "POST /digest"]


@pytest.fixture
def answers(monkeypatch):
    """What the resolver says of any name: these addresses to a look-up, and always loopback to a connection."""
    answers = []

    def getaddrinfo(host, port, *for_connecting, **_):
        return [
            (
                socket.AF_INET,
                socket.SOCK_STREAM,
                6,
                "",
                (answers.pop() if answers and not for_connecting else "127.0.0.1", port),
            )
        ]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return answers


@pytest.mark.parametrize("first", [[], ["203.0.113.7"]])
def test_a_name_that_leads_to_a_private_address_asks(library, site, answers, first):
    with Gate({"tools": {}}, MemoryStore()) as gate:
        url = f"http://shop.example.test:{site.server_port}/look"

        def ask_first(send):
            answers[:] = first
            return stopped(send).outcome.request

        async def get_async():
            async with library.AsyncClient(transport=gate.transport(library.AsyncHTTPTransport())) as client:
                return await client.get(url)

        assert "private" in ask_first(lambda: asyncio.run(get_async())).reason
        with library.Client(transport=gate.transport(library.HTTPTransport(), scope="chat", call_id="1")) as client:
            approve(gate, ask_first(lambda: client.get(url)))
            assert site.received == []
            answers[:] = first
            assert client.get(url).status_code == 200
            # The approved request has left its connection open.
            again = {"confirmgate": {"call_id": "2"}}
            assert "private" in ask_first(lambda: client.get(url, extensions=again)).reason
        assert lines(site) == ["GET /look"]


@pytest.mark.parametrize(
    "entry", [{"privateHosts": ["*.example.test"]}, {"privateHosts": ["127.0.0.1"]}, {"hosts": ["shop.example.test"]}]
)
def test_the_policy_can_open_a_private_address(library, site, answers, entry):
    gate = Gate({"tools": {"fetch": {"inspect": "http", **entry}}}, MemoryStore())
    with gate, library.Client(transport=gate.transport(library.HTTPTransport())) as client:
        events = []
        for _ in range(2):
            extensions = {"trace": lambda event, _: events.append(event)}
            assert client.get(f"http://shop.example.test:{site.server_port}/", extensions=extensions).status_code == 200
        assert events.count("connection.connect_tcp.complete") == 1
