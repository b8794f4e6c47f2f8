"""Keeps a crowd of sessions from moving in lockstep.

Trio gives every ready task one step before any gets a second. A thousand sessions whose model calls end together
would all finish their turns, then all plan the next, and only then call again: the processor and the provider would
take it in turns to be idle. Letting a few through at a time spreads the calls out, and they then stay spread.

A queue that does not empty means that the processor is the limit. More are then let through at a time, so that they
share the cost of each pass and each commit.
"""

import trio

_FEWEST_PER_PASS, _MOST_PER_PASS = 4, 16
_BUSY_PASSES_FOR_ONE_MORE = 50


class Pacer:
    """Lets a limited number of tasks through in each pass of the event loop, in the order in which they came."""

    def __init__(self) -> None:
        self._left = _FEWEST_PER_PASS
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
        busy_passes = 0
        while True:
            if self._queue:
                await trio.lowlevel.checkpoint()
                busy_passes += 1
            else:
                await self._idle.park()
                busy_passes = 0
            per_pass = min(_FEWEST_PER_PASS + busy_passes // _BUSY_PASSES_FOR_ONE_MORE, _MOST_PER_PASS)
            self._left = per_pass - len(self._queue.unpark(count=per_pass))
