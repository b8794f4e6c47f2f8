"""The controller: one run of a resident, from taking the lease to a typed result."""

from collections.abc import Mapping

import trio

from nullspace_actors.clocks import Rank
from nullspace_actors.errors import BadInput
from nullspace_actors.failures import reraise_if_interruption
from nullspace_actors.residency import leases
from nullspace_actors.residency.limits import Limits, to_ms
from nullspace_actors.residency.results import Blocked, Interrupted, Refused, ResidencyStopped, Result, Stopped
from nullspace_actors.residency.state import Residency
from nullspace_actors.residency.values import describe
from nullspace_actors.residents.board_view import BoardView
from nullspace_actors.residents.guard import Receiver
from nullspace_actors.residents.loop import NurseryCancelled, RunLoop, RunSetup
from nullspace_actors.residents.runtime import Budget, Runtime, Unmetered
from nullspace_actors.residents.state import ResidentState

GRACE_MS = 1000
"""How long a cancelled callback has to end before the result is uncertain."""
CLEAN_UP_SECONDS = 5
"""How long the last writes may hold up trio's `Cancelled`. If they fail, the lease simply expires."""


def require_runtime(runtime: object) -> None:
    for method in ("decide", "execute_step"):
        if not callable(getattr(runtime, method, None)):
            raise BadInput(f"a runtime needs an async method `{method}`, and {type(runtime).__name__} has none")


class Controller:
    """Runs one resident. Callbacks run in the host's `nursery`, so that one may outlive the run that started it.

    `rank` orders this resident among the actors of a virtual clock. `resumable` is for runtimes that may safely be
    called again: a shutdown then leaves the run open, and `resume` goes on from the same callback.
    """

    def __init__(
        self,
        state: ResidentState,
        runtime: Runtime,
        *,
        nursery: trio.Nursery,
        limits: Limits | None = None,
        receivers: Mapping[str, Receiver] | None = None,
        budget: Budget | None = None,
        board: BoardView | None = None,
        rank: Rank = (),
        resumable: bool = False,
    ) -> None:
        require_runtime(runtime)
        self.state = state
        self.rank = (*rank, 1)
        self._resumable = resumable
        self._given_up: list[RunLoop] = []
        self._setup = RunSetup(
            state,
            runtime,
            nursery,
            limits or Limits(),
            receivers or {},
            budget or Unmetered(),
            board,
            (*rank, 0),
            self.rank,
        )

    @property
    def awaits_late_outcome(self) -> bool:
        """Whether a callback that outlived its run has yet to end, and so to be audited."""
        return any(loop.has_running_callback for loop in self._given_up)

    async def run(self, *, owner: str, generation: int, abort: trio.CancelScope | None = None) -> Result:
        """Run until the resident yields, waits, is stopped or is blocked.

        `abort` is a fresh scope, which this call enters; cancelling it is the operator's stop. Cancellation from any
        other scope is a shutdown: the resident stays started, and `Cancelled` is raised as usual.
        """
        await trio.lowlevel.checkpoint_if_cancelled()
        loop = RunLoop(self._setup)
        return await self._run_to_result(loop, abort or trio.CancelScope(), (owner, generation))

    async def resume(self, residency: Residency, abort: trio.CancelScope) -> Result | None:
        """Restart the callbacks that were under way when the process ended, and finish the open run if there is one."""
        loop = RunLoop(self._setup)
        await loop.reenter(residency)
        if residency.run is None:
            return None
        if residency.run.stopped_ms is not None:
            abort.cancel()
        return await self._run_to_result(loop, abort, None)

    async def _run_to_result(self, loop: RunLoop, abort: trio.CancelScope, claim: tuple[str, int] | None) -> Result:
        result: Result = leases.ABORTED
        try:
            with abort:
                result = await self._work(loop, claim)
            if loop.lease is None:
                return result
            await trio.lowlevel.checkpoint_if_cancelled()
        except (trio.Cancelled, KeyboardInterrupt, NurseryCancelled):
            await self._shut_down(loop, abort.cancel_called)
            raise
        with trio.CancelScope(shield=True):
            if abort.cancel_called:
                result = await self._stop(loop, result.uncertain)
            still_running = loop.abandon_callback()
            self._given_up = [each for each in (*self._given_up, loop) if each.has_running_callback]
            result = await self.state.end(loop.lease, result, keeps_callback=still_running and self._resumable)
        return result  # noqa: RET504 (a type checker cannot see that the shield swallows nothing)

    async def _work(self, loop: RunLoop, claim: tuple[str, int] | None) -> Result:
        try:
            if claim is not None:
                with trio.CancelScope(shield=True):
                    loop.lease = await self.state.begin(*claim, to_ms(self._setup.limits.lease))
            return await loop.run()
        except Refused as refusal:
            return refusal.result
        except BaseException as error:
            reraise_if_interruption(error)
            if loop.lease is None or isinstance(error, NurseryCancelled):
                raise
            return Blocked("error", describe(error))

    async def _stop(self, loop: RunLoop, uncertain: bool) -> Stopped:
        """Fence first and wait second, so that nothing is written while the callback winds down."""
        assert loop.lease is not None
        loop.cancel()
        residency = await self.state.abort(loop.lease)
        run = residency.run
        stopped_ms = run.stopped_ms if run and self._resumable else None
        since_ms = self.state.clock.now_ms() if stopped_ms is None else stopped_ms
        result = leases.ABORTED if residency.reason == leases.ABORTED.reason else ResidencyStopped().result
        return Stopped(result.reason, result.detail, uncertain or not await loop.callback_ends_by(since_ms + GRACE_MS))

    async def _shut_down(self, loop: RunLoop, aborted: bool) -> None:
        if loop.lease is None or self._resumable:
            return
        loop.cancel()
        with trio.move_on_after(GRACE_MS / 1000 + CLEAN_UP_SECONDS, shield=True):
            if aborted:
                await self.state.end(loop.lease, await self._stop(loop, uncertain=False))
            else:
                ended = await loop.callback_ends_by(self.state.clock.now_ms() + GRACE_MS)
                result = Interrupted("shutdown", uncertain=loop.timed_out or not ended)
                await self.state.apply(leases.end, loop.lease, result)
        loop.abandon_callback()
