"""The inside of a run: decide, act, save, and decide again, with no pause in between.

The loop keeps no count of its own. Each pass reads the run's progress from the residency, so a run that was cut
short on a virtual clock can be entered again at the callback where it stood.
"""

from collections.abc import Awaitable, Mapping

import attrs
import trio

from nullspace_actors.clocks import Rank
from nullspace_actors.errors import CannotContinue
from nullspace_actors.failures import first_leaf, loop_advice
from nullspace_actors.residency.decisions import check_decision, check_step_result
from nullspace_actors.residency.limits import Limits, to_ms
from nullspace_actors.residency.results import Blocked, Refused, Result, Waiting, Yielded
from nullspace_actors.residency.state import Callback, CallbackKind, Lease, Residency, ResidentRun
from nullspace_actors.residency.values import describe, from_text
from nullspace_actors.residents.board_view import BoardView
from nullspace_actors.residents.callbacks import CallbackTask
from nullspace_actors.residents.catching_up import CatchingUpClock
from nullspace_actors.residents.guard import Guard, Receiver
from nullspace_actors.residents.runtime import Budget, Context, Runtime
from nullspace_actors.residents.state import ResidentState


class NurseryCancelled(CannotContinue):
    """The host is shutting down, though the controller itself was not cancelled."""


@attrs.frozen
class RunSetup:
    state: ResidentState
    runtime: Runtime
    nursery: trio.Nursery
    limits: Limits
    receivers: Mapping[str, Receiver]
    budget: Budget
    board: BoardView | None
    callback_rank: Rank  # ahead of the controller's, so a callback that ends on its deadline is in time
    rank: Rank


def limit_reached(run: ResidentRun, limits: Limits, now_ms: int) -> Result | None:
    if run.steps >= limits.max_steps:
        return Yielded("max_steps")
    if now_ms - run.started_ms >= to_ms(limits.max_run):
        return Yielded("max_run") if run.steps else Blocked("max_run", f"{limits.max_run:g} s passed without a step")
    if run.decisions_since_step >= limits.max_decisions:
        return Blocked("max_decisions", f"{limits.max_decisions} decisions led to neither a step nor a wait")
    return None


