"""Runs a function that is nearly always quick, but might hang or wait for the disk."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

import outcome
import trio

Result = TypeVar("Result")
StartOnThread = Callable[[Callable[[], Result], Callable[[outcome.Outcome[Result]], None]], None]
_AT_ONCE_S = 0.02


class ThreadedCall(Generic[Result]):
    """A call on a thread, which is abandoned if nobody waits for it to the end.

    The event loop first blocks for it briefly. That costs a fraction of `trio.to_thread.run_sync`, since the two
    threads do not compete for the interpreter lock. Other sessions run meanwhile only if the call is slow.
    """

    def __init__(self, function: Callable[[], Result]) -> None:
        self._function = function
        self._token = trio.lowlevel.current_trio_token()
        self._outcome: outcome.Outcome[Result] | None = None
        self._ended: trio.Event | None = None
        self._worth_blocking = threading.Lock()
        self._worth_blocking.acquire()

    def start(self, on_thread: StartOnThread[Result]) -> None:
        on_thread(self._function, self._deliver)

    def ends_at_once(self, within_s: float = _AT_ONCE_S) -> bool:
        """Blocks the event loop until the call has ended, for at most that long."""
        self._worth_blocking.acquire(timeout=within_s)
        return self._outcome is not None

    def unblock_loop(self) -> None:
        """Ends the event loop's wait. The call's own thread does so before a step that is known to be slow."""
        if self._worth_blocking.locked():
            self._worth_blocking.release()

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
        self.unblock_loop()


def start_on_thread(function: Callable[[], Result]) -> ThreadedCall[Result]:
    """Starts the function on one of trio's threads."""
    call = ThreadedCall(function)
    call.start(trio.lowlevel.start_thread_soon)
    return call
