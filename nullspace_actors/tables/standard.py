"""The tables that every session has."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from nullspace_actors.history.base import Event
from nullspace_actors.history.economy import SpawningEnabled
from nullspace_actors.history.events import Opened
from nullspace_actors.history.memories import MemoryItem, births, deeds_in, speeches_in, tellings_in
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.names import ENVIRONMENT
from nullspace_actors.state import rows
from nullspace_actors.state.rows import Memory
from nullspace_actors.state.session import SessionState
from nullspace_actors.state.summary import EntitySummary, SessionSummary, summarize
from nullspace_actors.tables.base import TABLES, Table


class _Memories:
    """Derives memories: of what an entity heard before each executed turn, of what it did, and of its note."""

    def __init__(self) -> None:
        self._unremembered: dict[str, list[tuple[int, MemoryItem]]] = defaultdict(list)  # with the message's id
        self._heritable: dict[str, list[Memory]] | None = None

    def __call__(self, event: Event, state: SessionState) -> Iterable[Memory]:
        executed = isinstance(event, TurnEnded) and event.status == "executed" and not event.unasked
        memories = list(self._remember(event, state)) if executed else []  # type: ignore[arg-type]
        speeches = [*speeches_in(event), *tellings_in(event)]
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
                yield Memory(
                    turn.t_ms, name, "heard", f"I was told: {speech.text}" if speech.author == ENVIRONMENT else said
                )
        yield Memory(turn.t_ms, name, "did", deeds_in(turn.effects) or f"I chose to {turn.action}.")
        if turn.note:
            yield Memory(turn.t_ms, name, "note", turn.note)


TABLES.entries.update(
    turns=Table(rows.Turn),
    messages=Table(rows.Message),
    artifacts=Table(rows.Artifact),
    ledger=Table(rows.Transfer),
    wakeups=Table(rows.WakeUp),
    web=Table(rows.WebResult),
    events=Table(rows.Happening),
    sessions=Table(SessionSummary, finish=lambda state: [summarize(state)]),
    entities=Table(EntitySummary, finish=lambda state: summarize(state).entities),
    memories=Table(Memory, derive=_Memories),
)
