"""Answers over time, each series as a study of its own, so that it gets the intervals and notes of any measure."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from attrs import evolve, frozen

from nullspace.research.measures.answer_scores import Score, mean_score, scores_of, split_answers
from nullspace.research.measures.built_in import Values
from nullspace.research.measures.summary import Cell, estimate
from nullspace.research.measures.taking import Measurer
from nullspace.research.study import Study
from nullspace_actors.tables.answers import AskedQuestion
from stores import StoredSession
from stores.answers import moment_times, read_answers, read_questions

WHEN, GROUP = "asked at", "entity group"  # with a space, which no parameter has
_MOST_MOMENTS = 24
_MOST_CHOICES = 4

_Asked = list[tuple[Cell, StoredSession]]
"""The cells that were asked one question."""
_Part = tuple[Cell, dict[str, Any], Values]
"""A cell, the further parameters of one part of it, and that part's measures."""


@frozen
class AnswerSeries:
    measure: str
    ask: str
    read: Callable[[], Study]  # its axes are the sweep's, `WHEN` and `GROUP`, so it is many times the sweep's size
    left_out: Sequence[str]  # the question's choices and moments that no series has


def answer_series(measurer: Measurer, study: Study) -> Iterator[AnswerSeries]:
    """For each question that was asked more than once: its mean, its share of right answers, or that of a choice."""
    db, stored = measurer.reader.db, {each.name: each for each in measurer.reader.sessions()}
    questions: dict[str, dict[AskedQuestion, None]] = {}  # cases and parameters give each cell its own version
    asked: dict[str, _Asked] = {}
    for cell in study.cells:
        pair = cell, stored[cell.session]
        for question in read_questions(db, stored[cell.session].id):
            if question.kind != "text":
                questions.setdefault(question.name, {})[question] = None
                asked.setdefault(question.name, []).append(pair)
    for name, versions in questions.items():
        times = moment_times(db, [session.id for _, session in asked[name]], name)
        if len(moments := _in_order(times)) < 2:
            continue
        scores = list(scores_of(name, list(versions)).items())
        shown, left_out = _even_sample(moments), [measure for measure, _ in scores[_MOST_CHOICES:]]
        if len(shown) < len(moments):
            left_out.append(f"{len(moments) - len(shown):,} of the {len(moments):,} times that {name} was asked")
        for measure, score in scores[:_MOST_CHOICES]:
            read = partial(_over_time, measurer, study, asked[name], shown, measure, score)
            yield AnswerSeries(measure, _wording(list(versions)), read, left_out)


def with_group_axis(study: Study) -> Study:
    """The study with a point for each group at each of its points."""
    cells = ((cell, {GROUP: group}, values) for cell in study.cells for group, values in cell.groups.items())
    return _with_axes(study, cells)


def _in_order(times_ms: Mapping[str, int]) -> list[str]:
    return sorted(times_ms, key=lambda when: (when != "start", when == "end", times_ms[when]))


def _even_sample(moments: list[str]) -> list[str]:
    """It has both ends."""
    if len(moments) <= _MOST_MOMENTS:
        return moments
    return [moments[step * (len(moments) - 1) // (_MOST_MOMENTS - 1)] for step in range(_MOST_MOMENTS)]


def _wording(versions: Sequence[AskedQuestion]) -> str:
    wordings = len({each.ask for each in versions})
    return versions[0].ask if wordings == 1 else f"in {wordings:,} wordings, such as: {versions[0].ask}"


def _over_time(
    measurer: Measurer, study: Study, asked: _Asked, moments: Sequence[str], measure: str, score: Score
) -> Study:
    """A point at which no cell was asked at some moment, as when it has fewer rounds, lacks nothing there."""
    question = measure.partition(":")[0]
    missing = f"{question}:missing"
    by_moment: dict[str, list[tuple[Cell, str | None, Values]]] = {when: [] for when in moments}
    reached: set[tuple[int, str]] = set()
    for cell, session in asked:
        answers = list(read_answers(measurer.reader.db, session.id, question))
        split = split_answers(answers, measurer.scenarios.groups(session))
        reached.update((cell.point, when) for when, _ in split)
        for group, when in itertools.product(dict.fromkeys(group for _, group in split), moments):
            rows = split.get((when, group), [])
            answered = sum(row.answer is not None for row in rows)
            values: Values = {measure: mean_score(rows, score), missing: 1 - answered / len(rows) if rows else None}
            by_moment[when].append((cell, group, values))
    parts = (
        (cell, {WHEN: when, GROUP: group or "others"}, values)
        for when in moments
        for cell, group, values in by_moment.pop(when)
        if (cell.point, when) in reached
    )
    return _with_axes(study, parts)


def _with_axes(study: Study, parts: Iterable[_Part]) -> Study:
    """A study whose cells are parts of these cells, each with further parameters and measures of its own."""
    points: dict[object, tuple[int, dict[str, Any]]] = {}
    cells = []
    no_groups: dict[str, Values] = {}
    for cell, further, values in parts:
        if (key := (cell.point, *further.values())) not in points:
            points[key] = len(points), {**cell.parameters, **further}
        point, parameters = points[key]
        cells.append(evolve(cell, point=point, parameters=parameters, measures=values, groups=no_groups))
    cells.sort(key=lambda cell: cell.point)
    return evolve(study, cells=tuple(cells), summary=tuple(estimate(cells)))
