"""A receiver takes an item and then passes a checkpoint, where a cancellation drops the item."""

from collections import deque

import trio

from nullspace.testing import run_task

REPORT = "https://github.com/agronholm/anyio/issues/146"
FOUND_AS = "assertion"


class Queue:
    def __init__(self):
        self.items = deque()
        self.taken = 0
        self.statistics_lock = trio.Lock()

    async def wait_for_item(self):
        while not self.items:
            await trio.sleep(0.1)

    async def get(self):
        await self.wait_for_item()
        item = self.items.popleft()
        async with self.statistics_lock:
            self.taken += 1
        return item


class FixedQueue(Queue):
    async def get(self):
        await self.wait_for_item()
        async with self.statistics_lock:
            self.taken += 1
            return self.items.popleft()


async def trial(queue):
    async def produce():
        await trio.sleep(1)
        queue.items.append("job")

    async with trio.open_nursery() as nursery:
        nursery.start_soon(produce)
        result = await run_task(queue.get)
    assert result.value == "job" or list(queue.items) == ["job"]


async def buggy():
    await trial(Queue())


async def fixed():
    await trial(FixedQueue())
