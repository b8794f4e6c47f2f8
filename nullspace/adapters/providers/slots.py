"""The limit on calls in flight to one provider, which finds the provider's own and is shared fairly by sessions."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

import trio

_FAST_GROWTH = 3
"""Places added by each reply, so that the limit is four times as high one round trip later."""
_CAREFUL_GROWTH = 0.125
_CALM_ROUND_TRIPS = 12
"""After this long with no overload, growth is fast again."""
_FEW_PLACES = 8
_REFUSALS_TOGETHER, _NEAR = 3, 3
"""A server that is full refuses calls that left together: this many, within so many calls of the last."""
_SAME_BURST_S = 1


class FairSlots:
    """Grows while replies are quick and callers wait, and halves when the provider is overloaded.

    Only one caller of each session stands in the common queue, so sessions are served in rotation.
    """

    def __init__(self, first: int, ceiling: int) -> None:
        self._limit, self._ceiling = float(min(first, ceiling)), ceiling
        self._places = trio.CapacityLimiter(int(self._limit))
        self._doors: WeakValueDictionary[str, trio.Lock] = WeakValueDictionary()
        self._fastest_s = math.inf
        self._sent = self._sent_when_lowered = 0
        self._refused: deque[int] = deque(maxlen=64)
        self._careful_replies = 0.0

    @property
    def limit(self) -> int:
        return int(self._limit)

    async def take(self, session: str, caller: object) -> None:
        try:
            self._places.acquire_on_behalf_of_nowait(caller)  # a place is free only while nobody waits
        except trio.WouldBlock:
            async with self._doors.setdefault(session, trio.Lock()):
                await self._places.acquire_on_behalf_of(caller)

    def give_back(self, caller: object) -> None:
        self._places.release_on_behalf_of(caller)

    def note_reply(self, latency_s: float, timeout_s: float) -> None:
        self._fastest_s = min(self._fastest_s, latency_s)
        self._careful_replies -= 1
        is_quick = latency_s <= max(2 * self._fastest_s, timeout_s / 8)
        if is_quick and self._doors:
            careful = max(_CAREFUL_GROWTH, 1 / self._limit)
            self._set(self._limit + (careful if self._careful_replies > 0 else _FAST_GROWTH))

    def note_sending(self) -> int:
        """Gives the call its number, by the order in which calls leave."""
        self._sent += 1
        return self._sent

    def note_refusal(self, number: int) -> None:
        """Busy providers refuse a few calls in a hundred at any load, so a stray one among many lowers nothing."""
        self._refused.append(number)
        together = sum(abs(number - other) <= _NEAR for other in self._refused)
        if together >= _REFUSALS_TOGETHER or self.limit <= _FEW_PLACES:
            self.note_overload(number)

    def note_overload(self, number: int) -> None:
        """A call that left before the limit was last lowered says nothing about the new one."""
        if number > self._sent_when_lowered:
            self._sent_when_lowered = self._sent
            self._set(min(self._limit, self._places.borrowed_tokens) / 2)
            self._careful_replies = _CALM_ROUND_TRIPS * max(self._limit, 4)

    def _set(self, limit: float) -> None:
        self._limit = min(max(limit, 1), self._ceiling)
        self._places.total_tokens = int(self._limit)


class CallTimers:
    """The time-outs of the calls in flight.

    A server may queue calls where we cannot see it. So a call's time starts again whenever one that may have stood
    ahead of it is answered.
    """

    def __init__(self) -> None:
        self._running: dict[trio.CancelScope, tuple[float, float]] = {}

    @contextmanager
    def timing(self, timeout_s: float) -> Iterator[trio.CancelScope]:
        now = trio.current_time()
        with trio.CancelScope(deadline=now + timeout_s) as scope:
            self._running[scope] = now, timeout_s
            try:
                yield scope
            finally:
                del self._running[scope]

    def note_reply(self, sent_at: float, timeout_s: float) -> None:
        now = trio.current_time()
        if now - sent_at < timeout_s / 20:  # too short a wait to matter, and this spares the loop
            return
        earliest = sent_at - min(_SAME_BURST_S, timeout_s / 4)  # a burst may arrive in any order
        for scope, (started_at, allowed_s) in self._running.items():
            if started_at >= earliest and scope.deadline < now + allowed_s * 0.95:
                scope.deadline = now + allowed_s
