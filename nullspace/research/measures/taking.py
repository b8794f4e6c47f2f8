"""Taking all of a session's measures, or reading those that a sweep took."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean

import orjson
from attrs import Factory, astuple, define

from nullspace.research.measures.answers import Choice, answer_measures, choices_of_one_case
from nullspace.research.measures.built_in import LogCounts, Values
from nullspace.research.measures.custom import MEASURES, Subject, take
from nullspace.research.measures.quality import Quality
from nullspace.research.measures.scenarios import StoredScenarios
from nullspace.runs.preparing import StrPath
from nullspace_actors import limits
from nullspace_actors.errors import BadInput
from nullspace_actors.scenario.expectations import Unmet, check_expectations
from nullspace_actors.state.summary import summarize
from nullspace_actors.validation import resolve
from stores import Reader, StoredSession
from stores.answers import read_answers
from stores.research import measured
from stores.tables import read_rows

MOST_PHRASES = 100


@define
class Measured:
    """One session's measures and unmet expectations, as of event `seq`."""

    seq: int
    session: Values
    entities: dict[str, Values]
    faults: dict[str, str] = Factory(dict)  # why a user's measure has no value
    checked: int = 0
    unmet: list[Unmet] = Factory(list)
    quality: Quality | None = None  # a sweep of format 1 did not store it

    def packed(self) -> bytes:
        """The entities are on a line of their own, since a sweep's summary skips them."""
        unmet = [(each.session, each.number, each.subject, each.expected, each.actual) for each in self.unmet]
        quality = astuple(self.quality) if self.quality else ()
        head = orjson.dumps([self.seq, self.session, self.faults, self.checked, unmet, *quality])
        return head + b"\n" + orjson.dumps(self.entities)

    @classmethod
    def unpack(cls, packed: bytes, with_entities: bool) -> "Measured":
        head, _, entities = packed.partition(b"\n")
        seq, session, faults, checked, unmet, *counts = orjson.loads(head)
        by_entity = orjson.loads(entities) if with_entities else {}
        quality = Quality(*counts) if counts else None
        return cls(seq, session, by_entity, faults, checked, [Unmet(*each) for each in unmet], quality)


def check_phrases(phrases: str | Sequence[str]) -> tuple[str, ...]:
    listed = tuple(dict.fromkeys(phrase.strip() for phrase in ([phrases] if isinstance(phrases, str) else phrases)))
    if len(listed) > MOST_PHRASES or not all(0 < len(phrase) <= limits.PATH_CHARS for phrase in listed):
        raise BadInput(f"give at most {MOST_PHRASES} phrases, each of 1 to {limits.PATH_CHARS} characters")
    return tuple(resolve(listed))


class Measurer:
    """Measures the sessions of one store. With `afresh`, phrases and registered measures replace a sweep's values."""

    def __init__(self, reader: Reader, db: StrPath, phrases: Sequence[str] = (), *, afresh: bool = True) -> None:
        self.reader, self.db, self._phrases = reader, Path(db).absolute(), check_phrases(phrases)
        self._afresh = afresh and bool(self._phrases or MEASURES.entries)
        self.scenarios = StoredScenarios(reader.db)

    def read(self, stored: StoredSession, *, with_entities: bool = False) -> Measured:
        """The measures from answers are never stored, since `ask` may add to them."""
        result = self._read_from_log(stored, with_entities)
        session, entities = answer_measures(self.reader.db, stored.id, result.session, self._unmeasured_choices)
        result.session |= session
        for name, values in result.entities.items():
            values.update(entities.get(name, {}))
        return result

    @cached_property
    def _unmeasured_choices(self) -> set[Choice]:
        return choices_of_one_case(self.reader)

    def _read_from_log(self, stored: StoredSession, with_entities: bool) -> Measured:
        packed = measured.get(self.reader.db, stored.id)
        if packed is None:
            return self.take(stored)
        earlier = Measured.unpack(packed, with_entities or self._afresh)
        if not self._afresh:
            earlier.quality = earlier.quality or LogCounts(self.reader.log(stored)).quality()
            return earlier
        fresh = self.take(stored)
        fresh.session = earlier.session | fresh.session
        fresh.entities = {name: earlier.entities[name] | values for name, values in fresh.entities.items()}
        return fresh

    def take(self, stored: StoredSession) -> Measured:
        counts = LogCounts(self.reader.log(stored), self._phrases)
        result = Measured(
            counts.state.seq, counts.of_session(), {name: counts.of_member(name) for name in counts.members}
        )
        result.quality = counts.quality()
        if MEASURES.entries:
            summary, game = summarize(counts.state), counts.state.environment
            parameters = self.scenarios.parameters_with_case(stored)
            subject = Subject(self.db, stored.name, summary, parameters, game, partial(read_rows, self.reader, stored))
            _add_custom(result, subject)
        if counts.state.ended and (expect := self.scenarios.key(stored, "expect")):
            log, answers = self.reader.log(stored), read_answers(self.reader.db, stored.id)
            result.checked, result.unmet = len(expect), check_expectations(expect, stored.name, log, answers)
        return result


def _add_custom(result: Measured, subject: Subject) -> None:
    """A measure for each entity has their mean as the session's."""
    for name, function in MEASURES.entries.items():
        if name in result.session or any(name in values for values in result.entities.values()):
            result.faults[name] = "a built-in measure has this name; give yours another"
            continue
        try:
            value = take(function, subject, result.entities)
        except Exception as error:
            value = None
            result.faults[name] = f"{type(error).__name__}: {error}".encode(errors="replace").decode()[:500]
        if isinstance(value, dict):
            for entity, values in result.entities.items():
                values[name] = value.get(entity)
            known = [each for each in value.values() if each is not None]
            value = fmean(known) if known else None
        result.session[name] = value
