"""Readers queue behind a waiting writer. The writer is cancelled, and nobody wakes them."""

from contextlib import asynccontextmanager

import trio

from nullspace.testing import run_task

REPORT = "https://github.com/sgl-project/sglang/pull/31657"
FOUND_AS = "assertion"


class ReadWriteLock:
    def __init__(self):
        self.readers = 0
        self.waiting_readers = 0
        self.waiting_writers = 0
        self.writing = False
        self.changed = trio.Event()

    def notify_all(self):
        self.changed.set()
        self.changed = trio.Event()

    @asynccontextmanager
    async def read(self):
        self.waiting_readers += 1
        try:
            while self.writing or self.waiting_writers:
                await self.changed.wait()
        finally:
            self.waiting_readers -= 1
        self.readers += 1
        try:
            yield
        finally:
            self.readers -= 1
            self.notify_all()

    @asynccontextmanager
    async def write(self):
        self.waiting_writers += 1
        try:
            while self.writing or self.readers:
                await self.changed.wait()
        finally:
            self.writer_stops_waiting()
        self.writing = True
        try:
            yield
        finally:
            self.writing = False
            self.notify_all()

    def writer_stops_waiting(self):
        self.waiting_writers -= 1


class FixedReadWriteLock(ReadWriteLock):
    def writer_stops_waiting(self):
        super().writer_stops_waiting()
        self.notify_all()


async def hold(lock, seconds):
    async with lock():
        await trio.sleep(seconds)


async def readers_wait_only_for_writers(lock):
    async with trio.open_nursery() as nursery:
        nursery.start_soon(hold, lock.read, 60)
        await trio.sleep(1)
        nursery.start_soon(run_task, hold, lock.write, 1)
        await trio.sleep(1)
        nursery.start_soon(hold, lock.read, 1)
        await trio.sleep(10)
        assert lock.waiting_writers or not lock.waiting_readers


async def buggy():
    await readers_wait_only_for_writers(ReadWriteLock())


async def fixed():
    await readers_wait_only_for_writers(FixedReadWriteLock())
