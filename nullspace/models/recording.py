"""Follows a recorded session beside its replay, and halts the replay where the two part or the recording ends."""

import os
from contextlib import AsyncExitStack, suppress
from typing import Any

import attrs
import orjson
import trio

from nullspace_actors.errors import BadInput
from nullspace_actors.history import fold
from nullspace_actors.history.base import Event
from nullspace_actors.history.codec import decode, encode
from nullspace_actors.history.events import Ended
from nullspace_actors.history.residents import ResidencyChanged
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.minds.observation import observe
from nullspace_actors.models.call_records import first_difference
from nullspace_actors.names import ENVIRONMENT
from nullspace_actors.residency.facts import RunEnded
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.scenario.loading import unpack_scenario
from nullspace_actors.scenario.opening import opening_event
from nullspace_actors.scenario.residents import ResidentSpec
from nullspace_actors.scenario.spec import EntitySpec, Scenario
from nullspace_actors.sessions.live import LiveSession, SessionExtension
from nullspace_actors.state.residents import residents_of
from nullspace_actors.state.session import COMPUTE, SessionState
from nullspace_actors.tasks import close_when_cancelled
from nullspace_actors.units import seconds
from stores import StoredSession, open_reader, sessions
from stores.hosting import checkpoints

_TELLING_KEYS = ("k", "entity", "t", "status", "action", "effects")


class Recording:
    """The earlier store. It is read on the event loop, as each read is a few rows of a file at rest."""

    def __init__(self, path: str | os.PathLike[str], nursery: trio.Nursery) -> None:
        self.relived: set[str] = set()
        opened = AsyncExitStack()
        self.reader = opened.enter_context(open_reader(path))
        nursery.start_soon(close_when_cancelled, opened.aclose)

    def session_for(self, state: SessionState) -> StoredSession:
        """A fork follows the recorded fork of its name, if one has gone further. Otherwise it follows its origin."""
        if state.alias:
            with suppress(BadInput):
                fork = self.reader.session(state.alias)
                if fork.finished or checkpoints.last_seq(self.reader.db, fork.id) > state.seq:
                    return fork
        return self.reader.session(state.name)


class RecordedSession(SessionExtension):
    """Walks through the recorded log in step with the replay, which it halts at the first event that differs."""

    def __init__(self, session: LiveSession, recording: Recording) -> None:
        reader = recording.reader
        self.db, self.stored = reader.db, recording.session_for(session.state)
        self.scenario = unpack_scenario(sessions.scenario(self.db, self.stored.scenario_id))
        self.next_event: Event | None = None
        """The recorded event that the replay should come to next. None at the end of the recording."""
        self._session, self._recording = session, recording
        self._bodies = sessions.log(self.db, self.stored.id)
        recorded_opening, opening = next(self._bodies), encode(opening_event(session.scenario, session.state.name))
        # With the same start and the same events, every observation is the same, and none need be made again.
        starts_alike = recorded_opening == opening and _what_is_seen(self.scenario) == _what_is_seen(session.scenario)
        self._state = None if starts_alike else fold.restore(None, [recorded_opening])
        self._next_body, self._digest = b"", fold.chain("", opening)
        self._advance()
        while self.next_event and self._digest != session.state.digest:
            self._advance()
        session.ends_open_run = self._dies_next

    def differs(self, what: str, how: str) -> GateRefusal:
        when = f"{seconds(self._session.clock.now_ms())}s"
        return GateRefusal("replay_differs", f"{what} at {when} differs from the recording: {how}", outside=True)

    def ends(self, what: str) -> GateRefusal:
        return GateRefusal("replay_ended", f"the recording ends before {what}", outside=True)

    def difference_for(self, name: str) -> str | None:
        """How the model or the view of this entity or resident differs from the recording's at this point."""
        if self._state is None:
            return None
        if name != ENVIRONMENT and self._state.find(name) != name:
            return f"there is no {name} in it"
        session = self._session
        then = seen_by(name, self.scenario, self._state, session.clock.now_ms())
        return first_differing(then, seen_by(name, session.scenario, session.state, session.clock.now_ms()))

    def on_event(self, event: Event) -> None:
        session, expected = self._session, self.next_event
        if not event.historic or session.halted or isinstance(event, Ended):
            return None
        if expected is None:
            return session.halt(self.ends(f"turn {session.state.turns + 1}"))
        if is_death(expected) and not is_death(event) and self._digest not in self._recording.relived:
            # The recorded process did not live to write this event, so the replay is restored as that one was.
            self._recording.relived.add(self._digest)
            return session.restart()
        if (body := encode(event)) != self._next_body:
            what = (
                f"turn {session.state.turns} ({event.entity})"
                if isinstance(event, TurnEnded)
                else f"the {event.kind} event"
            )
            how = first_differing(orjson.loads(self._next_body), orjson.loads(body))
            return session.halt(self.differs(what, how or "it is stored in another form"))
        self._advance()
        if self.next_event is None and not self.stored.finished:
            session.halt(self.ends(f"turn {session.state.turns + 1}"))

    def _dies_next(self, resident: str) -> bool:
        event = self.next_event
        return isinstance(event, ResidencyChanged) and is_death(event) and event.resident == resident

    def _advance(self) -> None:
        if self.next_event:
            self._digest = fold.chain(self._digest, self._next_body)
            if self._state:
                fold.apply(self._state, self.next_event, self._next_body)
        self.next_event = None
        for body in self._bodies:
            if (event := decode(body)).historic and not isinstance(event, Ended):
                self.next_event, self._next_body = event, body
                return


def is_death(event: Event) -> bool:
    return (
        isinstance(event, ResidencyChanged) and isinstance(event.fact, RunEnded) and event.fact.reason == "process_died"
    )


def _what_is_seen(scenario: Scenario) -> tuple[object, ...]:
    """The parts of a scenario, beside its opening, that decide what a model is shown and how it is asked."""
    return scenario.session, scenario.environment, [*scenario.models()], [each.actions for each in scenario.entities]


def seen_by(name: str, scenario: Scenario, state: SessionState, now_ms: int) -> dict[str, Any]:
    """What an entity or resident observes, with its model and options, in no release's wording."""
    if name == ENVIRONMENT:
        narrator = scenario.narrator and attrs.asdict(scenario.narrator)
        return {"model": narrator, "request": state.environment.get("narrator_request")}
    members: list[EntitySpec | ResidentSpec] = [*scenario.entities, *scenario.residents]
    founder = state.ancestry(name)[-1] if name in state.entities else name
    model = next((each.model for each in members if each.name == founder), None)
    if entity := state.entities.get(name):
        observation = observe(state, entity, now_ms, scenario)
        seen = attrs.asdict(observation, filter=lambda field, _: field.name != "seed")
    else:
        role = residents_of(state)[name].role if name in residents_of(state) else None
        seen = {"role": role, "names": [*state.known.values()], "balance": state.balances[COMPUTE]}
    return {"model": model and attrs.asdict(model), **seen}


def first_differing(recorded: dict[str, Any], now: dict[str, Any]) -> str | None:
    for key in (*_TELLING_KEYS, *recorded, *now):
        if recorded.get(key) != now.get(key):
            old, new = (orjson.dumps(each.get(key), default=repr).decode() for each in (recorded, now))
            return f"under `{key}`, {first_difference(old, new)}"
    return None


def recorded_session_of(session: LiveSession) -> RecordedSession | None:
    return next((each for each in session.extensions if isinstance(each, RecordedSession)), None)
