"""A slot is acquired inside the `try` whose `finally` releases it. A cancelled waiter frees a slot it never had."""

import trio

from nullspace.testing import run_task

REPORT = "https://github.com/aio-libs/aioftp/issues/13"
FOUND_AS = "assertion"

LIMIT = 2


class Downloader:
    def __init__(self):
        self.slots = trio.Semaphore(LIMIT)
        self.active = 0
        self.most_active = 0

    async def download(self):
        try:
            await self.slots.acquire()
            await self.transfer()
        finally:
            self.slots.release()

    async def transfer(self):
        self.active += 1
        self.most_active = max(self.most_active, self.active)
        try:
            await trio.sleep(1)
        finally:
            self.active -= 1


class FixedDownloader(Downloader):
    async def download(self):
        async with self.slots:
            await self.transfer()


async def the_limit_is_kept(downloader):
    async with trio.open_nursery() as nursery:
        for _ in range(4):
            nursery.start_soon(run_task, downloader.download)
    assert downloader.most_active <= LIMIT


async def buggy():
    await the_limit_is_kept(Downloader())


async def fixed():
    await the_limit_is_kept(FixedDownloader())
