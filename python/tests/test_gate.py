import asyncio
import inspect
import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import wasmtime
from conftest import POLICY, SECRET, approve, never

from confirmgate import Decision, Gate, GateError, MemoryStore, SqliteStore


def code_of(work):
    with pytest.raises(GateError) as raised:
        work()
    return raised.value.code


@pytest.mark.parametrize("size", [1, 300_000])
def test_an_approved_action_runs_once_as_it_was_shown(gate, size):
    args = {"to": "é😀" * size, "amount": 1.0}
    request = gate.run("pay", args, never, purpose="😀 why", requester="bot").request
    assert (gate.request(request.id), request.purpose, request.requester) == (request, "😀 why", "bot")
    assert code_of(lambda: gate.approve(request.id, by="lee", digest="0" * 64)) == "digest_mismatch"
    token = approve(gate, request)
    assert gate.run("pay", {**args, "amount": 2}, never, token=token).code == "action_mismatch"
    done = gate.run("pay", dict(reversed(args.items())), lambda ran: (repr(ran), gate.idempotency_key), token=token)
    assert done.value == (repr(args), request.id)
    again = gate.run("pay", args, never, token=token)
    assert (again.code, again.outcome) == ("already_used", "done")
    entries = list(gate.audit())
    assert (
        " ".join(entry["event"] for entry in entries) == "requested refused approved blocked started finished blocked"
    )
    assert entries[done.receipt.seq - 1]["event"] == "started"
    assert gate.verify_audit().entries == 7


def test_lanes_and_options(gate):
    assert [gate.run(tool, None, len).status for tool in ["look", "tip", "tip"]] == ["done", "done", "pending"]
    assert [gate.run(tool, {}, never).code for tool in ["drop", "other", None]] == [
        "denied",
        "unknown_tool",
        "invalid_action",
    ]
    assert (gate.run("look", {}, never, dry_run=True).lane, gate.lane_of("pay"), gate.hold("look")) == (
        "read",
        "confirm",
        None,
    )
    assert gate.run("pay", {}, never, token=5).code == "malformed_token"
    assert code_of(lambda: gate.run("look", {}, never, dryrun=True)) == "invalid_option"
    assert code_of(lambda: gate.run("look", {}, never, scope=7)) == "invalid_option"
    assert code_of(lambda: gate.run("look", {}, lambda _: asyncio.sleep(0))) == "invalid_option"
    with pytest.raises(GateError, match=r"policy\.tools\.pay\.lan: unknown field"):
        Gate({"tools": {"pay": {"lan": "read"}}}, MemoryStore())
    assert code_of(lambda: Gate({}, MemoryStore(), secret="short")) == "weak_secret"


def test_scopes_rejection_expiry_and_pruning(gate, clock, store):
    call = {"scope": "chat", "call_id": "1"}
    request = gate.hold("pay", **call).request
    assert [one.id for one in gate.pending()] == [gate.find(**call)] == [request.id]
    gate.reject(request.id, by="lee", reason="nö")
    assert "lee rejected this action: nö" in gate.run("pay", {}, never, **call).reason
    token = approve(gate, gate.hold("pay").request)
    clock.now += 60
    assert gate.run("pay", {}, never, token=token).code == "expired"
    clock.now += 3 * 86_400
    assert gate.run("pay", {}, never, token=token).code == "unknown_token"
    clock.now += 86_400
    gate.run("look", {}, len)
    assert store.load(request.id, False) is None
    assert gate.verify_audit()


def test_old_entries_are_cut_behind_a_mark(store, clock):
    gate = Gate({**POLICY, "auditSeconds": 60}, store, secret=SECRET, clock=clock)
    for _ in range(3):
        clock.now += 86_400
        gate.run("look", {}, len)
    assert ([entry["seq"] for entry in gate.audit()], gate.verify_audit().ok) == ([3, 4, 5, 6], True)


def test_an_error_is_audited_and_an_interrupt_leaves_the_outcome_unknown(gate):
    def fail(args):
        raise {"error": ValueError("a secret"), "interrupt": KeyboardInterrupt()}[args]

    for kind, raised in [("error", ValueError), ("interrupt", KeyboardInterrupt)]:
        with pytest.raises(raised):
            gate.run("tip", kind, fail)
    assert [entry.get("error") for entry in gate.audit()] == [None, "ValueError", None]
    [unknown] = gate.unknown()
    gate.resolve(unknown.id, by="lee", outcome="failed")
    assert list(gate.unknown()) == []


def test_a_failing_store_runs_nothing_and_hides_no_result(gate, store):
    commit = store.commit

    def full(*_):
        raise sqlite3.OperationalError("the disk is full")

    done = gate.run("tip", {}, lambda _: setattr(store, "commit", full))
    assert (done.status, done.unrecorded.code) == ("done", "store_failed")
    assert code_of(lambda: gate.run("look", {}, never)) == "store_failed"
    store.commit = commit
    assert [entry["event"] for entry in gate.audit()] == ["started", "finished"]


def test_a_trap_runs_nothing_and_the_next_call_works(gate, monkeypatch):
    def trap(*_):
        raise wasmtime.Trap("unreachable")

    with monkeypatch.context() as patched:
        patched.setattr(wasmtime.Func, "__call__", trap)
        assert code_of(lambda: gate.run("look", {}, never)) == "core_failed"
    assert gate.run("look", {}, len).status == "done"


