import pytest
import trio
from resident_fakes import OWNER, Plan, at, started, taking

from nullspace_actors.residency.decisions import Continue, Wait
from supervisors.residents.host import Host


async def serve_for(seconds, state, plan):
    with trio.move_on_after(seconds):
        async with trio.open_nursery() as nursery:
            await Host(state, plan, owner=OWNER, nursery=nursery).serve()
    return [(row.started_ms / 1000, row.result) for row in (await state.record()).runs]


async def test_a_yield_is_followed_at_once_and_a_wait_by_one_wake_up(autojump_clock):
    plan = Plan(*[Continue("work")] * 25, Wait(until=300))
    assert await serve_for(9999, await started(), plan) == [(0, "yielded"), (0, "waiting"), (300, "waiting")]


async def test_a_message_replaces_the_timed_wake_up(autojump_clock, nursery):
    state, plan = await started(), Plan(Wait(until=300))
    at(nursery, 40, lambda: state.tell("news", sender="Ada"))
    assert await serve_for(9999, state, plan) == [(0, "waiting"), (40, "waiting")]
    assert [[message.text for message in context.messages] for context in plan.contexts] == [[], ["news"]]


async def test_a_message_that_comes_during_the_decision_to_wait_is_not_lost(autojump_clock, nursery):
    state = await started()
    at(nursery, 2, lambda: state.tell("news"))
    assert await serve_for(9999, state, Plan(taking(5, Wait()))) == [(0, "waiting"), (5, "waiting")]


async def test_the_wake_up_survives_a_restart(autojump_clock):
    state = await started()
    await serve_for(100, state, Plan(Wait(until=300)))
    assert await serve_for(9999, state, Plan()) == [(0, "waiting"), (300, "waiting")]


@pytest.mark.parametrize("result", ["stopped", "blocked"])
async def test_only_the_operator_revives(autojump_clock, nursery, result):
    state = await started()
    if result == "stopped":
        at(nursery, 5, state.stop)
    plan = Plan(Continue("work"), step=taking(10, ValueError("boom")))
    ended = await Host(state, plan, owner=OWNER, nursery=nursery).run()
    assert (ended.kind, trio.current_time()) == (result, 5 if result == "stopped" else 10)
    await state.tell("wake up")
    assert await serve_for(1000, state, plan) == [(0, result)]
    at(nursery, 5, state.start)
    assert [ending for _, ending in await serve_for(1000, state, plan)] == [result, "waiting"]


async def test_a_dead_process_s_lease_is_waited_out(autojump_clock):
    state = await started()
    await state.begin(OWNER, 1, 60_000)
    assert await serve_for(9999, state, Plan()) == [(0, "interrupted"), (60, "waiting")]
