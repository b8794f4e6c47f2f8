"""The resident actor. Its mailbox is the residency itself, which is durable, and a wake says when to look."""

from collections.abc import Callable

import trio

from nullspace_actors.residency.results import Result
from nullspace_actors.residency.state import Residency
from nullspace_actors.residents.controller import Controller


class ResidentActor:
    """Runs a resident whenever `Residency.due_ms` says so.

    `may_begin` is asked when a run is due. After a no, nothing happens until somebody calls `notice`.
    """

    def __init__(
        self,
        controller: Controller,
        owner: str,
        *,
        may_begin: Callable[[], bool] = lambda: True,
        on_result: Callable[[Result], object] = lambda result: None,
    ) -> None:
        self._controller = controller
        self._state = controller.state
        self._owner = owner
        self._may_begin = may_begin
        self._on_result = on_result
        self._wake_signal = self._state.clock.wake_signal()
        self._has_news = False
        self._generation = 0
        self._abort = trio.CancelScope()

    def notice(self, residency: Residency) -> None:
        """Tell the actor that its residency may have changed. A stop cancels the run that is under way."""
        if residency.generation > self._generation:
            self._abort.cancel()
        self._has_news = True
        self._wake_signal.wake()

    async def resume(self, residency: Residency) -> None:
        self._generation, self._abort = residency.generation, trio.CancelScope()
        if result := await self._controller.resume(residency, self._abort):
            self._on_result(result)

    async def live(self, until: Callable[[Residency], bool] = lambda residency: False) -> Residency:
        while True:
            self._has_news = False
            self._abort = trio.CancelScope()
            residency = await self._state.load()
            if until(residency):
                return residency
            self._generation = residency.generation
            due_ms = residency.due_ms() if residency.owner == self._owner else None
            is_due = due_ms is not None and due_ms <= self._state.clock.now_ms()
            if self._abort.cancel_called:
                continue  # news came during the load, which may have missed it
            if is_due and self._may_begin():
                result = await self._controller.run(owner=self._owner, generation=self._generation, abort=self._abort)
                self._on_result(result)
            elif not self._has_news:
                await self._wake_signal.wait(None if is_due else due_ms, self._controller.rank)
