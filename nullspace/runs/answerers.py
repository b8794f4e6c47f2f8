"""Finds who is asked a scenario's questions, and checks that their Python minds can answer."""

from collections.abc import Callable, Iterator

from nullspace.settings import Settings
from nullspace_actors.minds.answering import Answerer, bind_answerer
from nullspace_actors.minds.custom import find_mind
from nullspace_actors.scenario.minds import MindSpec
from nullspace_actors.scenario.phases import entities_named
from nullspace_actors.scenario.questions import KeylessJudge
from nullspace_actors.scenario.spec import EntitySpec, Scenario
from nullspace_actors.validation import InvalidValue, inside


def asked_entities(scenario: Scenario) -> list[EntitySpec]:
    """Those of the scenario's entities whom some question is put to."""
    lists = [question.of for question in scenario.questions if not question.judges]
    if None in lists:
        return list(scenario.entities)
    named = {name for who in lists for name in entities_named(scenario, who or ())}
    return [entity for entity in scenario.entities if entity.name in named]


def bind_answerers(scenario: Scenario, settings: Settings) -> dict[int, Callable[[], Answerer] | None]:
    """For each Python mind that may be asked, by the id of its spec, what makes its answerer. Raises `InvalidValue`."""
    answerers = {}
    for path, spec in _minds_asked(scenario):
        with inside(*path):
            answerers[id(spec)] = bind_answerer(find_mind(spec.name, settings.minds), spec.options)
            if path[0] == "questions" and answerers[id(spec)] is None:
                raise InvalidValue("a judge is a function of a transcript and a `question`, or has a method `answer`")
    return answerers


def _minds_asked(scenario: Scenario) -> Iterator[tuple[tuple[str, int, str], MindSpec]]:
    asked = {entity.name for entity in asked_entities(scenario)}
    for index, entity in enumerate(scenario.entities):
        if entity.mind and entity.name in asked:
            yield ("entities", index, "mind"), entity.mind
    for index, question in enumerate(scenario.questions):
        for judge in question.judges:
            if isinstance(judge, KeylessJudge) and judge.mind:
                yield ("questions", index, "judge"), judge.mind
