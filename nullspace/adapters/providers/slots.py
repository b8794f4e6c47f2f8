"""A limit on calls in flight, shared fairly by sessions."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

import trio


class FairSlots:
    """Only one caller of each session stands in the common queue, so sessions are served in rotation."""

    def __init__(self, count: int) -> None:
        self._free = list(reversed(range(count)))  # a stack: light use stays on the same warm connections
        self._queue = trio.Semaphore(count)
        self._doors: WeakValueDictionary[str, trio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def take(self, session: str) -> AsyncIterator[int]:
        try:
            self._queue.acquire_nowait()  # a slot is free only while nobody waits
        except trio.WouldBlock:
            async with self._doors.setdefault(session, trio.Lock()):
                await self._queue.acquire()
        slot = self._free.pop()
        try:
            yield slot
        finally:
            self._free.append(slot)
            self._queue.release()
