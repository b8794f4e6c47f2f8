"""Runs a user's function that is nearly always quick, but might hang."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

import outcome
import trio

Result = TypeVar("Result")
_AT_ONCE_S = 0.02


class ThreadedCall(Generic[Result]):
    """A call on a thread, which is abandoned if nobody waits for it to the end.

    The event loop first blocks for it briefly. That costs a fraction of `trio.to_thread.run_sync`, and other
    sessions run meanwhile only if the call is slow.
    """

    def __init__(self, function: Callable[[], Result]) -> None:
        self._token = trio.lowlevel.current_trio_token()
        self._outcome: outcome.Outcome[Result] | None = None
        self._ended: trio.Event | None = None
        self._running = threading.Lock()
        self._running.acquire()
        trio.lowlevel.start_thread_soon(function, self._deliver)

    def ends_at_once(self) -> bool:
        return self._running.acquire(timeout=_AT_ONCE_S)

    async def wait(self) -> None:
        self._ended = trio.Event()
        if self._outcome is None:
            await self._ended.wait()

    def result(self) -> Result:
        """What the function returned. It raises what the function raised."""
        assert self._outcome is not None
        return self._outcome.unwrap()

    def _deliver(self, result: outcome.Outcome[Result]) -> None:
        self._outcome = result
        if self._ended is not None:
            with suppress(trio.RunFinishedError):
                self._token.run_sync_soon(self._ended.set)
        self._running.release()
