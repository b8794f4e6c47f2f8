"""The clock of a callback that is started again after an interruption."""

from nullspace_actors.clocks import Clock, Rank


class CatchingUpClock:
    """Starts at the time when the callback first began, so that it sees the same times and repeats no sleep.

    In virtual time only the callback's own sleeps pass time, so they bring it up to the session's clock.
    """

    def __init__(self, clock: Clock, began_ms: int) -> None:
        self._clock, self._reached_ms = clock, began_ms

    def now_ms(self) -> int:
        return min(self._reached_ms, self._clock.now_ms())

    async def sleep_until(self, t_ms: int, rank: Rank) -> None:
        self._reached_ms = max(self._reached_ms, t_ms)
        await self._clock.sleep_until(t_ms, rank)