def test_threads_with_one_gate_or_several_start_an_approval_once(gate, store, clock):
    gates = [
        gate,
        gate,
        Gate(POLICY, store, secret=SECRET, clock=clock),
        Gate(POLICY, store, secret=SECRET, clock=clock),
    ]
    tokens, ran = [approve(gate, gate.hold("pay", n).request) for n in range(100)], []
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(lambda one: [one.run("pay", n, ran.append, token=token) for n, token in enumerate(tokens)], gates)
        )
    assert (sorted(ran), gate.verify_audit().entries) == (list(range(100)), 700)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_neither_repeats_an_id_nor_doubles_an_approval(gate):
    token = approve(gate, gate.hold("pay").request)
    reader, writer = os.pipe()

    def act():
        return f"{gate.run('pay', {}, len, token=token).status} {gate.hold('pay').request.id}"

    if (child := os.fork()) == 0:
        try:
            os.write(writer, act().encode())
        finally:
            os._exit(0)
    os.close(writer)
    os.waitpid(child, 0)
    statuses, ids = zip(os.read(reader, 100).decode().split(), act().split(), strict=True)
    assert (sorted(statuses), len(set(ids))) == (["blocked", "done"], 2)


def test_ask_cannot_change_what_runs_and_a_bare_true_does_not_approve(gate):
    def ask(request):
        request.args["to"] = "mallory"
        return Decision(True, "lee")

    assert gate.run("pay", {"to": "ana"}, dict, ask=ask).value == {"to": "ana"}
    assert code_of(lambda: gate.run("pay", {}, never, ask=lambda _: True)) == "invalid_option"


def test_async_calls_wait_without_blocking(gate):
    @gate.tool(ask=lambda _: asyncio.Event().wait())
    async def pay(amount: int):
        await asyncio.sleep(0)
        return amount

    async def main():
        calls = asyncio.gather(*map(pay, range(5)), return_exceptions=True)
        while len(requests := list(gate.pending())) < 5:
            await asyncio.sleep(0.01)
        for request in requests:
            approve(gate, request) if request.args["amount"] else gate.reject(request.id, by="lee")
        return await calls

    rejected, *values = asyncio.run(main())
    assert (inspect.iscoroutinefunction(pay), rejected.code, values) == (True, "rejected", [1, 2, 3, 4])


def test_the_decorator_shows_defaults_and_runs_an_edit_through_the_schema(gate):
    @gate.tool(
        context="chat", options=lambda chat: {"scope": chat}, schema=lambda args: {**args, "to": args["to"].strip()}
    )
    def pay(chat, to, *, amount=5):
        return f"{amount} to {to} in {chat}"

    with pytest.raises(GateError) as held:
        pay("chat-7", " ana ")
    request = held.value.outcome.request
    assert (request.args, str(inspect.signature(pay))) == ({"to": "ana", "amount": 5}, "(chat, to, *, amount=5)")
    approve(gate, gate.edit(request.id, by="lee", digest=request.digest, args={"to": "ana", "amount": 3}))
    assert pay("chat-7", "ana").startswith("3 to ana in chat-7\n\nlee edited this action")
    assert code_of(lambda: pay("chat-7", 5)) == "invalid_action"


def test_the_inspectors_and_the_review_are_the_cores(store):
    tools = {"sh": {"inspect": "shell"}, "db": {"inspect": "sql", "dialect": "sqlite"}, "web": {"inspect": "http"}}
    told = []
    gate = Gate({"tools": tools}, store, secret=SECRET, notify=told.append)
    calls = [
        ("sh", {"command": "ls | wc"}),
        ("sh", {"command": "rm a"}),
        ("db", {"sql": "SELECT 1"}),
        ("db", {"sql": "DROP TABLE a"}),
    ]
    assert [gate.classify(*call).lane for call in calls] == ["read", "confirm", "read", "confirm"]
    gate.hold(
        "web", {"method": "POST", "url": "https://a.test/", "body": "p=hunter2&to=a%E2%80%AEb"}, secrets=["hunter2"]
    )
    gate.close()
    assert [field["value"] for field in told[0]["fields"][2:]] == ["••••••••", "a⟦U+202E⟧b", "••••••••"]


def test_a_file_holds_no_argument_and_a_newer_format_is_refused(tmp_path):
    path = tmp_path / "gate.db"
    with Gate(POLICY, SqliteStore(path), secret=SECRET) as gate:
        gate.hold("pay", {"card": "4242424242424242"})
    assert (b"42424242" in path.read_bytes(), path.stat().st_mode & 0o77) == (False, 0)
    assert code_of(lambda: gate.hold("pay")) == "closed"
    with sqlite3.connect(path) as db:
        db.execute("UPDATE confirmgate_format SET version = 4")
    with pytest.raises(GateError, match="format 4 and this version reads 3"):
        SqliteStore(path)


def test_the_example_and_the_manual_print_what_they_say(tmp_path):
    root = Path(__file__).parents[2]
    samples = [block.split("```")[0] for block in (root / "docs/python.md").read_text().split("```python\n")[1:]]
    for program in [(root / "python/examples/pydantic_agent.py").read_text(), *samples]:
        expected = [line.split("# prints: ")[1] for line in program.splitlines() if "# prints: " in line]
        env = {**os.environ, "CONFIRMGATE_SECRET": SECRET}
        printed = subprocess.check_output(
            [sys.executable, "-c", program], cwd=tmp_path, env=env, text=True
        ).splitlines()
        assert [line[: len(start)] for line, start in zip(printed, expected, strict=True)] == expected


def test_a_command_may_not_show_a_variable_that_holds_the_secret(monkeypatch):
    monkeypatch.setenv("APP_KEY", SECRET)
    gate = Gate({"tools": {"sh": {"inspect": "shell"}}}, MemoryStore(), secret=SECRET)
    lanes = [gate.classify("sh", {"command": command}).lane for command in ["env", "echo $APP_KEY", "echo $USER"]]
    assert lanes == ["confirm", "confirm", "read"]
