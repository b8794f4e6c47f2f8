"""A session's residents under a worker, with shutdowns and other processes' commands."""

from contextlib import asynccontextmanager

import pytest
import trio

from nullspace import Settings, build_scenario
from nullspace.residents import Continue, Done, ResidencyStopped, Wait, runtime
from nullspace.runs.running import new_sessions
from nullspace.runs.worker import assemble_worker
from nullspace_actors.scenario.loading import pack_scenario
from nullspace_actors.sessions.board import SessionBoard
from nullspace_actors.tables import read_tables
from stores import open_memory_store, sessions
from supervisors.inbox import post_command, send_command


async def create(store, entities=(), **iris):
    scenario = build_scenario(
        name="room", entities=entities, until={"forever": True}, residents=[{"name": "Iris", **iris}]
    )
    new = new_sessions(scenario, started_at=0)
    await store.transact(lambda db: sessions.create(db, pack_scenario(scenario), new))


@asynccontextmanager
async def worker_on(store, poll_s=1):
    async with assemble_worker(store, Settings(wall_time=trio.current_time, poll_s=poll_s)) as worker:
        worker.nursery.start_soon(worker.run_sessions, await store.read(sessions.every))
        yield worker


async def serve_until(store, t):
    async with worker_on(store):
        await trio.sleep_until(t)


async def rows(store, table):
    return [row for _, row in read_tables(await store.read(lambda db: sessions.log_page(db, 1, 0)), [table])]


async def runs(store):
    return [(run.started_ms / 1000, run.result) for run in await rows(store, "runs")]


async def test_a_wake_up_survives_a_restart_and_so_does_a_block(autojump_clock):
    async with open_memory_store() as store:
        await create(store, script=[{"kind": "wait", "for": 30}, {"crash": "boom"}])
        for t in (10, 40, 50):
            await serve_until(store, t)
        assert await runs(store) == [(0, "waiting"), (30, "blocked")]


async def test_a_shutdown_is_not_held_up_and_the_step_is_taken_again(autojump_clock):
    async with open_memory_store() as store:
        await create(
            store, script=[{"kind": "continue", "step": {"publish": "hi"}, "takes": 25, "ignores_cancel": True}]
        )
        await serve_until(store, 10)
        assert trio.current_time() == 10
        await serve_until(store, 40)
        assert [message.t for message in await rows(store, "messages")] == [35]
        assert await runs(store) == [(0, "interrupted"), (10, "waiting")]


async def test_commands_that_waited_for_a_worker_are_carried_out_in_order(autojump_clock):
    async with open_memory_store() as store:
        await create(store)
        for verb in ("stop", "start", "stop"):
            await post_command(store, "room", {verb: "Iris"})
        await serve_until(store, 5)
        (iris,) = await rows(store, "residents")
        assert (iris.state, iris.generation, await runs(store)) == ("stopped", 3, [])


EFFECTS = []


@runtime("acts-outside")
class ActsOutside:
    async def decide(self, context):
        return Continue("act") if context.decision == 1 else Wait()

    async def execute_step(self, context, step):
        await context.sleep(2)
        await context.guard.check()
        EFFECTS.append(context.now)
        return Done()


@pytest.mark.parametrize(
    "iris", [{"script": [{"kind": "continue", "step": {"publish": "late"}, "takes": 2}]}, {"runtime": "acts-outside"}]
)
async def test_a_stop_that_gets_no_answer_fences_before_the_worker_has_heard_of_it(autojump_clock, iris):
    async with open_memory_store() as store:
        await create(store, **iris)
        async with worker_on(store, poll_s=5):
            await trio.sleep(1)
            assert not await send_command(store, "room", {"stop": "Iris"}, patience_s=0.5, wall_time=trio.current_time)
            await trio.sleep(10)
        assert (await rows(store, "messages"), EFFECTS, await runs(store)) == ([], [], [(0, "stopped")])


async def test_stopping_a_busy_resident_leaves_a_siblings_turn_alone(autojump_clock):
    async with open_memory_store() as store:
        ada = {"name": "Ada", "script": [{"action": "speak", "text": "still here", "takes": 5}]}
        await create(store, [ada], repeat=True, script=[{"kind": "continue", "step": {"work": "x"}, "takes": "20ms"}])
        async with worker_on(store):
            await trio.sleep(1.3)
            assert await send_command(store, "room", {"stop": "Iris"}, wall_time=trio.current_time)
            await trio.sleep(10)
        assert [turn.status for turn in await rows(store, "turns")] == ["executed"]
        assert (await runs(store))[-1][1] == "stopped"


async def test_the_board_refuses_a_stopped_resident_by_itself(autojump_clock):
    async with open_memory_store() as store:
        await create(store, remote=True)
        async with worker_on(store) as worker:
            await trio.sleep(1)
            board = SessionBoard(worker.running[1].session, "Iris")
            assert board.post("a", "hello") == board.post("a", "hello") == {"id": 1}
            await send_command(store, "room", {"stop": "Iris"}, wall_time=trio.current_time)
            with pytest.raises(ResidencyStopped, match="RESIDENCY_STOPPED"):
                board.post("b", "hello")
            await send_command(store, "room", {"start": "Iris"}, wall_time=trio.current_time)
            with pytest.raises(ResidencyStopped):
                board.post("b", "hello", generation=1)
            assert board.post("b", "hello", generation=2) == {"id": 2}
