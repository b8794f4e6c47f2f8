"""One callback, in a task of its own. Whoever waits for it can therefore give up on time, whatever it does."""

import reprlib
from collections.abc import Awaitable, Callable
from contextlib import suppress

import trio

from nullspace_actors.clocks import Rank
from nullspace_actors.errors import CannotContinue
from nullspace_actors.failures import reraise_if_interruption
from nullspace_actors.residency.state import Callback
from nullspace_actors.residency.values import describe, printable
from nullspace_actors.residents.state import ResidentState


class CallbackTask:
    def __init__(self, state: ResidentState, callback: Callback, work: Callable[[], Awaitable[object]]) -> None:
        self.callback = callback
        self.ended_ms: int | None = None
        self.returned = False
        self.answer: object = None
        self.error: BaseException | None = None
        self._state = state
        self._work = work
        self._scope = trio.CancelScope()
        self._wake_signal = state.clock.wake_signal()
        self._abandoned = False

    async def run(self) -> None:
        try:
            with self._scope:
                self.answer = await self._work()
                self.returned = True
        except BaseException as error:
            reraise_if_interruption(error)
            self.error = error
        finally:
            self.ended_ms = self._state.clock.now_ms()
            self._wake_signal.wake()
        if self._abandoned:
            await self._audit()

    async def ends_by(self, deadline_ms: int, rank: Rank) -> bool:
        if self.ended_ms is None:
            await self._wake_signal.wait(deadline_ms, rank)
        return self.ended_ms is not None

    def cancel(self) -> None:
        self._scope.cancel()

    def abandon(self) -> None:
        """Nobody will read the outcome, so it goes to the audit record."""
        self._abandoned = True
        self._scope.cancel()

    async def _audit(self) -> None:
        if self.error is not None:
            what, detail = "late_error", describe(self.error)
        elif self.returned:
            what, detail = "late_result", printable(_BRIEF.repr(self.answer))
        else:
            what, detail = "cancelled", ""
        # If the store is closed or full, the host hears of that at its own next write.
        with suppress(CannotContinue), trio.CancelScope(shield=True):
            await self._state.audit(self.callback.lease, what, detail)


_BRIEF = reprlib.Repr()
_BRIEF.maxother = _BRIEF.maxstring = 500
