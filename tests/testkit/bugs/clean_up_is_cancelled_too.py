"""A clean-up that awaits in `finally` is cancelled at its first checkpoint, and the sandbox lives on."""

import trio

from nullspace.testing import run_task

REPORT = "https://github.com/UKGovernmentBEIS/inspect_ai/pull/2044"
FOUND_AS = "assertion"


class Sandboxes:
    def __init__(self):
        self.running = set()

    async def start(self, name):
        await trio.sleep(1)
        self.running.add(name)

    async def remove(self, name):
        await trio.sleep(1)
        self.running.remove(name)


async def evaluate(sandboxes, name):
    await sandboxes.start(name)
    try:
        await trio.sleep(30)
    finally:
        await sandboxes.remove(name)


async def evaluate_fixed(sandboxes, name):
    await sandboxes.start(name)
    try:
        await trio.sleep(30)
    finally:
        with trio.move_on_after(10, shield=True):
            await sandboxes.remove(name)


async def trial(evaluate_one):
    sandboxes = Sandboxes()

    async def evaluate_all():
        async with trio.open_nursery() as nursery:
            for name in ("first", "second", "third"):
                nursery.start_soon(evaluate_one, sandboxes, name)

    await run_task(evaluate_all)
    assert not sandboxes.running


async def buggy():
    await trial(evaluate)


async def fixed():
    await trial(evaluate_fixed)
