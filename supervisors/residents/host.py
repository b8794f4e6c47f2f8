"""The host of a resident that stands alone."""

from collections.abc import Callable, Mapping

import trio

from nullspace_actors.residency.limits import Limits
from nullspace_actors.residency.results import Blocked, Result, Stopped
from nullspace_actors.residency.state import Residency
from nullspace_actors.residents.actor import ResidentActor
from nullspace_actors.residents.controller import Controller
from nullspace_actors.residents.guard import Receiver
from nullspace_actors.residents.runtime import Budget, Runtime
from nullspace_actors.residents.state import ResidentState


class Host:
    """Keeps one resident going: it runs it again after `Yielded`, sleeps through `Waiting`, and revives nothing.

    Callbacks run in `nursery`. Cancelling the host is a shutdown and not a stop: the next host carries on.
    """

    def __init__(
        self,
        state: ResidentState,
        runtime: Runtime,
        *,
        owner: str,
        nursery: trio.Nursery,
        limits: Limits | None = None,
        receivers: Mapping[str, Receiver] | None = None,
        budget: Budget | None = None,
        on_result: Callable[[Result], object] = lambda result: None,
    ) -> None:
        controller = Controller(state, runtime, nursery=nursery, limits=limits, receivers=receivers, budget=budget)
        self._state = state
        self._owner = owner
        self._nursery = nursery
        self._actor = ResidentActor(controller, owner, on_result=on_result)

    async def run(self) -> Stopped | Blocked:
        """Keep the resident until it is stopped or blocked, which it may be already."""
        residency = await self._live(lambda r: r.status in ("stopped", "blocked") or r.owner != self._owner)
        uncertain = residency.lease_is_held(self._state.clock.now_ms()) or residency.unfinished is not None
        if residency.status == "blocked":
            return Blocked(residency.reason, residency.detail, uncertain)
        return Stopped(residency.reason or "rebound", residency.detail, uncertain)

    async def serve(self) -> None:
        """Keep the resident until cancelled. While it is stopped or blocked, wait for the operator to start it."""
        await self._live(lambda residency: False)

    async def _live(self, until: Callable[[Residency], bool]) -> Residency:
        await self._state.enrol(self._owner)
        self._state.listeners.append(self._actor.notice)
        watching = trio.CancelScope()
        self._nursery.start_soon(self._watch_other_processes, watching)
        try:
            return await self._actor.live(until)
        finally:
            watching.cancel()
            self._state.listeners.remove(self._actor.notice)

    async def _watch_other_processes(self, scope: trio.CancelScope) -> None:
        seen = None
        with scope:
            while self._state.poll_seconds is not None:
                await trio.sleep(self._state.poll_seconds)
                if (residency := await self._state.load()) != seen:
                    self._actor.notice(seen := residency)
