"""What an environment does with no move: it ends phases and fires timers, always between two cycles."""

import logging
from collections.abc import Callable

import trio

from nullspace_actors.failures import reraise_if_interruption
from nullspace_actors.history.environment import EnvironmentChanged, EnvironmentStepped
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.sessions.replies import describe_failure
from nullspace_actors.threads import ThreadedCall

log = logging.getLogger("nullspace")

Step = Callable[[], EnvironmentChanged]


def phase_needs_ending(session: LiveSession) -> bool:
    environment = session.scenario.environment
    return environment is not None and environment.in_session.phase_needs_ending(session.state)


def due_step(session: LiveSession, now_ms: int) -> Step | None:
    environment = session.scenario.environment
    return environment.in_session.due_step(session.state, now_ms) if environment else None


async def take_step(session: LiveSession, step: Step, *, in_thread: bool) -> GateRefusal | None:
    """Runs the step and records it. There is no turn to fail, so an error gives the cause to halt for."""
    assert session.scenario.environment
    try:
        if in_thread and not session.scenario.environment.in_session.is_shipped:
            change = await _within_time_out(step, session.scenario.session.turn_timeout_ms / 1000)
        else:
            change = step()
    except BaseException as error:
        reraise_if_interruption(error)
        log.warning("the environment of %s failed", session.state.name, exc_info=error)
        return GateRefusal("environment_failed", f"the environment failed: {describe_failure(error)}", outside=True)
    if session.state.switch == "ACTIVE":  # or else the operator came in between, and the step is taken again later
        session.record(EnvironmentStepped(session.clock.now_ms(), (change,)))
    return None


async def _within_time_out(step: Step, limit_s: float) -> EnvironmentChanged:
    running = ThreadedCall(step)
    if not running.ends_at_once():
        with trio.move_on_after(limit_s) as waiting:
            await running.wait()
        if waiting.cancelled_caught:
            raise TimeoutError(f"no answer within {limit_s:g}s")
    return running.result()
