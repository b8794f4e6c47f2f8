"""The chat workload on Nullspace Actors, with default settings and a real store."""

import tempfile
import time
from pathlib import Path

import trio

import nullspace
from benchmarks.workload import AGENTS, Chat, line
from nullspace.runs.running import start_run
from stores import open_store

chat = Chat()


def ask(observation):
    last = observation.messages[-1]
    if last.id == 1:  # every copy opens with the same words
        return chat.answer(1, line(int(observation.session.partition("-")[2] or 1) - 1, 0))
    return chat.answer(len(observation.messages), last.text)


async def instant_model(observation):
    await trio.lowlevel.checkpoint()  # as the asynchronous peers' model does, so that sessions interleave
    return ask(observation)


class SlowModel(nullspace.CallingMind):
    """As with a real provider, each call waits for its turn's start to be on disk."""

    def plan(self, observation):
        async def send():
            await trio.sleep(chat.latency)
            return ask(observation)

        chat.begin()
        return nullspace.Call(send)


async def main(db):
    scenario = nullspace.build_scenario(
        name="chat",
        copies=chat.sessions,
        until={"turns": chat.turns},
        entities=[{"name": name, "mind": "model"} for name in AGENTS],
        events=[{"at": 0, "say": line(0, 0)}],
    )
    settings = nullspace.Settings(minds={"model": SlowModel if chat.latency else instant_model})
    async with open_store(db) as store:
        await start_run(store, [scenario], settings)
        return chat.rate()


async def size_when_empty(db):
    async with open_store(db):
        pass
    return db.stat().st_size


with tempfile.TemporaryDirectory() as folder:
    empty_bytes = trio.run(size_when_empty, Path(folder, "empty.db"))
    started = time.perf_counter()
    rate = trio.run(main, db := Path(folder, "chat.db"))
    run = nullspace.read_run(db)
    with_setup = round(run.turns / (time.perf_counter() - started))
    assert all(each.messages - 1 == each.spent == chat.turns for each in run.sessions)
    chat.report(rate, db, empty_bytes, with_setup=with_setup)
