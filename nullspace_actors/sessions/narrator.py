"""The calls of an environment's narrator. They are metered as a turn's are, and paid from the session's compute."""

import trio

from nullspace_actors.history.base import Event
from nullspace_actors.history.events import Switched
from nullspace_actors.minds.protocol import Call, NoAnswer, Reply, TurnFailed
from nullspace_actors.models.prompts.template import Prompt
from nullspace_actors.names import ENVIRONMENT
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.sessions.live import TURN_RANK, LiveSession, SessionExtension
from nullspace_actors.sessions.metered_call import MeteredCall
from nullspace_actors.sessions.services import CallPlanner
from nullspace_actors.state.session import COMPUTE


class Narrator(SessionExtension):
    def __init__(self, session: LiveSession, planner: CallPlanner) -> None:
        self._session, self._planner = session, planner
        self._metered: MeteredCall | None = None
        self._unused: Call | None = None  # gives again a reply that a pause kept from being recorded
        self._scope = trio.CancelScope()
        session.extensions.append(self)

    def on_event(self, event: Event) -> None:
        if isinstance(event, Switched) and (event.to, event.entity) == ("STOPPED", None):
            self._scope.cancel()

    async def ask(self, number: int, prompt: Prompt) -> Reply | GateRefusal | None:
        """A reply keeps its hold until `settle` or `release`. None means that things have changed: look again."""
        session = self._session
        await self._planner.load(number)
        if session.state.switch != "ACTIVE":
            return None
        if isinstance(call := self._unused or self._planner.plan(number, prompt), GateRefusal):
            return call
        metered = self._metered = MeteredCall(session.gate, ENVIRONMENT, COMPUTE, call)
        if (held := metered.try_hold()) is not True:
            return held or await session.gate.wait_for(metered.hold, metered.cap_hold, TURN_RANK)
        reply = None
        try:
            with trio.CancelScope() as self._scope:
                reply = await metered.send(session.durable)
                self._unused = _giving(reply, call)
        except NoAnswer as failure:
            return failure.refusal
        except TurnFailed as failure:
            return GateRefusal("provider_error", str(failure), outside=True)
        finally:
            if reply is None:
                self.release()
        return reply

    def settle(self) -> tuple[int, int]:
        """Frees the hold of a reply that is about to be recorded. Gives its charge, and the operator's part of that."""
        assert self._metered
        metered, self._unused = self._metered, None
        metered.settle(answered=True)
        return metered.charge, metered.top_up

    def release(self) -> None:
        if self._metered:
            self._metered.settle(answered=False)


def _giving(reply: Reply, call: Call) -> Call:
    async def send() -> Reply:
        return reply

    return Call(send, call.worst_case, outward=False)
