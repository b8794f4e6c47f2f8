"""Keeps a crowd of sessions from moving in lockstep.

Trio gives every ready task one step before any gets a second. A thousand sessions whose model calls end together
would all finish their turns, then all plan the next, and only then call again: the processor and the provider would
take it in turns to be idle. Letting a few through at a time spreads the calls out, and they then stay spread.
"""

import trio


class Pacer:
    """Lets a limited number of tasks through in each pass of the event loop, in the order in which they came."""

    def __init__(self, per_pass: int) -> None:
        self._per_pass = self._left = per_pass
        self._queue = trio.lowlevel.ParkingLot()
        self._idle = trio.lowlevel.ParkingLot()

    async def pace(self) -> None:
        if self._left:
            self._left -= 1
        else:
            self._idle.unpark()
            await self._queue.park()

    async def keep(self) -> None:
        """The background task that lets the next few through. It sleeps while nobody waits."""
        while True:
            await (trio.lowlevel.checkpoint() if self._queue else self._idle.park())
            self._left = self._per_pass - len(self._queue.unpark(count=self._per_pass))
