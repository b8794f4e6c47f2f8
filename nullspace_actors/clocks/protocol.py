"""What an actor may ask of time. Times are whole milliseconds, so that sums are exact."""

from collections.abc import Awaitable, Callable
from typing import Protocol

import trio

Rank = tuple[int, ...]
"""Orders the actors that wake at one instant, lowest first. A rank is fixed, so a resumed run keeps the order."""

END_OF_TIME = 2**62
"""On a virtual clock, a wait until this time ends when nothing else can ever happen, and no time passes."""


class WakeSignal(Protocol):
    """Lets one actor wake another. It has one waiter at a time, and remembers no wake that came before the wait."""

    def wake(self) -> None: ...

    async def wait(self, until_ms: int | None, rank: Rank) -> bool:
        """Wait for a wake (True) or for the time (False)."""


class Clock(Protocol):
    """A session's time, real or virtual."""

    @property
    def virtual(self) -> bool: ...

    def now_ms(self) -> int:
        """The time now, in milliseconds."""

    async def sleep_until(self, t_ms: int, rank: Rank) -> None: ...

    def reach_at_once(self, t_ms: int, rank: Rank) -> bool:
        """Does what `sleep_until` would if that needs no waiting, and says whether it did."""

    def wake_signal(self) -> WakeSignal: ...

    def start_soon(self, nursery: trio.Nursery, actor: Callable[[], Awaitable[object]], rank: Rank) -> None:
        """Start a task that may wait on this clock."""
