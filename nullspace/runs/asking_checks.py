"""Checks that questions can be put to stored sessions, before any is asked."""

from collections.abc import Iterable
from functools import lru_cache

import attrs
import orjson

from nullspace.models.checking import check_models
from nullspace.models.setup import check_callable, check_embeddings
from nullspace.runs.answerers import asked_entities, bind_answerers
from nullspace.settings import Settings
from nullspace_actors.scenario.loading import PackedScenario, unpack_scenario
from nullspace_actors.scenario.question_checks import check_questions
from nullspace_actors.scenario.questions import QuestionSpec
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.scenario.templates.placeholders import Filler, key_for
from nullspace_actors.tables.answers import AskedQuestion
from nullspace_actors.units import quote
from nullspace_actors.validation import InvalidValue, inside, read_written
from stores import Connection, StoredSession, answers, sessions

SCENARIOS_KEPT = 8  # with cases, each session has its own, and they would not all fit in memory

# What a case is likely to fill in, and has no bearing on who can be asked.
_OF_A_CASE = ("name", "description", "seed", "paired_as", "parameters", "case", "events", "questions", "expect")
_OF_A_CASES_ENTITY = ("directive", "script", "answers")


def check_askable(db: Connection, chosen: Iterable[StoredSession], written: object, settings: Settings) -> None:
    """Raises `BadInput` unless these questions can be put to each of these sessions.

    Parsing a scenario is most of the work, so one stands for all that have the same set-up.
    """
    by_set_up: dict[bytes, Scenario] = {}

    @lru_cache(SCENARIOS_KEPT)
    def checked(scenario_id: int) -> tuple[PackedScenario, list[AskedQuestion]]:
        packed = sessions.scenario(db, scenario_id)
        if (set_up := _set_up_of(packed)) not in by_set_up:
            if len(by_set_up) == SCENARIOS_KEPT:
                by_set_up.clear()
            by_set_up[set_up] = unpack_scenario(packed)
        own = PackedScenario(packed)
        alike = attrs.evolve(by_set_up[set_up], parameters=own.read("parameters"), case=own.read("case"))
        amended = with_questions(alike, written)
        _check(amended, settings)
        return own, [each.as_stored() for each in amended.questions]

    for stored in chosen:
        own, new = checked(stored.scenario_id)
        earlier = [*(each.as_stored() for each in own.read("questions")), *answers.read_questions(db, stored.id)]
        for index, question in enumerate(new):
            if any(each.name == question.name and each != question for each in earlier):
                cause = f"{stored.name} has another question called {quote(question.name)}; choose a new name"
                raise InvalidValue(cause, "questions", index, "name")


def with_questions(scenario: Scenario, written: object) -> Scenario:
    """The scenario with these questions in place of its own."""
    case = {"id": scenario.case.id, **scenario.case.values} if scenario.case else {}
    parameters = {key_for(name): value for name, value in (scenario.parameters | case).items()}
    with inside("questions"):
        if not (questions := read_written(tuple[QuestionSpec, ...] | None, Filler().fill(written, parameters or None))):
            raise InvalidValue("there are no questions")
    return attrs.evolve(scenario, questions=questions)


def _set_up_of(packed: bytes) -> bytes:
    """A stored scenario without the parts that `_check` does not read."""
    data = orjson.loads(packed)
    for key in _OF_A_CASE:
        data.pop(key, None)
    entities = data.get("entities")
    for entity in entities if isinstance(entities, list) else ():
        for key in _OF_A_CASES_ENTITY if isinstance(entity, dict) else ():
            entity.pop(key, None)
    return orjson.dumps(data)


def _check(scenario: Scenario, settings: Settings) -> None:
    check_questions(scenario, scenario.questions)
    bind_answerers(scenario, settings)
    # Only those who are asked need a price, a key or an extra.
    asked = attrs.evolve(scenario, entities=tuple(asked_entities(scenario)), residents=())
    check_models(asked, settings)
    check_embeddings(asked, settings)
    check_callable(asked, settings)
