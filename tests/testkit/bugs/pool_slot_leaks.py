"""A request that is cancelled while it connects keeps its slot, until the pool has none."""

from contextlib import asynccontextmanager

import trio

from nullspace.testing import run_task

REPORT = "https://github.com/encode/httpcore/issues/1093"
FOUND_AS = "no-deadlock"


class Pool:
    def __init__(self):
        self.slots = trio.Semaphore(1)

    async def connect(self):
        await trio.sleep(0.05)
        return "connection"

    @asynccontextmanager
    async def connection(self):
        await self.slots.acquire()  # reported
        connection = await self.connect()
        try:
            yield connection
        finally:
            self.slots.release()


class FixedPool(Pool):
    @asynccontextmanager
    async def connection(self):
        async with self.slots:
            yield await self.connect()


async def request(pool):
    async with pool.connection():
        await trio.sleep(0.2)


async def trial(pool):
    await run_task(request, pool)
    await request(pool)


async def buggy():
    await trial(Pool())


async def fixed():
    await trial(FixedPool())