class RunLoop:
    def __init__(self, setup: RunSetup) -> None:
        self.lease: Lease | None = None
        self.timed_out = False
        self._setup = setup
        self._state = setup.state
        self._clock = setup.state.clock
        self._call: CallbackTask | None = None

    async def reenter(self, residency: Residency) -> None:
        for callback in residency.abandoned:
            self._start(callback, self._context(residency, callback)).abandon()
        if residency.run is not None:
            self.lease = residency.run.lease
            if (current := residency.run.callback) is not None:
                clock = CatchingUpClock(self._clock, current.began_ms)
                self._call = self._start(current, attrs.evolve(self._context(residency, current), clock=clock))
        await self._clock.sleep_until(self._clock.now_ms(), self._setup.rank)  # those that are due now go first

    async def run(self) -> Result:
        lease = self.lease
        assert lease is not None
        result: Result | None = None
        while result is None:
            if self._call is None:
                result = await self._begin_next(lease)
            elif self._call.callback.kind == "decide":
                result = await self._finish_decision(lease, self._call)
            else:
                await self._finish_step(lease, self._call)
        return result

    @property
    def has_running_callback(self) -> bool:
        return self._call is not None and self._call.ended_ms is None

    def cancel(self) -> None:
        if self._call is not None:
            self._call.cancel()
        self._setup.budget.release()

    async def callback_ends_by(self, deadline_ms: int) -> bool:
        return self._call is None or await self._call.ends_by(deadline_ms, self._setup.rank)

    def abandon_callback(self) -> bool:
        """Give up on the callback, and say whether it is still running."""
        self.cancel()
        if self._call is None or self._call.ended_ms is not None:
            return False
        self._call.abandon()
        return True

    async def _begin_next(self, lease: Lease) -> Result | None:
        await trio.lowlevel.checkpoint_if_cancelled()
        residency = await self._state.load_agenda(lease)
        assert residency.run is not None
        if residency.unfinished is not None:
            await self._begin(lease, "reconcile", 0)
            return None
        now_ms = self._clock.now_ms()
        if result := limit_reached(residency.run, self._setup.limits, now_ms):
            return result
        seen = residency.last_message_id
        context = self._context(residency, Callback("decide", lease, residency.decisions + 1, now_ms, seen))
        await self._setup.budget.hold(context)
        await self._begin(lease, "decide", seen, context=context)
        return None

    async def _begin(
        self, lease: Lease, kind: CallbackKind, seen: int, step_json: str | None = None, context: Context | None = None
    ) -> None:
        residency = await self._state.renew(lease, to_ms(self._setup.limits.lease), kind, seen, step_json)
        assert residency.run is not None and residency.run.callback is not None
        callback = residency.run.callback
        await trio.lowlevel.checkpoint_if_cancelled()
        self._call = self._start(callback, context or self._context(residency, callback))

    async def _finish_decision(self, lease: Lease, call: CallbackTask) -> Waiting | None:
        answer = await self._answer(call)
        self._setup.budget.charge()
        decision = check_decision(answer, call.ended_ms or 0)
        if decision.step is not None:
            await self._begin(lease, "step", call.callback.read_through, decision.step)
        else:
            await self._state.save_agenda(lease, decision.agenda)
        return decision.waiting

    async def _finish_step(self, lease: Lease, call: CallbackTask) -> None:
        answer = await self._answer(call)
        if call.callback.kind == "step":
            done = check_step_result(answer)
            await self._state.save_agenda(lease, done.agenda, done.previous)

    async def _answer(self, call: CallbackTask) -> object:
        max_step = self._setup.limits.max_step
        deadline_ms = call.callback.began_ms + to_ms(max_step)
        await call.ends_by(deadline_ms, self._setup.rank)
        await trio.lowlevel.checkpoint_if_cancelled()
        what = {"decide": "decide", "step": "execute_step", "reconcile": "look_up"}[call.callback.kind]
        if call.ended_ms is None or call.ended_ms > deadline_ms:
            self.timed_out = True
            raise Refused(Blocked("max_step", f"{what} took more than {max_step:g} s", uncertain=True))
        self._call = None
        if call.returned:
            return call.answer
        if call.error is None:
            raise NurseryCancelled("the nursery that runs the resident's callbacks was cancelled")
        if isinstance(cause := first_leaf(call.error), Refused):
            raise cause
        raise Refused(Blocked("error", f"{what} raised {describe(cause)}{loop_advice(cause)}"))

    def _start(self, callback: Callback, context: Context) -> CallbackTask:
        runtime = self._setup.runtime

        def work() -> Awaitable[object]:
            if callback.kind == "step":
                return runtime.execute_step(context, from_text(callback.step_json))
            return runtime.decide(context) if callback.kind == "decide" else context.guard.reconcile()

        call = CallbackTask(self._state, callback, work)
        self._clock.start_soon(self._setup.nursery, call.run, self._rank_of(callback))
        return call

    def _rank_of(self, callback: Callback) -> Rank:
        return (*self._setup.callback_rank, callback.decision)

    def _context(self, residency: Residency, callback: Callback) -> Context:
        return Context(
            agenda=residency.agenda,
            previous=residency.previous,
            messages=tuple(message for message in residency.inbox if message.id <= callback.read_through),
            interrupted_step=from_text(residency.interrupted_step_json),
            publications=residency.unsaved,
            decision=callback.decision,
            interruptions=residency.interruptions,
            began=callback.began_ms / 1000,
            guard=Guard(self._state, callback.lease, self._setup.receivers, residency.steps),
            board=self._setup.board,
            clock=self._clock,
            rank=self._rank_of(callback),
        )
