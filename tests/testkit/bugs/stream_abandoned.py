"""A consumer that is cancelled between two chunks never closes the stream, which keeps its connection."""

from contextlib import aclosing

import trio

from nullspace.testing import run_task

REPORT = "https://github.com/BerriAI/litellm/pull/34496"
FOUND_AS = "assertion"


class Model:
    def __init__(self):
        self.connections = 0

    async def stream(self):
        self.connections += 1
        try:
            for chunk in ("Once", "upon", "a time"):
                await trio.sleep(0.3)
                yield chunk
        finally:
            self.connections -= 1
            await trio.lowlevel.checkpoint()


async def relay(chunks):
    async for _chunk in chunks:
        await trio.sleep(0.01)


async def relay_fixed(chunks):
    async with aclosing(chunks):
        await relay(chunks)


async def trial(consume):
    model = Model()
    chunks = model.stream()
    await run_task(consume, chunks)
    assert model.connections == 0


async def buggy():
    await trial(relay)


async def fixed():
    await trial(relay_fixed)
