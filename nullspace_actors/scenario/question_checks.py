"""Checks of questions against the scenario that they are asked of."""

from collections.abc import Iterator, Sequence

from nullspace_actors import names
from nullspace_actors.registry import suggest
from nullspace_actors.scenario.phases import entities_named
from nullspace_actors.scenario.questions import KeylessJudge, QuestionSpec
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.units import quote
from nullspace_actors.validation import InvalidValue, inside
from nullspace_actors.validation.strict import is_null


def check_questions(scenario: Scenario, questions: Sequence[QuestionSpec]) -> None:
    """Raises `InvalidValue`."""
    seen = set()
    for index, question in enumerate(questions):
        with inside("questions", index):
            if names.fold(question.name) in seen:
                raise InvalidValue(f"two questions are called {quote(question.name)}", "name")
            seen.add(names.fold(question.name))
            if "each_round" in question.when and not scenario.phases and scenario.until.rounds is None:
                raise InvalidValue("a round is one pass through `phases`, and there are none; give times", "when")
            if not (question.judges or scenario.entities):
                raise InvalidValue("residents answer no questions, and there are no entities; name a judge")
            if question.of is not None:
                with inside("of"):
                    entities_named(scenario, question.of)


def question_warnings(scenario: Scenario) -> Iterator[InvalidValue]:
    """Scripted answers that will be missing or unused, and times that never come."""
    questions = {question.name: question for question in scenario.questions}
    for index, entity in enumerate(scenario.entities):
        for name, script in entity.answers.items():
            if name not in questions:
                cause = f"the scenario asks no question {quote(name)}; {suggest(name, questions)}"
                yield InvalidValue(cause, "entities", index, "answers", name)
            elif fault := _fault_in(script, questions[name]):
                yield InvalidValue(fault, "entities", index, "answers", name)
    for index, question in enumerate(scenario.questions):
        for judge in question.judges:
            if isinstance(judge, KeylessJudge) and (fault := _fault_in(judge.script or (), question)):
                yield InvalidValue(fault, "questions", index, "judge")
        end_ms = scenario.until.time_ms
        if end_ms is not None and any(isinstance(when, int) and when > end_ms for when in question.when):
            yield InvalidValue("the session ends before one of these times", "questions", index, "when")
        if scenario.until.forever and "end" in question.when:
            yield InvalidValue("the session may never end; give times", "questions", index)


def _fault_in(script: Sequence[object], question: QuestionSpec) -> str | None:
    for given in script:
        try:
            if not is_null(given):
                question.answer.read(given)
        except InvalidValue as error:
            return f"this answer will be missing: {error}"
    return None
