"""A shutdown waits behind a shield for a queue to drain, and the task that drains it has been cancelled."""

import math

import trio

from nullspace.testing import run_task

REPORT = "https://github.com/home-assistant/core/pull/56499"
FOUND_AS = "no-task-leak"


async def record_readings(patience_s):
    send, receive = trio.open_memory_channel(10)
    drained = trio.Event()

    async def write_all():
        async for _reading in receive:
            await trio.sleep(0.1)
        drained.set()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(write_all)
        try:
            for reading in range(3):
                await send.send(reading)
        finally:
            send.close()
            with trio.move_on_after(patience_s, shield=True):
                await drained.wait()  # reported


async def buggy():
    await run_task(record_readings, math.inf)


async def fixed():
    await run_task(record_readings, 5)
