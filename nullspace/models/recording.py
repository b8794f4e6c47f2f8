"""Follows a recorded session beside its replay, and halts the replay where the two part or the recording ends."""

import os
from collections.abc import Iterator
from contextlib import AsyncExitStack

import orjson
import trio

from nullspace_actors.history import fold
from nullspace_actors.history.base import Event
from nullspace_actors.history.codec import decode, encode
from nullspace_actors.history.events import TurnRefused
from nullspace_actors.history.residents import ResidencyChanged
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.models.call_records import first_difference
from nullspace_actors.residency.facts import RunEnded
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.sessions.live import LiveSession, SessionExtension
from nullspace_actors.tasks import close_when_cancelled
from nullspace_actors.units import seconds
from stores import open_reader, sessions

_PAGE = 64
_TELLING_KEYS = ("entity", "t_ms", "status", "action", "effects")


class Recording:
    """The earlier store. It is read on the event loop, as each read is a few rows of a file at rest."""

    def __init__(self, path: str | os.PathLike[str], nursery: trio.Nursery) -> None:
        self.relived: set[str] = set()
        opened = AsyncExitStack()
        self.reader = opened.enter_context(open_reader(path))
        nursery.start_soon(close_when_cancelled, opened.aclose)


class RecordedSession(SessionExtension):
    """Walks through the recorded log beside the replay."""

    def __init__(self, session: LiveSession, recording: Recording) -> None:
        reader = recording.reader
        self.db, self.stored = reader.db, reader.sessions(session.state.name)[0]
        self.turn: TurnEnded | None = None
        """The recorded turn that comes next."""
        self.refusals: set[tuple[str, int]] = set()
        """Whom the gate kept out before that turn, and when."""
        self._session, self._recording = session, recording
        self._last_digest = None if self.stored.finished else reader.summary(self.stored).digest
        self._deaths: set[str] = set()  # the digests at which the recorded process died under a resident
        self._digest = session.state.digest
        self._events = self._read_events()
        for _ in range(session.state.turns + 1):
            self._advance()

    @property
    def is_at_end(self) -> bool:
        return self._session.state.digest == self._last_digest

    def differs(self, what: str, how: str) -> GateRefusal:
        when = f"{seconds(self._session.clock.now_ms())}s"
        return GateRefusal("replay_differs", f"{what} at {when} differs from the recording: {how}", outside=True)

    def ends(self, what: str) -> GateRefusal:
        return GateRefusal("replay_ended", f"the recording ends before {what}", outside=True)

    def on_event(self, event: Event) -> None:
        session = self._session
        if not event.historic or session.halted:
            return None
        before, self._digest = self._digest, session.state.digest
        if before in self._deaths and not _is_death(event) and before not in self._recording.relived:
            return self._die_too(before)
        if isinstance(event, TurnEnded) and (recorded := self.turn):
            self._advance()
            if how := _difference(recorded, event):
                return session.halt(self.differs(f"turn {session.state.turns} ({event.entity})", how))
        if self.is_at_end:
            session.halt(self.ends(f"turn {session.state.turns + 1}"))

    def _die_too(self, digest: str) -> None:
        """Drops the event that the recorded process did not live to write, and has the session restored as it was."""
        self._recording.relived.add(digest)
        self._session.restart()

    def _advance(self) -> None:
        self.turn, self.refusals = None, set()
        for event in self._events:
            if isinstance(event, TurnEnded):
                self.turn = event
                return
            if isinstance(event, TurnRefused):
                self.refusals.add((event.entity, event.t_ms))

    def _read_events(self) -> Iterator[Event]:
        seq, digest = 0, ""
        while page := sessions.log_page(self.db, self.stored.id, seq, _PAGE):
            seq += len(page)
            for body in page:
                if _is_death(event := decode(body)):
                    self._deaths.add(digest)
                digest = fold.chain(digest, body) if event.historic else digest
                yield event


def _is_death(event: Event) -> bool:
    return (
        isinstance(event, ResidencyChanged) and isinstance(event.fact, RunEnded) and event.fact.reason == "process_died"
    )


def _difference(recorded: TurnEnded, turn: TurnEnded) -> str | None:
    if encode(recorded) == encode(turn):
        return None
    old, new = (orjson.loads(encode(each)) for each in (recorded, turn))
    key = next((key for key in (*_TELLING_KEYS, *old, *new) if old.get(key) != new.get(key)), "effects")
    return f"under `{key}`, {first_difference(*(orjson.dumps(each.get(key)).decode() for each in (old, new)))}"


def recorded_session_of(session: LiveSession) -> RecordedSession | None:
    return next((each for each in session.extensions if isinstance(each, RecordedSession)), None)
