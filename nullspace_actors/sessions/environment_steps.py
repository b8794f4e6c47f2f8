"""What an environment does with no move: it hears its narrator, ends phases and fires timers, between two cycles."""

import functools
import logging
from collections.abc import Callable

import trio

from nullspace_actors.environments.in_session import narrator_request
from nullspace_actors.failures import reraise_if_interruption
from nullspace_actors.history.environment import EnvironmentChanged, EnvironmentStepped
from nullspace_actors.history.outcomes import Refusal
from nullspace_actors.history.turns import REJECTIONS_TO_HALT
from nullspace_actors.models.prompts.narrator import narrator_prompt, read_narration
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.sessions.live import TURN_RANK, LiveSession
from nullspace_actors.sessions.narrator import Narrator
from nullspace_actors.sessions.replies import describe_failure
from nullspace_actors.sessions.services import Services
from nullspace_actors.state.reasons import NO_VALID_REPLY
from nullspace_actors.threads import start_on_thread

log = logging.getLogger("nullspace")

Step = Callable[[], EnvironmentChanged]
_ASK_AGAIN_MS = 60_000


class EnvironmentSteps:
    """Takes the steps of a session that has an environment."""

    def __init__(self, session: LiveSession, services: Services) -> None:
        assert session.scenario.environment
        self._session, self._environment = session, session.scenario.environment.in_session
        self._in_thread = services.threads and not self._environment.is_shipped
        self._narrator = Narrator(session, services.narrator_for(session)) if session.scenario.narrator else None

    def is_unfinished(self) -> bool:
        """Whether a step follows from the last cycle, and so comes before the session's end."""
        session = self._session
        if narrator_request(session.state):
            return session.clock.now_ms() < session.deadline_ms
        return self._environment.phase_needs_ending(session.state)

    def is_due(self) -> bool:
        return self._environment.due_step(self._session.state, self._session.clock.now_ms()) is not None

    async def take(self) -> GateRefusal | None:
        """Takes the step that is due. There is no turn to fail, so this gives the cause to halt for, if any."""
        session = self._session
        if self._narrator and narrator_request(session.state):
            return await self._hear(self._narrator)
        step = self._environment.due_step(session.state, session.clock.now_ms())
        assert step is not None
        return await self._run(step)

    async def _hear(self, narrator: Narrator) -> GateRefusal | None:
        session, state = self._session, self._session.state
        request, reply_type = narrator_request(state), self._environment.referee.environment.narration
        assert request and reply_type
        answer = await narrator.ask(request["number"], narrator_prompt(request, reply_type))
        if isinstance(answer, GateRefusal):
            if session.clock.virtual:
                return answer
            log.warning("the narrator of %s is kept waiting: %s", state.name, answer.detail)
            await session.changed.wait(min(session.clock.now_ms() + _ASK_AGAIN_MS, session.deadline_ms), TURN_RANK)
        elif answer:
            narration = read_narration(answer, request, reply_type)
            reason = narration.reason if isinstance(narration, Refusal) else None
            step = functools.partial(self._environment.narrated, state, narration, reason, session.clock.now_ms())
            try:
                return await self._run(step, narrator) or self._only_rejections(reason)
            finally:
                narrator.release()
        return None

    def _only_rejections(self, reason: str | None) -> GateRefusal | None:
        """The cause to halt for, each time that the narrator has given so many more rejected replies in a row."""
        session = self._session
        rejected = session.state.environment.get("narrations_rejected", 0)
        if not (reason and rejected and session.clock.virtual) or rejected % REJECTIONS_TO_HALT:
            return None
        detail = f"the narrator's last {REJECTIONS_TO_HALT} replies were all rejected; the last: {reason}"
        return GateRefusal(NO_VALID_REPLY, detail)

    async def _run(self, step: Step, narrator: Narrator | None = None) -> GateRefusal | None:
        session = self._session
        try:
            limit_s = session.scenario.session.turn_timeout_ms / 1000
            change = await _within_time_out(step, limit_s) if self._in_thread else step()
        except BaseException as error:
            reraise_if_interruption(error)
            log.warning("the environment of %s failed", session.state.name, exc_info=error)
            return GateRefusal("environment_failed", f"the environment failed: {describe_failure(error)}", outside=True)
        if session.state.switch == "ACTIVE":  # or else the operator came in between, and the step is taken again later
            charge, top_up = narrator.settle() if narrator else (0, 0)
            session.record(EnvironmentStepped(session.clock.now_ms(), (change,), charge, top_up))
        return None


async def _within_time_out(step: Step, limit_s: float) -> EnvironmentChanged:
    running = start_on_thread(step)
    if not running.ends_at_once():
        with trio.move_on_after(limit_s) as waiting:
            await running.wait()
        if waiting.cancelled_caught:
            raise TimeoutError(f"no answer within {limit_s:g}s")
    return running.result()
