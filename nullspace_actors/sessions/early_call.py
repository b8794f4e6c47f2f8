"""A model call that is made ahead of its turn, because no earlier turn can change its prompt.

It changes nothing in the session. When the turn comes it is planned as usual, and finds its reply in the record.
"""

from collections.abc import Awaitable, Callable
from contextlib import suppress

import trio
from attrs import evolve

from nullspace_actors.minds.observation import Observation
from nullspace_actors.minds.protocol import Call, Mind, OverlappingMind, Reply
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.sessions.metered_call import MeteredCall
from nullspace_actors.state.session import COMPUTE


class EarlyCall:
    def __init__(self, observation: Observation, previous: "EarlyCall | None", on_end: Callable[[], None]) -> None:
        """`previous` is the one that was started before it, and so comes first under the spending cap."""
        self.observation = observation
        self.reply: Reply | None = None
        self.ended = trio.Event()
        self._previous, self._on_end = previous, on_end
        self._scope = trio.CancelScope()
        self._metered: MeteredCall | None = None
        self._has_asked_for_room = trio.Event()
        self._found_no_room = False

    async def make(self, session: LiveSession, load_mind: Callable[[], Awaitable[Mind]]) -> None:
        """Whatever goes wrong here is met again, and dealt with, when the turn comes."""
        try:
            with self._scope, suppress(Exception):
                mind = await load_mind()
                assert isinstance(mind, OverlappingMind)
                if entry := session.state.entities[self.observation.name].reading:
                    self.observation = evolve(self.observation, reading=await session.read_released_artifact(entry))
                if isinstance(call := await mind.plan_ahead(self.observation), Call):
                    await self._send(session, call)
        finally:
            if self._metered:
                self._metered.settle(answered=False)
            self._previous = None
            self._has_asked_for_room.set()
            self.ended.set()
        self._on_end()

    def cancel(self) -> None:
        self._scope.cancel()

    def wind_down(self) -> None:
        """Cancels it, unless a request is out: that may be billed, so its reply is worth storing."""
        if self._metered and self._metered.in_flight:
            self._metered.retries = False
        else:
            self.cancel()

    async def _send(self, session: LiveSession, call: Call) -> None:
        self._metered = metered = MeteredCall(session.gate, self.observation.name, COMPUTE, call)
        if self._previous:
            await self._previous._has_asked_for_room.wait()
        self._found_no_room = True
        if self._previous and self._previous._found_no_room:
            return
        await metered.hold_ahead()
        self._found_no_room = False
        self._has_asked_for_room.set()
        self.reply = await metered.send(session.flush_jobs)
