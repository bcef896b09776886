import asyncio
import threading

from confirmgate import Gate, MemoryStore

POLICY = {"tools": {"pay": "confirm"}}


def test_a_plain_notify_does_not_hold_up_the_agent_and_close_waits_for_it():
    may_go_on, told = threading.Event(), []

    def notify(review):
        assert may_go_on.wait(60)
        told.append(review["id"])

    with Gate(POLICY, MemoryStore(), notify=notify) as gate:
        first = gate.run("pay", 1, print).request
        second = asyncio.run(gate.run_async("pay", 2, asyncio.sleep)).request
        assert told == []
        may_go_on.set()
    assert sorted(told) == sorted([first.id, second.id])


def test_an_async_notify_is_awaited_on_the_callers_loop():
    async def main():
        told = asyncio.get_running_loop().create_future()

        async def notify(review):
            told.set_result((review["id"], asyncio.get_running_loop()))

        outcome = await Gate(POLICY, MemoryStore(), notify=notify).run_async("pay", 1, asyncio.sleep)
        assert await told == (outcome.request.id, asyncio.get_running_loop())

    asyncio.run(main())


def test_an_async_notify_is_awaited_without_a_loop_and_after_its_loop_has_ended():
    told = []

    async def notify(review):
        await asyncio.sleep(0.01)
        told.append(review["id"])

    with Gate(POLICY, MemoryStore(), notify=notify) as gate:
        first = gate.run("pay", 1, print).request
        second = asyncio.run(gate.run_async("pay", 2, asyncio.sleep)).request
    assert sorted(told) == sorted([first.id, second.id])


def test_a_notify_that_fails_is_logged_and_the_request_stands(caplog):
    with Gate(POLICY, MemoryStore(), notify=lambda _: 1 / 0) as gate:
        request = gate.run("pay", 1, print).request
        assert list(gate.pending()) == [request]
    assert f"could not notify of {request.id}" in caplog.text
