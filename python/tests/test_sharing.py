"""A gate beside others: after a fork, with another clock or secret, and on a store that fails."""

import ctypes
import os
import sqlite3

import pytest

from confirmgate import Gate, GateError, SqliteStore

SECRET = "a secret that is only used in these tests"
POLICY = {"tools": {"pay": "confirm", "look": "read", "small": "allow"}}
DAY = 86_400


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_after_a_fork_that_python_does_not_see_ids_and_nonces_differ(tmp_path):
    gate = Gate(POLICY, SqliteStore(tmp_path / "gate.db"), secret=SECRET)
    gate.hold("pay", 0)
    child = ctypes.PyDLL(None).fork()
    try:
        gate.hold("pay", 1)
    finally:
        if child == 0:
            os._exit(0)
    os.waitpid(child, 0)
    with sqlite3.connect(tmp_path / "gate.db") as db:
        values = [value for (value,) in db.execute("SELECT value FROM confirmgate_rows WHERE list = 'pending'")]
    assert len({value[-29:-5] for value in values}) == len(list(gate.pending())) == 3


def test_a_wrong_clock_deletes_nothing_and_a_foreign_secret_is_refused(store, clock):
    right = Gate(POLICY, store, secret=SECRET, clock=clock)
    request = right.hold("pay", 1, scope="a").request
    Gate(POLICY, store, secret=SECRET, clock=lambda: clock() + 365 * DAY).run("look", {}, len)
    with pytest.raises(GateError) as refused:
        Gate(POLICY, store, secret=SECRET[::-1], clock=clock).run("look", {}, len)
    assert refused.value.code == "wrong_secret"
    assert (list(right.pending(scope="a")), list(right.pending(scope="b"))) == ([request], [])
    with pytest.raises(GateError, match="unknown field `tenant`"):
        right.pending(tenant="a")
    with pytest.raises(GateError, match="scope is None"):
        right.pending(scope=None)


def test_retention_is_the_stores_own(store):
    now = [1_800_000_000]
    gate = Gate(POLICY, store, secret=SECRET, clock=lambda: now[0])
    gate.run("look", {}, len)
    with pytest.raises(GateError, match="the store keeps its audit"):
        Gate({**POLICY, "auditSeconds": 60}, store, secret=SECRET, clock=lambda: now[0]).run("look", {}, len)
    gate.set_retention(by="kim", audit_seconds=60)
    for _ in range(3):
        now[0] += 3600
        gate.find(scope="none", call_id="none")
    assert (list(gate.audit()), gate.verify_audit().ok) == ([], True)


@pytest.mark.parametrize("fault", ["conflict", "lost answer"])
def test_a_result_is_stored_once_after_a_failed_commit(store, fault):
    gate, commit = Gate(POLICY, store, secret=SECRET), store.commit

    def fail_once(change):
        store.commit = commit
        if fault == "conflict":
            return "conflict"
        commit(change)
        raise OSError("connection lost")

    gate.run("small", {}, lambda _: setattr(store, "commit", fail_once))
    assert [entry["event"] for entry in gate.audit()] == ["started", "finished"]
    assert list(gate.unknown()) == []


def test_an_option_of_the_core_needs_no_code_here(store):
    gate = Gate(POLICY, store, secret=SECRET)
    assert gate.run("look", {}, len, floor={"lane": "deny", "reason": "no"}).code == "denied"
