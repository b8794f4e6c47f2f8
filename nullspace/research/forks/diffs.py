"""Where two histories part, and how their outcomes differ."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import orjson
from attrs import frozen

from nullspace.research.forks.forking import choose_session
from nullspace.research.measures.quality import Quality
from nullspace.research.measures.taking import Measured, Measurer
from nullspace.runs.preparing import StrPath
from nullspace_actors.errors import BadInput
from nullspace_actors.history.base import Event
from nullspace_actors.history.codec import decode
from nullspace_actors.history.cycles import CycleOpened
from nullspace_actors.history.forks import DirectiveReplaced, MindReplaced, Reseeded, ScheduleReplaced
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.units import seconds
from nullspace_actors.validation import resolve
from stores import Reader, StoredSession, open_reader

Pair = tuple[Any, Any]

_NOT_COMPARED = ("name", "description", "expect", "grid", "copies")


@frozen
class Parting:
    """The first events that differ. One is None where that history has ended."""

    cycle: int  # of the last turn that they share
    t: float
    events: tuple[dict[str, Any] | None, dict[str, Any] | None]
    told: tuple[str, str]
    round: int | None = None  # with `phase`, where the first session stood then, or else the second
    phase: str | None = None


class _Logged(NamedTuple):
    event: Event
    body: bytes
    round: int | None
    phase: str | None


@frozen
class Difference:
    """What differs between two sessions. Each pair has the first session's value, then the second's."""

    sessions: tuple[str, str]
    digests: tuple[str, str]
    finished: tuple[bool, bool]
    shared_turns: int
    parting: Parting | None  # None if the same things happened in both
    setup: dict[str, Pair]
    measures: dict[str, Pair]
    entities: dict[str, dict[str, Pair]]
    quality: tuple[Quality | None, Quality | None] = (None, None)


def _parent_of(reader: Reader, fork: StoredSession) -> StoredSession:
    """A session that is newer than the fork has only taken a deleted parent's name."""
    for each in reader.sessions():
        if each.name == fork.labels["parent"] and each.id < fork.id:
            return each
    raise BadInput(f"the parent of {fork.name} has been deleted; name a second session to compare it with")


class _SessionRecord:
    def __init__(self, measurer: Measurer, stored: StoredSession) -> None:
        self.name, self.summary = stored.name, measurer.reader.summary(stored)
        self.measured: Measured = measurer.read(stored, with_entities=True)
        scenario = measurer.scenarios.whole(stored)
        written = {key: value for key, value in scenario.written.items() if key not in _NOT_COMPARED}
        self.setup = dict(_flat(resolve(written))) | {"seed": self.summary.seed}
        for entity in measurer.reader.state(stored).entities.values():
            self.setup[f"entities.{entity.name}.directive"] = entity.directive
        self.log = measurer.reader.log(stored, after_seq=1)


def diff(
    db: StrPath,
    first: str | None = None,
    second: str | None = None,
    *,
    other_db: StrPath | None = None,
    phrases: Sequence[str] = (),
) -> Difference:
    """Compares two sessions, of one store or of two. A fork that is named alone is compared with its parent."""
    with open_reader(db) as reader, open_reader(other_db or db) as other:
        one = choose_session(reader, first)
        if other_db or second:
            two = choose_session(other, second or first)
        elif "parent" in one.labels:
            one, two = _parent_of(reader, one), one
        else:
            raise BadInput(f"{one.name} is no fork; name a fork, or two sessions, or a second store")
        left = _SessionRecord(Measurer(reader, db, phrases), one)
        right = _SessionRecord(Measurer(other, other_db or db, phrases), two)
        shared_turns, parting = _find_parting(left.log, right.log)
    ours, theirs = left.measured.entities, right.measured.entities
    entities = {name: _differences(ours.get(name, {}), theirs.get(name, {})) for name in ours | theirs}
    return Difference(
        (left.name, right.name),
        (left.summary.digest, right.summary.digest),
        (left.summary.finished, right.summary.finished),
        shared_turns,
        parting,
        _differences(left.setup, right.setup),
        _differences(left.measured.session, right.measured.session),
        {name: values for name, values in entities.items() if values},
        (left.measured.quality, right.measured.quality),
    )


def _find_parting(left: Iterator[bytes], right: Iterator[bytes]) -> tuple[int, Parting | None]:
    turns = cycle = 0
    for one, two in zip_longest(_comparable_events(left), _comparable_events(right)):
        if one is None or two is None or one.body != two.body:
            sides = [side for side in (one, two) if side]
            t_ms = min(side.event.t_ms for side in sides)
            data = (orjson.loads(one.body) if one else None, orjson.loads(two.body) if two else None)
            return turns, Parting(cycle, seconds(t_ms), data, _describe_both(one, two), sides[0].round, sides[0].phase)
        if isinstance(one.event, TurnEnded):
            turns, cycle = turns + 1, one.event.cycle
    return turns, None


def _comparable_events(log: Iterator[bytes]) -> Iterator[_Logged]:
    """Leaves out the events that carry a fork's changes or open a cycle: it is their effect that is compared."""
    number, phase = None, None
    for body in log:
        event = decode(body)
        if isinstance(event, CycleOpened):
            number, phase = event.round, event.phase
        elif event.historic and not isinstance(event, Reseeded | DirectiveReplaced | MindReplaced | ScheduleReplaced):
            yield _Logged(event, body, number, phase)


def _describe_both(*sides: _Logged | None) -> tuple[str, str]:
    one, two = (_describe(side.event) if side else "nothing more happened" for side in sides)
    if one != two:
        return one, two
    differing = _differences(*(dict(_flat(orjson.loads(side.body))) for side in sides if side))
    key, (ours, theirs) = next(iter(differing.items()))
    return f"{one} ({key}: {ours})", f"{two} ({key}: {theirs})"


def _describe(event: Event) -> str:
    when = f"at {seconds(event.t_ms)}s"
    if not isinstance(event, TurnEnded):
        speech = getattr(event, "speech", None)
        return f"{when}, {event.kind.replace('_', ' ')}" + (f": {speech.text}" if speech else "")
    if event.status != "executed":
        return f"{when}, {event.entity}'s turn {event.status}: {event.reason}"
    deeds = " ".join(deed for effect in event.effects if (deed := effect.recollection()))
    return f"{when}, {event.entity} {deeds.removeprefix('I ') or f'chose to {event.action}'}"


def _differences(ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Pair]:
    return {key: (ours.get(key), theirs.get(key)) for key in ours | theirs if ours.get(key) != theirs.get(key)}


def _flat(data: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each value under the path that `--set` would take."""
    if isinstance(data, list) and data and all(isinstance(item, dict) and "name" in item for item in data):
        data = {item["name"]: item for item in data}
    if isinstance(data, dict) and data:
        for key, value in data.items():
            yield from _flat(value, f"{path}.{key}" if path else str(key))
    else:
        yield path, data
