"""The tables that every session has."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from nullspace_actors.history.base import Event
from nullspace_actors.history.economy import SpawningEnabled
from nullspace_actors.history.events import Opened
from nullspace_actors.history.memories import MemoryItem, births, deeds_in, speeches_in
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.state import rows
from nullspace_actors.state.rows import Memory
from nullspace_actors.state.session import SessionState
from nullspace_actors.state.summary import EntitySummary, SessionSummary, summarize
from nullspace_actors.tables.base import Table, table


@table("turns")
class Turns(Table):
    row = rows.Turn


@table("messages")
class Messages(Table):
    row = rows.Message


@table("artifacts")
class Artifacts(Table):
    row = rows.Artifact


@table("ledger")
class Ledger(Table):
    row = rows.Transfer


@table("wakeups")
class WakeUps(Table):
    row = rows.WakeUp


@table("web")
class WebResults(Table):
    row = rows.WebResult


@table("events")
class Happenings(Table):
    row = rows.Happening


@table("sessions")
class Sessions(Table):
    row = SessionSummary

    def finish(self, state: SessionState) -> Iterable[SessionSummary]:
        return [summarize(state)]


@table("entities")
class Entities(Table):
    row = EntitySummary

    def finish(self, state: SessionState) -> Iterable[EntitySummary]:
        return summarize(state).entities


@table("memories")
class Memories(Table):
    """An executed turn leaves what the entity had heard since its last one, what it did, and its note."""

    row = Memory

    def __init__(self) -> None:
        self._unremembered: dict[str, list[tuple[int, MemoryItem]]] = defaultdict(list)  # with the message's id
        self._heritable: dict[str, list[Memory]] | None = None

    def feed(self, event: Event, rows: list[Any], state: SessionState) -> Iterable[Memory]:
        executed = isinstance(event, TurnEnded) and event.status == "executed"
        memories = list(self._remember(event, state)) if executed else []  # type: ignore[arg-type]
        speeches = speeches_in(event)
        for message_id, speech in enumerate(speeches, state.message_count - len(speeches) + 1):
            for name in speech.owners or state.entities:
                if name != speech.author and name in state.entities:
                    self._unremembered[name].append((message_id, speech))
        return memories + self._inherited(event, memories)

    def _inherited(self, event: Event, memories: list[Memory]) -> list[Memory]:
        """A child's copies of its parent's memories, dated from its birth."""
        if isinstance(event, Opened) and SpawningEnabled() in event.effects:
            self._heritable = defaultdict(list)
        if self._heritable is None or not isinstance(event, TurnEnded):
            return []
        self._heritable[event.entity] += memories
        heirs = [child for child, inherits_from in births(event) if inherits_from]
        for heir in heirs:
            self._heritable[heir] = [Memory(event.t_ms, heir, m.kind, m.text) for m in self._heritable[event.entity]]
        return [memory for heir in heirs for memory in self._heritable[heir]]

    def _remember(self, turn: TurnEnded, state: SessionState) -> Iterator[Memory]:
        name, seen = turn.entity, state.entities[turn.entity].seen
        pending = self._unremembered[name]
        self._unremembered[name] = [(message_id, speech) for message_id, speech in pending if message_id > seen]
        for message_id, speech in pending:
            if message_id <= seen:
                said = f"{speech.author} said to {', '.join(speech.to) or 'everyone'}: {speech.text}"
                yield Memory(turn.t_ms, name, "heard", said)
        yield Memory(turn.t_ms, name, "did", deeds_in(turn.effects) or f"I chose to {turn.action}.")
        if turn.note:
            yield Memory(turn.t_ms, name, "note", turn.note)
