"""Real time, as trio measures it. Trio's `MockClock` therefore drives it in tests."""

import math
from collections.abc import Awaitable, Callable

import trio

from nullspace_actors.clocks.protocol import END_OF_TIME, Rank, WakeSignal


class WallClock:
    """Real time, starting from `now_ms`. It never runs backwards, whatever happens to the system's date."""

    virtual = False

    def __init__(self, now_ms: int = 0) -> None:
        self._start_ms = now_ms
        self._now = trio.lowlevel.current_clock().current_time  # which any thread may ask
        self._start = self._now()

    def now_ms(self) -> int:
        """The time now, in milliseconds."""
        # The microsecond absorbs float error, so that a sleep never seems to end early.
        return self._start_ms + int((self._now() - self._start) * 1000 + 0.001)

    def deadline(self, t_ms: int | None) -> float:
        """The given time on trio's clock."""
        return math.inf if t_ms is None or t_ms >= END_OF_TIME else self._start + (t_ms - self._start_ms) / 1000

    async def sleep_until(self, t_ms: int, rank: Rank) -> None:
        await trio.sleep_until(self.deadline(t_ms))

    def reach_at_once(self, t_ms: int, rank: Rank) -> bool:
        return t_ms <= self.now_ms()

    def wake_signal(self) -> WakeSignal:
        return _WallSignal(self)

    def start_soon(self, nursery: trio.Nursery, actor: Callable[[], Awaitable[object]], rank: Rank) -> None:
        nursery.start_soon(actor)


class _WallSignal:
    def __init__(self, clock: WallClock) -> None:
        self._clock = clock
        self._lot = trio.lowlevel.ParkingLot()

    def wake(self) -> None:
        if self._lot:
            self._lot.unpark_all()

    async def wait(self, until_ms: int | None, rank: Rank) -> bool:
        with trio.move_on_at(self._clock.deadline(until_ms)):
            await self._lot.park()
            return True
        return False
