import time

import pytest
import trio

from nullspace import BadInput, build_scenario
from nullspace.runs.running import new_sessions
from nullspace.runs.worker import assemble_worker
from nullspace_actors.history import fold
from nullspace_actors.scenario.loading import pack_scenario
from stores import open_memory_store, open_writer, sessions
from supervisors.inbox import send_command

SCENARIO = build_scenario(name="room", until={"forever": True}, entities=[{"name": "Ada"}])


async def create(store):
    new = new_sessions(SCENARIO, started_at=time.time())
    return (await store.transact(lambda db: sessions.create(db, pack_scenario(SCENARIO), new)))[0]


async def treasury(store, stored):
    return fold.restore(*await store.transact(lambda db: sessions.saved(db, stored.id))).balances["treasury"]


async def test_an_idle_session_takes_a_keyed_command_once(autojump_clock):
    async with open_memory_store() as store:
        stored = await create(store)
        for _ in range(2):
            assert await send_command(store, "room", {"add_treasury": 5}, key="gift")
        assert await treasury(store, stored) == 5
        with pytest.raises(BadInput, match="unknown entity 'Bo'"):
            await send_command(store, "room", {"stop": "Bo"})


async def test_a_running_session_carries_it_out_itself(autojump_clock):
    async with open_memory_store() as store, assemble_worker(store) as worker:
        stored = await create(store)
        worker.nursery.start_soon(worker.run_sessions, [stored])
        await trio.sleep(1)
        assert await send_command(store, "room", {"add_treasury": 5})
        assert worker.running[stored.id].session.state.balances["treasury"] == 5


async def test_a_command_outlasts_a_process_that_does_not_answer(autojump_clock):
    async with open_memory_store() as store:
        stored = await create(store)
        async with open_writer(store) as silent:
            await silent.claim([stored.id])
            assert not await send_command(store, "room", {"add_treasury": 5}, patience_s=1)
        assert await send_command(store, "room", {"add_treasury": 1})
        assert await treasury(store, stored) == 6
