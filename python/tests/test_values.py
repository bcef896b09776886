import datetime
import enum
import hashlib
import json
import sqlite3
from pathlib import Path

import pytest
import rfc8785
from conftest import POLICY, never
from hypothesis import given, settings
from hypothesis import strategies as st

from confirmgate import Gate, MemoryStore, SqliteStore

ROOT = Path(__file__).parents[2]
VECTORS = json.loads((ROOT / "vectors/format-1.json").read_text(encoding="utf-8"))
gate = Gate(POLICY, MemoryStore())

scalars = (
    st.none()
    | st.booleans()
    | st.integers(-(2**53) + 1, 2**53 - 1)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text()
)
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=12)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(values)
def test_the_digest_is_that_of_an_independent_library(value):
    expected = hashlib.sha256(rfc8785.dumps({"args": [value], "tool": "pay", "v": 1})).hexdigest()
    assert gate.digest("pay", [value]) == expected


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


cycle = []
cycle.append(cycle)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (2**53 + 1, "args.a is an integer that a double cannot hold"),
        pytest.param(10**5000, "args.a is an integer beyond 64 bits", id="huge"),
        (float("nan"), "args.a is nan"),
        ([float("inf")], "args.a[0] is inf"),
        ({1: "x"}, "args.a has a key that is not a valid string, of type int"),
        ({"1": "x", 1: "x"}, "of type int"),
        ({None: 1}, "of type NoneType"),
        ({(1, 2): 1}, "of type tuple"),
        ("\ud800", "args.a has a lone surrogate"),
        (b"x", "args.a is of type bytes; pass a base64 string"),
        ({1}, "args.a is of type set"),
        (datetime.date(2027, 1, 1), "pass its isoformat()"),
        (cycle, "is a cycle"),
        (nested(200), "deeper than the limit of 128"),
        pytest.param(nested(100_000), "deeper than the limit of 128", id="very deep"),
        pytest.param("x" * (16 << 20), "larger than the limit", id="large"),
    ],
)
def test_what_json_would_change_is_refused(value, cause):
    assert cause in gate.run("look", {"a": value}, never).reason


def test_what_runs_is_plain_json():
    class Currency(enum.StrEnum):
        EUR = "EUR"

    given = {"a": (1, [2.0]), "b": Currency.EUR, "c": -0.0, "d": 10**18, "e": "-0.0"}
    assert gate.run("look", given, repr).value == repr(
        {"a": [1, [2.0]], "b": "EUR", "c": 0.0, "d": 10**18, "e": "-0.0"}
    )


def test_canonical_vectors():
    for vector in VECTORS["canonical"]:
        assert gate.digest("pay", json.loads(vector["json"], parse_int=float)) == vector["digest"], vector["json"]
    for vector in VECTORS["refused"]:
        if not vector.get("onlyAsText"):
            assert gate.classify("pay", json.loads(vector["json"])).rule == vector["code"], vector["json"]


def gate_on(path, rows, now=0):
    store = SqliteStore(path)
    with sqlite3.connect(path) as db:
        for row in rows:
            stored = row["key"], row["version"], bytes.fromhex(row["value"]), row["args"] and bytes.fromhex(row["args"])
            db.execute(
                "INSERT INTO confirmgate_rows VALUES (?, ?, 1e14, 1e14, 1e14, NULL, NULL, ?, ?, NULL, NULL)", stored
            )
        db.execute("INSERT INTO confirmgate_chains VALUES ('main', ?, NULL)", [bytes.fromhex(VECTORS["head"])])
    return Gate(VECTORS["policy"], store, secret=VECTORS["secret"], clock=lambda: (now + 0.5) / 1000)


@pytest.mark.parametrize("vector", VECTORS["tokens"], ids=lambda vector: vector["why"])
def test_token_and_record_vectors(vector, tmp_path):
    gate = gate_on(tmp_path / "gate.db", vector.get("rows", VECTORS["rows"]), vector["now"])
    outcome = gate.run("pay", vector["args"], len, token=vector["token"])
    assert getattr(outcome, "code", outcome.status) == vector["expected"]


@pytest.mark.parametrize("vector", VECTORS["audits"], ids=lambda vector: vector["why"])
def test_audit_vectors(vector, tmp_path):
    lines = [VECTORS["lines"][entry] if isinstance(entry, int) else entry for entry in vector["entries"]]
    assert gate_on(tmp_path / "gate.db", []).verify_audit(f"{line}\r\n" for line in lines).ok == vector["ok"]


@pytest.mark.parametrize("layout", [2, 3])
def test_a_file_of_each_released_layout_opens_whole(layout, tmp_path):
    fixture = json.loads((ROOT / f"pkg-tests/stores/fixtures/sqlite-{layout}.json").read_text(encoding="utf-8"))
    with sqlite3.connect(tmp_path / "gate.db") as db:
        db.executescript(";".join(fixture["dump"]))
    facts = fixture["contents"]
    secret = "the secret of the frozen stores, which guards nothing"
    gate = Gate({}, SqliteStore(tmp_path / "gate.db"), secret=secret, clock=lambda: facts["entries"][0]["at"] / 1000)
    assert [request.id for request in gate.unknown()] == [request["id"] for request in facts["unknown"]]
    assert (gate.verify_audit().ok, list(gate.audit())) == (True, facts["entries"])
    assert [request.args for request in gate.pending()] == [request["args"] for request in facts["pending"]]
