"""The mind that follows a scenario's script."""

from collections.abc import Sequence

from nullspace_actors.minds.observation import Observation
from nullspace_actors.minds.protocol import Reply, Think, TurnFailed
from nullspace_actors.scenario.script import ScriptStep
from nullspace_actors.state.reasons import FailureReason

_WAIT = '{"action":"wait"}'


def scripted(script: Sequence[ScriptStep], repeat: bool) -> Think:
    """A mind that plays the script. Its place is the entity's count of turns, so it has no state to restore."""

    async def think(observation: Observation) -> Reply | str:
        place = observation.turn % len(script) if repeat and script else observation.turn
        if place >= len(script):
            return _WAIT
        step = script[place]
        if step.crashes:
            raise TurnFailed(f"{FailureReason.SCRIPTED_CRASH}: {step.text}", takes_ms=step.takes_ms)
        return Reply(step.text, takes_ms=step.takes_ms) if step.takes_ms else step.text

    return think
