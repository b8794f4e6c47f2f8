"""What an event leaves to be remembered. The `memories` table and recall both derive it from the log here."""

from collections.abc import Collection, Iterable, Iterator
from typing import Literal

from attrs import frozen

from nullspace_actors.history.base import Effect, Event
from nullspace_actors.history.economy import Spawned
from nullspace_actors.history.effects import Said
from nullspace_actors.history.environment import EnvironmentChanged
from nullspace_actors.history.events import PersonSpoke
from nullspace_actors.history.residents import Published
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.names import ENVIRONMENT
from nullspace_actors.randomness import derive

PARTS = 4
"""A item's position is its event's number times this, plus its place in the event."""
LAST_POSITION = 2**36


@frozen
class MemoryItem:
    """Something that can be remembered: a speech, a deed or a note."""

    t_ms: int
    kind: Literal["speech", "deed", "note"]
    author: str
    text: str
    to: tuple[str, ...] = ()
    owners: tuple[str, ...] | None = None
    """Who can remember it, if not everyone who was there."""
    parts: "tuple[MemoryItem, ...]" = ()
    """An event may tell more things than it has places for. They then share one, and each reader gets its own."""

    def as_read_from(self, session: int, labels: Collection[int]) -> "MemoryItem":
        if not self.parts:
            return self
        own = [part for part in self.parts if any(label in labels for label in scope_labels(session, part))]
        return MemoryItem(self.t_ms, self.kind, self.author, " ".join(part.text for part in own), owners=())


@frozen
class Recalled:
    position: int
    item: MemoryItem


@frozen
class MemoryScope:
    """A stretch of the memories filed under one label: the whole session's, or one owner's."""

    label: int
    start: int = 0
    end: int = LAST_POSITION


def scope_label(session: int, owner: str | None) -> int:
    return derive(session, "shelf") if owner is None else derive(session, "shelf", owner)


def scope_labels(session: int, item: MemoryItem) -> list[int]:
    return [scope_label(session, owner) for owner in item.owners or (None,)]


def memory_items(event: Event) -> list[MemoryItem]:
    """What recall can find of an event: its speech, and a turn's other deeds and its note."""
    found = speeches_in(event)
    if isinstance(event, TurnEnded):
        t_ms, me = event.t_ms, event.entity
        if deeds := deeds_in(effect for effect in event.effects if not isinstance(effect, Said)):
            found.append(MemoryItem(t_ms, "deed", me, deeds, owners=(me,)))
        if event.note:
            found.append(MemoryItem(t_ms, "note", me, event.note, owners=(me,)))
    if told := tellings_in(event):
        found.append(told[0] if len(told) == 1 else MemoryItem(event.t_ms, "speech", ENVIRONMENT, "", parts=told))
    return found[-PARTS:]


def tellings_in(event: Event) -> tuple[MemoryItem, ...]:
    """What the environment told players in an event. It comes after the event's speech."""
    changes = (effect for effect in getattr(event, "effects", ()) if isinstance(effect, EnvironmentChanged))
    tellings = (telling for change in changes for telling in change.told)
    return tuple(MemoryItem(event.t_ms, "speech", ENVIRONMENT, each.text, owners=each.to) for each in tellings)


def speeches_in(event: Event) -> list[MemoryItem]:
    """What was said in an event, each with those who heard it."""
    if isinstance(event, TurnEnded):
        return [_speech(event.t_ms, event.entity, effect) for effect in event.effects if isinstance(effect, Said)]
    if isinstance(event, PersonSpoke):
        return [_speech(event.t_ms, event.sender, event.speech)]
    return [_speech(event.t_ms, event.resident, event.speech)] if isinstance(event, Published) else []


def deeds_in(effects: Iterable[Effect]) -> str:
    """What an entity remembers having done, in the first person."""
    return " ".join(deed for effect in effects if (deed := effect.recollection()))


def births(event: Event) -> Iterator[tuple[str, str | None]]:
    """Each entity that joins in mid-session, and whose memories it starts with."""
    if isinstance(event, TurnEnded):
        for effect in event.effects:
            if isinstance(effect, Spawned):
                yield effect.name, event.entity if effect.inherit_memory else None


def _speech(t_ms: int, sender: str, said: Said) -> MemoryItem:
    owners = None if said.audience is None else tuple(dict.fromkeys((sender, *said.audience)))
    return MemoryItem(t_ms, "speech", sender, said.text, said.to, owners)
