"""A scenario's `events` never undo what the operator has ordered from outside."""

import pytest
import trio

import nullspace
from nullspace.runs.running import new_sessions
from nullspace.runs.worker import assemble_worker
from nullspace.testing.checker.store import check_store
from nullspace_actors.history import fold
from nullspace_actors.scenario.loading import pack_scenario
from nullspace_actors.state.residents import residents_of
from nullspace_actors.state.session import Caps
from stores import open_memory_store, sessions
from supervisors.inbox import send_command

RESIDENT = {"name": "Iris", "repeat": True, "script": [{"kind": "wait", "for": "3s"}]}


async def state_after(events, commands, *, way="live"):
    """Sends the commands at 2 s, and gives the state after all the events. Only `live` keeps one worker throughout."""
    scenario = nullspace.build_scenario(
        name="room",
        until={"forever": True},
        entities=[{"name": "Ada", "heartbeat": "1s"}],
        residents=[RESIDENT],
        events=events,
    )
    new = new_sessions(scenario, started_at=trio.current_time())
    settings = nullspace.Settings(wall_time=trio.current_time)

    async def send():
        for command in commands:
            assert await send_command(store, "room", command, wall_time=trio.current_time)

    async with open_memory_store() as store:
        (stored,) = await store.transact(lambda db: sessions.create(db, pack_scenario(scenario), new))
        async with assemble_worker(store, settings) as worker:
            worker.nursery.start_soon(worker.run_sessions, [stored])
            await trio.sleep(2)
            if way == "live":
                await send()
                await trio.sleep(20)
        if way != "live":
            await send()
        if way == "format 1":
            last = "(SELECT max(seq) FROM log)"
            sql = f"DELETE FROM log WHERE seq = {last} AND json_extract(body, '$.k') = 'orders'"
            assert await store.transact(lambda db: db.execute(sql).rowcount) == 1
            await store.transact(lambda db: db.execute("DELETE FROM summaries"))
        async with assemble_worker(store, settings) as worker:
            worker.nursery.start_soon(worker.run_sessions, [stored])
            await trio.sleep(20)
        assert (await store.transact(check_store)).violations == []
        state = fold.restore(*await store.transact(lambda db: sessions.saved(db, stored.id)))
    assert state.scheduled_done == len(events)
    return state


def switch_of(state, target):
    if target == "Iris":
        return "STOPPED" if residents_of(state)["Iris"].residency.status == "stopped" else "ACTIVE"
    return state.switch if target is True else state.entities["Ada"].status


ORDERS = [("stop", True), ("pause", True), ("stop", "ada"), ("pause", "Ada"), ("stop", "Iris")]


@pytest.mark.parametrize("way", ["live", "resumed", "format 1"])
@pytest.mark.parametrize(("verb", "target"), ORDERS)
async def test_a_stop_or_pause_holds(autojump_clock, verb, target, way):
    events = [{"at": "8s", "resume": target}, {"at": "9s", "start": target}, {"at": "10s", "start": True}]
    state = await state_after(events[target == "Iris" :], [{verb: target}], way=way)
    assert switch_of(state, target) == {"stop": "STOPPED", "pause": "PAUSED"}[verb]


async def test_a_stop_of_the_session_holds_for_its_residents(autojump_clock):
    state = await state_after([{"at": "8s", "start": "Iris"}], [{"stop": True}])
    assert switch_of(state, "Iris") == "STOPPED"


@pytest.mark.parametrize(("verb", "target"), ORDERS)
async def test_it_holds_where_the_scenario_had_stopped_first(autojump_clock, verb, target):
    state = await state_after([{"at": "1s", "stop": target}, {"at": "8s", "start": target}], [{verb: target}])
    assert switch_of(state, target) == "STOPPED"


@pytest.mark.parametrize(("verb", "target"), ORDERS)
async def test_the_scenario_is_in_charge_again_once_the_operator_has_lifted_it(autojump_clock, verb, target):
    events = [{"at": "7s", "stop": target}, {"at": "8s", "start": target}]
    state = await state_after(events, [{verb: target}, {"resume" if verb == "pause" else "start": target}])
    assert switch_of(state, target) == "ACTIVE"


@pytest.mark.parametrize("way", ["live", "resumed", "format 1"])
async def test_a_cap_can_be_tightened_but_neither_raised_nor_lifted(autojump_clock, way):
    events = [{"at": "8s", "set_caps": {"entity": 900, "hour": 30}}]
    state = await state_after(events, [{"set_caps": {"entity": 40, "session": 50, "hour": 60}}], way=way)
    assert state.caps == Caps(entity=40, session=50, hour=30)


async def test_changing_some_caps_keeps_the_others(autojump_clock):
    events = [{"at": "8s", "change_caps": {"entity": "none", "session": 70}}]
    commands = [{"set_caps": {"entity": 40, "session": 50}}, {"change_caps": {"session": "none", "hour": "$1"}}]
    assert (await state_after(events, commands)).caps == Caps(entity=40, session=70, hour=1_000_000)
