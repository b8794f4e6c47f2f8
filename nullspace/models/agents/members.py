"""Gives users' own minds and runtimes their access to models, and deals with the calls that went unanswered.

An agent may catch a failed call and go on. That is its own affair, except in virtual time when the cause lies outside
the session: the history must not depend on that, so the session halts whatever the agent does.
"""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any, TypeVar

import attrs
import trio

from nullspace.models.agents.access import AgentAccess
from nullspace.models.agents.planning import PLACES, AgentPlanner
from nullspace_actors.bridge import current_trio_loop
from nullspace_actors.history.base import Event
from nullspace_actors.history.residents import DecisionCharged, FirstOwnCall
from nullspace_actors.minds.observation import Observation
from nullspace_actors.minds.protocol import Answer, FailedOutside, NoAnswer, Think, TurnFailed
from nullspace_actors.residency.decisions import Decision, Done
from nullspace_actors.residency.values import Json
from nullspace_actors.residents.runtime import Context, Runtime
from nullspace_actors.sessions.inner_calls import InnerCalls
from nullspace_actors.sessions.live import LiveSession, SessionExtension
from nullspace_actors.sessions.resident_budget import refuse_run
from nullspace_actors.state.residents import residents_of
from nullspace_actors.state.session import COMPUTE

Result = TypeVar("Result")


class _Agent:
    __slots__ = ("_loop", "_make_planner", "_planner", "_session")

    def __init__(self, session: LiveSession, make_planner: Callable[[], AgentPlanner]) -> None:
        self._session, self._make_planner, self._loop = session, make_planner, current_trio_loop()
        self._planner: AgentPlanner | None = None

    def _access(self, number: int, open_calls: Callable[[], InnerCalls], first_place: int = 0) -> AgentAccess:
        return AgentAccess(self._loop, self._own_planner, number, open_calls, first_place)

    def _own_planner(self) -> AgentPlanner:
        self._planner = self._planner or self._make_planner()
        return self._planner


class AgentMind(_Agent):
    __slots__ = ("think",)

    def __init__(self, think: Think, session: LiveSession, make_planner: Callable[[], AgentPlanner]) -> None:
        super().__init__(session, make_planner)
        self.think = think

    async def take_turn(self, observation: Observation) -> Answer:
        session, turn = self._session, self._session.turn
        assert turn is not None
        access = self._access(session.state.turns + 1, partial(session.inner_calls_of, turn))
        observation._give_access(access)
        try:
            with access:
                return await self.think(observation)
        except NoAnswer as failure:
            # One that has cost nothing yet is withdrawn, as if the gate had refused it.
            has_spent = turn.inner_calls is not None and turn.inner_calls.charge > 0
            if (has_spent or turn.logged) and not session.must_halt_for(failure.refusal):
                kind = FailedOutside if failure.refusal.outside else TurnFailed
                raise kind(f"{failure.refusal.reason}: {failure}") from None
            raise

    async def answer(self, seen: Any, number: int, time_out: trio.CancelScope) -> Answer:
        """One try at a question, for which the operator pays. A judge sees a transcript, and so has no access."""
        session = self._session
        access = self._access(number, lambda: InnerCalls(session.gate, "", None, session.flush_jobs, time_out))
        if isinstance(seen, Observation):
            seen._give_access(access)
        with access:
            return await self.think(seen)


class AgentRuntime(_Agent):
    def __init__(
        self, runtime: Runtime, session: LiveSession, name: str, make_planner: Callable[[], AgentPlanner]
    ) -> None:
        super().__init__(session, make_planner)
        self._runtime, self._name = runtime, name

    def __getattr__(self, name: str) -> Any:
        return getattr(self._runtime, name)  # `receivers` and `aclose`, if it has them

    async def decide(self, context: Context, /) -> Decision | Mapping[str, Json]:
        return await self._call_back(self._runtime.decide, 0, context)

    async def execute_step(self, context: Context, step: Json, /) -> Done | Mapping[str, Json]:
        return await self._call_back(self._runtime.execute_step, PLACES, context, step)

    async def _call_back(
        self, method: Callable[..., Awaitable[Result]], first_place: int, context: Context, *rest: Json
    ) -> Result:
        spending = _ResidentSpending(self._session, self._name, context)
        access = self._access(context.decision, spending.open, first_place)
        try:
            with access:
                return await method(attrs.evolve(context, access=access), *rest)
        except NoAnswer as failure:
            refuse_run(self._session, failure.refusal)
        finally:
            spending.charge()


class _ResidentSpending(SessionExtension):
    """The calls of one callback. From the first on it follows the session, so that a stop cancels them at once."""

    def __init__(self, session: LiveSession, name: str, context: Context) -> None:
        self._session, self._name, self._context = session, name, context
        self._calls: InnerCalls | None = None

    def open(self) -> InnerCalls:
        session = self._session
        if session.clock.virtual and not residents_of(session.state)[self._name].calls_models:
            session.record(FirstOwnCall(session.clock.now_ms(), self._name))
            session.journal.release(session.state)  # in a replay too, where no call leaves to do that
        self._calls = InnerCalls(session.gate, self._name, COMPUTE, self._context.guard.check)
        session.extensions.append(self)
        return self._calls

    def on_event(self, event: Event) -> None:
        run = residents_of(self._session.state)[self._name].residency.run
        if self._calls and (run is None or run.stopped_ms is not None):
            self._calls.cancel()

    def charge(self) -> None:
        session, calls = self._session, self._calls
        if calls is None:
            return
        session.extensions.remove(self)
        calls.settle()
        amounts = calls.charge, calls.input_tokens, calls.output_tokens, calls.top_up(calls.charge)
        if any(amounts) and not session.state.ended:
            session.record(DecisionCharged(session.clock.now_ms(), self._name, *amounts, inner=True))
