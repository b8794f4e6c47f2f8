"""The measures that come from a session's answers. A missing answer is in none of them but `NAME:missing`."""

import itertools
from collections.abc import Collection, Sequence
from statistics import fmean
from sys import intern

from nullspace.research.measures.built_in import BUILT_IN, Values
from nullspace_actors.scenario.answer_forms import is_same_answer
from nullspace_actors.tables.answers import Answer, AskedQuestion
from stores import Connection, Reader
from stores.answers import read_answers, read_questions

_TAKEN = (*BUILT_IN, "speech_share", "addressed", "survived", "lifetime", "finished", "entity", "group")
_TAKEN_SUFFIXES = ("correct", "missing", "agreement", "change", "gap")


Choice = tuple[str, object]
"""A question's name, and one of its choices."""


def choices_of_one_case(reader: Reader) -> set[Choice]:
    """The choices that only one of several cases offers. Their shares would give a quiz thousands of measures."""
    only_case: dict[Choice, str | None] = {}  # None once a second case offers it
    for session in reader.each_session():
        if (case := session.labels.get("case")) is not None:
            for question in read_questions(reader.db, session.id):
                for choice in question.choices:
                    if only_case.setdefault((question.name, choice), case) != case:
                        only_case[question.name, choice] = None
    asked_in: dict[str, set[str | None]] = {}
    for (name, _), case in only_case.items():
        asked_in.setdefault(name, set()).add(case)
    return {choice for choice, case in only_case.items() if case is not None and len(asked_in[choice[0]]) > 1}


def answer_measures(
    db: Connection, session_id: int, taken: Collection[str], unmeasured: Collection[Choice]
) -> tuple[Values, dict[str, Values]]:
    """Those of the session, and those of each entity that was asked.

    A question that is called like a built-in measure, or one that is `taken`, gives measures called `answer_NAME`.
    """
    session: Values = {}
    entities: dict[str, Values] = {}
    if not (questions := read_questions(db, session_id)):
        return session, entities
    series: dict[str, dict[str, list[Answer]]] = {question.name: {} for question in questions}
    for row in read_answers(db, session_id):
        series[row.question].setdefault(row.respondent, []).append(row)
    for question in questions:
        name = f"answer_{question.name}" if question.name in _TAKEN or question.name in taken else question.name
        rows = series[question.name]
        is_repeated = any(len(each) > 1 for each in rows.values())
        choices = [choice for choice in question.choices if (question.name, choice) not in unmeasured]
        own = {respondent: _of_respondent(question, choices, each, is_repeated) for respondent, each in rows.items()}
        together = {key: _mean([each[key] for each in own.values()]) for key in next(iter(own.values()), ())}
        if len(question.judges) > 1 and rows:
            together = _agreement(question, [each[-1] for each in rows.values()]) | together
        session |= {intern(name + suffix): value for suffix, value in together.items()}
        for respondent, values in () if question.judges else own.items():
            named = {intern(name + suffix): value for suffix, value in values.items()}
            entities.setdefault(respondent, {}).update(named)
    return session, entities


def choice_suffix(choice: object) -> str:
    """How the measure of a choice's share ends. A choice such as `correct` must not take another measure's name."""
    return f":answer_{choice}" if choice in _TAKEN_SUFFIXES else f":{choice}"


def _of_respondent(
    question: AskedQuestion, choices: Sequence[object], rows: Sequence[Answer], is_repeated: bool
) -> Values:
    """By the suffix of each measure's name. An earlier answer never stands in for a last one that is missing."""
    first, last = rows[0].answer, rows[-1].answer
    values: Values = {}
    if _is_numeric(question):
        values[""] = None if last is None or isinstance(last, str) else last
        if is_repeated:
            has_both = len(rows) > 1 and first is not None and last is not None
            values[":change"] = float(last or 0) - float(first or 0) if has_both else None
    for choice in choices:
        values[choice_suffix(choice)] = None if last is None else int(last == choice)
    if question.correct is not None:
        values[":correct"] = None if last is None else int(bool(rows[-1].correct))
    values[":missing"] = [row.answer for row in rows].count(None) / len(rows)
    return values


def _agreement(question: AskedQuestion, verdicts: Sequence[Answer]) -> Values:
    """Over all pairs of judges: the share that gave the same answer, and how far apart their numbers were."""
    pairs = list(itertools.combinations([row.answer for row in verdicts if row.answer is not None], 2))
    values = {":agreement": _mean([is_same_answer(*pair) for pair in pairs])}
    if _is_numeric(question):
        values[":gap"] = _mean([abs(float(one) - float(other)) for one, other in pairs])
    return values


def _is_numeric(question: AskedQuestion) -> bool:
    return question.kind != "text" and not any(isinstance(choice, str) for choice in question.choices)


def _mean(values: Sequence[float | None]) -> float | None:
    """One value stays as it is, so that a single judge's yes or no is summarized as a chance."""
    known = [value for value in values if value is not None]
    return None if not known else +known[0] if len(known) == 1 else fmean(known)
