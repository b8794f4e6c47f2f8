"""One resident of a running session: its state, its runtime and its actor, put together."""

import logging
from collections.abc import Callable

import trio

from nullspace_actors.clocks import Rank
from nullspace_actors.errors import CannotContinue
from nullspace_actors.failures import reraise_if_interruption
from nullspace_actors.residency import leases
from nullspace_actors.residency.limits import Limits
from nullspace_actors.residency.results import Interrupted, ResidencyStopped, Result
from nullspace_actors.residents.actor import ResidentActor
from nullspace_actors.residents.board_view import BoardView
from nullspace_actors.residents.controller import Controller
from nullspace_actors.residents.guard import BOARD
from nullspace_actors.residents.runtime import CallingRuntime, Runtime
from nullspace_actors.scenario.residents import ResidentSpec
from nullspace_actors.sessions.board import SessionBoard
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.sessions.resident_budget import ResidentBudget
from nullspace_actors.sessions.resident_state import LoggedState
from nullspace_actors.state.residents import OWNER
from nullspace_actors.tasks import close_when_cancelled

log = logging.getLogger("nullspace")


class SessionResident:
    def __init__(
        self,
        session: LiveSession,
        spec: ResidentSpec,
        runtime: Runtime | CallingRuntime,
        nursery: trio.Nursery,
        rank: Rank,
        *,
        on_result: Callable[[Result], object],
        on_held_back: Callable[[str], object],
    ) -> None:
        """After `on_held_back`, the resident is due but cannot begin, and waits for a call to `notice`."""
        self._name, self._on_held_back = spec.name, on_held_back
        self._session, self._runtime = session, runtime
        self._state = LoggedState(session, spec.name)
        self._meter = ResidentBudget(session, spec.name, runtime)
        self._scripted = spec.is_scripted
        self._resumable = session.clock.virtual and (spec.is_scripted or spec.model is not None)
        limits = spec.limits
        self._controller = Controller(
            self._state,
            self._meter,
            nursery=nursery,
            limits=Limits(
                max_steps=limits.max_steps,
                max_decisions=limits.max_decisions,
                max_run=limits.max_run_ms / 1000,
                max_step=limits.max_step_ms / 1000,
                lease=limits.lease_ms / 1000,
            ),
            receivers={**getattr(runtime, "receivers", {}), BOARD: SessionBoard(session, spec.name)},
            budget=self._meter,
            board=BoardView(session.state, spec.name, session.read_artifact),
            rank=rank,
            resumable=self._resumable,
        )
        self._actor = ResidentActor(self._controller, OWNER, may_begin=self._may_begin, on_result=on_result)

    def start(self, nursery: trio.Nursery) -> None:
        self._recover()
        self._session.clock.start_soon(nursery, self._live, self._controller.rank)
        if hasattr(self._runtime, "aclose"):
            nursery.start_soon(close_when_cancelled, self._close_runtime)

    @property
    def awaits_late_outcome(self) -> bool:
        return self._controller.awaits_late_outcome

    def notice(self) -> None:
        residency = self._state.member.residency
        if residency.run and residency.run.stopped_ms is not None:
            self._meter.release()
        self._actor.notice(residency)

    async def _close_runtime(self) -> None:
        try:
            await self._runtime.aclose()  # type: ignore[union-attr]
        except CannotContinue:
            raise
        except BaseException as error:
            reraise_if_interruption(error)
            log.warning("the runtime of %s failed to close", self._name, exc_info=error)

    def _recover(self) -> None:
        """Deals with a run that the last process left open. The session's lease shows that it can write no more."""
        run = self._state.member.residency.run
        if run is None:
            return
        doing = run.callback.kind if run.callback else None
        # To decide anew, a runtime that calls models would have to pay again for the replies that it had.
        has_stored_replies = self._state.member.calls_models and run.stopped_ms is None
        goes_on = (self._resumable or has_stored_replies) and (
            self._scripted or not self._session.ends_open_run(self._name)
        )
        if self._session.clock.virtual and (goes_on or doing is None):
            if doing == "decide" and run.stopped_ms is None:
                self._meter.hold_again()
            return
        uncertain = doing == "step" and not self._scripted  # a script has no effects but on the board
        result: Result | Interrupted = Interrupted("process_died", "", uncertain)
        if run.stopped_ms is not None:
            result = ResidencyStopped(uncertain=uncertain).result
        self._state.change(lambda residency, now_ms: leases.end(residency, now_ms, run.lease, result))

    async def _live(self) -> None:
        await self._meter.count_restored_hold()
        await self._actor.resume(self._state.member.residency)
        await self._actor.live()

    def _may_begin(self) -> bool:
        if pause := self._meter.reason_to_pause():
            self._on_held_back(self._name)
        return pause is None
