"""When the caller that loads a cache entry is cancelled, those that wait for it are never woken."""

import trio

from nullspace.testing import run_task

REPORT = "https://github.com/odysseus-dev/odysseus/issues/6173"
FOUND_AS = "no-deadlock"


async def load(key):
    await trio.sleep(2)
    return key.upper()


class Cache:
    def __init__(self):
        self.values, self.loading = {}, {}

    async def get(self, key):
        while key in self.loading:
            await self.loading[key].wait()  # reported
        if key not in self.values:
            await self.fill(key)
        return self.values[key]

    async def fill(self, key):
        loaded = self.loading[key] = trio.Event()
        try:
            self.values[key] = await load(key)
            loaded.set()
        finally:
            del self.loading[key]


class FixedCache(Cache):
    async def fill(self, key):
        self.loading[key] = trio.Event()
        try:
            self.values[key] = await load(key)
        finally:
            self.loading.pop(key).set()


async def trial(cache):
    async def caller(after_s):
        await trio.sleep(after_s)
        result = await run_task(cache.get, "k")
        assert result.cancelled or result.value == "K"

    async with trio.open_nursery() as nursery:
        nursery.start_soon(caller, 0)
        nursery.start_soon(caller, 1)


async def buggy():
    await trial(Cache())


async def fixed():
    await trial(FixedCache())
