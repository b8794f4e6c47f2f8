"""A discrete-event clock for one session.

The session's actors share one baton, the right to run. An actor keeps it through any real I/O, which therefore
takes no virtual time, and gives it up only by waiting on the clock or by ending. It then goes to the earliest waiter,
by time and then by rank. Wakes and cancellations queue up in the same way, so trio's task order never shows.

The task that makes the clock starts with the baton. It may lend it to a task whose answer it awaits, as a
session supervisor does with a turn token.
"""

import functools
import heapq
import itertools
from collections.abc import Awaitable, Callable

import attrs
import trio
from trio.lowlevel import Abort, RaiseCancelT, Task

from nullspace_actors.clocks.protocol import END_OF_TIME, Rank, WakeSignal


@attrs.define(eq=False)
class _Waiter:
    resume: Callable[[], object]
    rank: Rank
    ticket: int = -1  # names its one live entry in the heap; older entries are skipped
    signalled: bool = False
    woken: bool = False
    raise_cancel: RaiseCancelT | None = None


class VirtualClock:
    virtual = True

    def __init__(self, now_ms: int = 0, on_handover: Callable[[], object] = lambda: None) -> None:
        """`on_handover` is called whenever an actor offers the baton: the session is then between two steps."""
        self._now_ms = now_ms
        self.on_handover = on_handover
        self._heap: list[tuple[int, Rank, int, _Waiter]] = []
        self._tickets = itertools.count()
        self._baton_is_free = False

    def now_ms(self) -> int:
        return self._now_ms

    async def sleep_until(self, t_ms: int, rank: Rank) -> None:
        await _VirtualSignal(self).wait(t_ms, rank)

    def reach_at_once(self, t_ms: int, rank: Rank) -> bool:
        self.on_handover()
        if self._heap and not self._is_next(t_ms, rank):
            return False
        self._advance(t_ms)
        return True

    def wake_signal(self) -> WakeSignal:
        return _VirtualSignal(self)

    def start_soon(self, nursery: trio.Nursery, actor: Callable[[], Awaitable[object]], rank: Rank) -> None:
        async def run_with_baton() -> None:
            if not waiter.woken:
                waiter.resume = functools.partial(trio.lowlevel.reschedule, trio.lowlevel.current_task())
                await trio.lowlevel.wait_task_rescheduled(lambda _raise_cancel: Abort.FAILED)
            try:
                await actor()
            finally:
                self._wake_next()  # no step is over yet: whoever waited for this task has still to use its result

        waiter = _Waiter(lambda: None, rank)  # the baton may come before the task has begun
        nursery.start_soon(run_with_baton)
        self._queue(waiter, self._now_ms)

    def hand_over(self) -> None:
        """Give up the baton. The clock's maker calls this once, before it waits for the other actors to end."""
        self.on_handover()
        self._wake_next()

    def _has_waiters(self) -> bool:
        heap = self._heap
        while heap and heap[0][2] != heap[0][3].ticket:
            heapq.heappop(heap)
        return bool(heap)

    def _is_next(self, t_ms: int, rank: Rank) -> bool:
        return not self._has_waiters() or (max(t_ms, self._now_ms), rank) < self._heap[0][:2]

    def _wake_next(self) -> None:
        self._baton_is_free = not self._has_waiters()
        if not self._baton_is_free:
            t_ms, _, _, waiter = heapq.heappop(self._heap)
            self._advance(t_ms)
            waiter.woken = True
            waiter.resume()

    def _advance(self, t_ms: int) -> None:
        if self._now_ms < t_ms < END_OF_TIME:
            self._now_ms = t_ms

    def _queue(self, waiter: _Waiter, t_ms: int) -> None:
        if waiter.woken:
            return
        waiter.ticket = next(self._tickets)
        heapq.heappush(self._heap, (max(t_ms, self._now_ms), waiter.rank, waiter.ticket, waiter))
        if self._baton_is_free:
            self._wake_next()


class _VirtualSignal:
    __slots__ = ("_clock", "_waiter")

    def __init__(self, clock: VirtualClock) -> None:
        self._clock = clock
        self._waiter: _Waiter | None = None

    def wake(self) -> None:
        waiter = self._waiter
        if waiter is not None and not waiter.signalled:
            waiter.signalled = True
            self._clock._queue(waiter, 0)

    async def wait(self, until_ms: int | None, rank: Rank) -> bool:
        """An actor that is next in line anyway keeps the baton, with no task switch."""
        await trio.lowlevel.checkpoint_if_cancelled()
        if until_ms is None:
            self._clock.on_handover()
        elif self._clock.reach_at_once(until_ms, rank):
            return False
        return await self._park(until_ms, rank, trio.lowlevel.current_task())

    async def _park(self, until_ms: int | None, rank: Rank, task: Task) -> bool:
        clock = self._clock
        waiter = self._waiter = _Waiter(lambda: trio.lowlevel.reschedule(task), rank)

        def cancel_in_turn(raise_cancel: RaiseCancelT) -> Abort:
            waiter.raise_cancel = raise_cancel
            clock._queue(waiter, 0)
            return Abort.FAILED

        if until_ms is not None:
            clock._queue(waiter, until_ms)
        clock._wake_next()
        await trio.lowlevel.wait_task_rescheduled(cancel_in_turn)
        self._waiter = None
        if waiter.raise_cancel is not None:
            waiter.raise_cancel()
        return waiter.signalled
