"""The limit on calls in flight finds the provider's own, and queued time is not timed."""

from random import Random

import pytest
import trio
import trio.testing
from model_server import Error, Say

from nullspace.adapters.providers.slots import CallTimers, FairSlots


async def work_through(slots, calls, capacity, stray=0.0):
    """Calls a server that answers in a second, and gives the time and the refusals.

    It refuses the calls past its capacity, and a `stray` share of the others.
    """
    busy = refused = 0
    rng = Random(1)

    async def call():
        nonlocal busy, refused
        while True:
            await slots.take("s", me := object())
            number, is_taken = slots.note_sending(), busy < capacity and rng.random() >= stray
            busy += is_taken
            await trio.sleep(1 if is_taken else 0.05)
            busy -= is_taken
            slots.note_reply(1, 120) if is_taken else slots.note_refusal(number)
            slots.give_back(me)
            if is_taken:
                return
            refused += 1

    async with trio.open_nursery() as nursery:
        for _ in range(calls):
            nursery.start_soon(call)
    return trio.current_time(), refused


async def test_a_thousand_calls_take_three_round_trips(autojump_clock):
    assert await work_through(FairSlots(128, 1024), 1000, 1000) == (3, 0)


async def test_the_ceiling_is_never_passed(autojump_clock):
    assert await work_through(FairSlots(4, 10), 204, 10) == (21, 0)


@pytest.mark.parametrize("capacity", [3, 20])
async def test_it_settles_near_a_providers_limit(capacity, autojump_clock):
    seconds, refused = await work_through(FairSlots(32, 1024), 40 * capacity, capacity)
    assert seconds < 40 / 0.6
    assert refused < 2 * 32 + 40 * capacity / 4  # on the way down, and then less than one for every four calls


async def test_stray_refusals_do_not_throttle_a_server_that_has_room(autojump_clock):
    seconds, refused = await work_through(FairSlots(128, 1024), 2000, 1024, stray=0.05)
    assert seconds < 12 and refused > 50


async def test_a_busy_session_does_not_keep_a_quiet_one_waiting(autojump_clock):
    slots, served = FairSlots(1, 1), []

    async def use(session):
        await slots.take(session, me := object())
        served.append(session)
        await trio.sleep(1)
        slots.give_back(me)

    async with trio.open_nursery() as nursery:
        for session in ["busy"] * 10 + ["quiet"]:
            nursery.start_soon(use, session)
            await trio.testing.wait_all_tasks_blocked()
    assert served.index("quiet") == 2


async def test_a_servers_own_queue_is_not_timed_but_a_lost_call_is(autojump_clock):
    timers, server, timed_out = CallTimers(), trio.Lock(), []

    async def call(is_lost):
        sent_at = trio.current_time()
        with timers.timing(30):
            if is_lost:
                await trio.sleep_forever()
            async with server:
                await trio.sleep(20)
            return timers.note_reply(sent_at, 30)
        timed_out.append(trio.current_time())

    async with trio.open_nursery() as nursery:
        for is_lost in [False] * 10 + [True]:
            nursery.start_soon(call, is_lost)
        await trio.sleep(200)
        for _ in range(5):  # later calls say nothing about the lost one
            await call(False)
    assert timed_out == [230]


def test_our_own_queue_is_not_timed(server, talk):
    server.answer(Say(delay_s=0.1))
    run = talk("local/m", copies=12, model_concurrency=1, model_timeout_s=1)
    assert run.ok and len(server.requests) == 12


def test_24_calls_go_at_once_from_the_start(server, talk):
    server.answer(Say(delay_s=1))
    assert talk("local/m", copies=24).ok
    assert server.most_at_once == 24


def test_a_run_gets_through_a_server_that_takes_few_calls_at_once(server, talk):
    server.answer(lambda _: Error(429) if server.at_once >= 4 else Say(delay_s=0.02))
    run = talk("local/m", turns=2, copies=40)
    assert run.ok and run.turns == 80
