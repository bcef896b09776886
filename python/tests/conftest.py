import pytest

from confirmgate import Gate, MemoryStore, SqliteStore

SECRET = "a secret that only the tests of the Python package use"
POLICY = {"tools": {"look": "read", "pay": "confirm", "tip": "allow", "drop": "deny"}}


class Clock:
    now = 1_800_000_000.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(params=["memory", "sqlite"])
def store(request, tmp_path):
    return MemoryStore() if request.param == "memory" else SqliteStore(tmp_path / "gate.db")


@pytest.fixture
def gate(store, clock):
    with Gate(POLICY, store, secret=SECRET, clock=clock) as gate:
        yield gate


def never(args):
    pytest.fail("it ran")


def approve(gate, request):
    return gate.approve(request.id, by="lee", digest=request.digest).token
