"""Calls and cancellation between asyncio and the runtime."""

import asyncio
from contextlib import asynccontextmanager

import pytest
import trio

import nullspace
from nullspace_actors.bridge import call_in_asyncio, open_trio_loop

CHAT = {"until": {"turns": 20}, "entities": [{"name": "Ada", "mind": "talker"}, {"name": "Bo", "mind": "talker"}]}


async def talker(observation):
    return nullspace.Speak(text=f"turn {observation.turn}")


def test_runs_under_asyncio_side_by_side_give_the_history_of_one_under_trio(tmp_path):
    scenario, minds = nullspace.build_scenario(**CHAT), {"talker": talker}

    async def main():
        return await asyncio.gather(*(nullspace.run_async(scenario, db=tmp_path / name, minds=minds) for name in "ab"))

    runs = [*asyncio.run(main()), nullspace.run(scenario, db=tmp_path / "c", minds=minds)]
    assert [run.turns for run in runs] == [20] * 3
    assert len({run.sessions[0].digest for run in runs}) == 1


def test_a_cancelled_asyncio_task_leaves_a_run_that_resumes(tmp_path):
    scenario, db = nullspace.build_scenario(**CHAT), tmp_path / "run.db"

    async def main():
        async def stuck(observation):
            if observation.turn == 5:
                running.cancel()
                await trio.sleep_forever()
            return await talker(observation)

        running = asyncio.create_task(nullspace.run_async(scenario, db=db, minds={"talker": stuck}))
        with pytest.raises(asyncio.CancelledError):
            await running
        assert nullspace.read_run(db).turns == 10
        return await nullspace.resume_async(db, minds={"talker": talker}, accept_changed_code=True)

    assert asyncio.run(main()).turns == 20


def test_bad_input_is_raised_under_asyncio_as_it_is():
    with pytest.raises(nullspace.BadInput, match="no-such"):
        asyncio.run(nullspace.run_async("no-such.yaml"))


def test_a_failure_in_the_background_ends_the_block_with_its_error():
    @asynccontextmanager
    async def fragile():
        with trio.move_on_after(0.01):
            yield
        raise OSError("the disk went away")

    async def main():
        with pytest.raises(OSError, match="went away"):
            async with open_trio_loop() as loop, loop.enter(fragile()):
                await asyncio.Event().wait()
        assert asyncio.current_task().cancelling() == 0

    asyncio.run(main())


async def test_cancelling_trio_cancels_the_asyncio_code_and_waits_for_its_clean_up():
    steps, token = [], trio.lowlevel.current_trio_token()

    async def work():
        try:
            token.run_sync_soon(scope.cancel)
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0)
            steps.append("cleaned up")

    with trio.CancelScope() as scope:
        await call_in_asyncio(work)
    assert scope.cancelled_caught and steps == ["cleaned up"]
