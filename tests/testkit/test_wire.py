"""Faults on the network inside the user's own code, by marks and through the transport."""

import asyncio

import httpx
import httpx2
import pytest
import trio
from starlette.responses import PlainTextResponse

from nullspace.testing import TrialFailed, WireTransport, run_task, simulate, under_faults, wire


@pytest.mark.parametrize(
    ("fault", "arrivals", "error"),
    [
        ("none", [0], None),
        ("lose@pay", [], ConnectionError),
        ("lose@pay.reply", [0], ConnectionError),
        ("hang:9@pay", [], trio.TooSlowError),
        ("hang:2@pay", [2], None),
        ("hang@pay.reply", [0], trio.TooSlowError),
        ("late:9@pay", [9], trio.TooSlowError),
        ("double@pay", [0, 0], None),
    ],
)
def test_what_each_fault_does_to_a_round_trip(fault, arrivals, error):
    seen = []

    async def trial():
        times = []

        async def pay():
            with trio.fail_after(5):
                await wire("pay", lambda: times.append(trio.current_time()))

        result = await run_task(pay)
        seen[:] = [list(times), result.error]

    simulate(trial, fault)
    assert seen[0] == arrivals
    assert isinstance(seen[1], error or type(None))


@pytest.mark.parametrize(("at_least_once", "most"), [(False, 1), (True, 2)])
def test_a_search_doubles_only_what_may_be_doubled(at_least_once, most):
    counts = set()

    async def trial():
        messages = []
        await run_task(lambda: wire("send", messages.append, "hello", at_least_once=at_least_once))
        counts.add(len(messages))

    under_faults(seeds=10)(trial)()
    assert max(counts) == most


def test_the_sweep_outlasts_any_time_out_and_uses_up_the_retries():
    async def trial():
        async def fetch():
            for _ in range(6):
                with trio.move_on_after(1_000):
                    return await wire("fetch", lambda: "page")

        result = await run_task(fetch)
        assert result.value == "page" or not result.returned

    with pytest.raises(TrialFailed) as found:
        under_faults(seeds=0)(trial)()
    assert [(fault.kind, fault.amount) for fault in found.value.failure.faults] == [("hang", 1_001)] * 6


@pytest.mark.parametrize("run", [trio.run, lambda main: asyncio.run(main())], ids=["trio", "asyncio"])
def test_outside_a_simulation_a_wire_only_delivers(run):
    async def main():
        transport = WireTransport(lambda request: httpx.Response(204))
        async with httpx.AsyncClient(transport=transport) as client:
            response = await client.get("http://shop.test")
        return await wire("mark"), await wire("call", len, "abc"), response.status_code

    assert run(main) == (None, 3, 204)


@pytest.mark.parametrize("library", [httpx, httpx2])
@pytest.mark.parametrize(
    ("fault", "served", "error"),
    [
        ("none", 1, None),
        ("lose@http", 0, "ConnectError"),
        ("lose@http.reply", 1, "ReadError"),
        ("late@http", 1, "ReadTimeout"),
        ("double@http", 2, None),
    ],
)
def test_the_transport_raises_the_clients_own_errors(library, fault, served, error):
    seen = []

    async def trial():
        bodies = []

        async def app(scope, receive, send):
            bodies.append((await receive())["body"])
            await PlainTextResponse("thanks")(scope, receive, send)

        async with library.AsyncClient(transport=WireTransport(library.ASGITransport(app))) as client:
            result = await run_task(lambda: client.post("http://shop.test", content=b"lamp"))
        seen[:] = [bodies, type(result.error) if result.error else result.value.text]

    simulate(trial, fault)
    assert seen == [[b"lamp"] * served, getattr(library, error) if error else "thanks"]


@pytest.mark.parametrize("in_one_task", [True, False])
@pytest.mark.parametrize("counted", [ConnectionError, trio.TooSlowError])
def test_the_attempt_after_many_failures_is_cancelled(in_one_task, counted):
    async def trial():
        failures = []

        async def call():
            try:
                with trio.fail_after(1):
                    await wire("call", lambda: None)
            except counted as error:
                failures.append(error)
            except trio.Cancelled:
                assert len(failures) < 5
                raise

        async def call_often():
            for _ in range(6):
                await call()

        for code in [call_often] if in_one_task else [call] * 6:
            await run_task(code)

    with pytest.raises(TrialFailed) as found:
        under_faults(seeds=0)(trial)()
    assert [fault.kind == "cancel" for fault in found.value.failure.faults] == [False] * 5 + [True]
