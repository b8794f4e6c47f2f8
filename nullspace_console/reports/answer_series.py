"""Answers over time, each series as a study of its own, so that it gets the intervals and notes of any measure."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

from attrs import Factory, define, evolve, frozen

from nullspace.research.measures.answer_scores import Score, mean_score, scores_of, split_answers
from nullspace.research.measures.built_in import Values
from nullspace.research.measures.summary import Cell, estimate
from nullspace.research.measures.taking import Measurer
from nullspace.research.study import Study
from nullspace_actors.tables.answers import AskedQuestion
from stores.answers import moment_times, read_answers, read_questions

WHEN, GROUP = "asked at", "entity group"  # with a space, which no parameter has
_MOST_MOMENTS = 24
_MOST_CHOICES = 4
_VALUES_SHARED = 4_096  # answers take few values, so most parts can share theirs

_Part = tuple[Cell, dict[str, Any], Values]
"""A cell, the further parameters of one part of it, and that part's measures."""


@frozen
class AnswerSeries:
    measure: str
    ask: str
    read: Callable[[], Study]  # its axes are the sweep's, `WHEN` and `GROUP`, so it is many times the sweep's size
    left_out: Sequence[str]  # the question's choices and moments that no series has


@define
class _Asked:
    """One question over a study's cells. Cases and parameters give each cell its own version of it."""

    first_wording: str
    wordings: set[int] = Factory(set)  # their hashes
    forms: dict[AskedQuestion, None] = Factory(dict)  # the versions, without their wording
    cells: list[Cell] = Factory(list)
    session_ids: list[int] = Factory(list)

    def add(self, cell: Cell, session_id: int, version: AskedQuestion) -> None:
        self.wordings.add(hash(version.ask))
        self.forms[evolve(version, ask="")] = None
        self.cells.append(cell)
        self.session_ids.append(session_id)

    @property
    def wording(self) -> str:
        wordings = len(self.wordings)
        return self.first_wording if wordings == 1 else f"in {wordings:,} wordings, such as: {self.first_wording}"


def answer_series(measurer: Measurer, study: Study) -> Iterator[AnswerSeries]:
    """For each question that was asked more than once: its mean, its share of right answers, or that of a choice."""
    reader = measurer.reader
    questions: dict[str, _Asked] = {}
    for cell in study.cells:
        session_id = reader.session(cell.session).id
        for question in read_questions(reader.db, session_id):
            if question.kind != "text":
                if question.name not in questions:
                    questions[question.name] = _Asked(question.ask)
                questions[question.name].add(cell, session_id, question)
    for name, asked in questions.items():
        times = moment_times(reader.db, asked.session_ids, name)
        if len(moments := _in_order(times)) < 2:
            continue
        scores = list(scores_of(name, list(asked.forms)).items())
        shown, left_out = _even_sample(moments), [measure for measure, _ in scores[_MOST_CHOICES:]]
        if len(shown) < len(moments):
            left_out.append(f"{len(moments) - len(shown):,} of the {len(moments):,} times that {name} was asked")
        for measure, score in scores[:_MOST_CHOICES]:
            read = partial(_over_time, measurer, study, asked.cells, shown, measure, score)
            yield AnswerSeries(measure, asked.wording, read, left_out)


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


def _over_time(
    measurer: Measurer, study: Study, cells: Sequence[Cell], moments: Sequence[str], measure: str, score: Score
) -> Study:
    """A point at which no cell was asked at some moment, as when it has fewer rounds, lacks nothing there."""
    question = measure.partition(":")[0]
    missing = f"{question}:missing"
    cell_groups: list[tuple[Cell, str | None]] = []  # each cell with each of its groups
    by_moment: dict[str, list[Values]] = {when: [] for when in moments}  # for each of those
    reached: set[tuple[int, str]] = set()

    @lru_cache(_VALUES_SHARED, typed=True)
    def values_of(mean: float | None, share_missing: float | None) -> Values:
        return {measure: mean, missing: share_missing}

    for cell in cells:
        session = measurer.reader.session(cell.session)
        answers = list(read_answers(measurer.reader.db, session.id, question))
        split = split_answers(answers, measurer.scenarios.groups(session))
        reached.update((cell.point, when) for when, _ in split)
        for group in dict.fromkeys(group for _, group in split):
            cell_groups.append((cell, group))
            for when in moments:
                rows = split.get((when, group), [])
                answered = sum(row.answer is not None for row in rows)
                by_moment[when].append(values_of(mean_score(rows, score), 1 - answered / len(rows) if rows else None))
    parts = (
        (cell, {WHEN: when, GROUP: group or "others"}, values)
        for when in moments
        for (cell, group), values in zip(cell_groups, by_moment.pop(when), strict=True)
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
