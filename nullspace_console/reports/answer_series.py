"""Answers over time, each series as a study of its own, so that it gets the intervals and notes of any measure."""

from collections.abc import Iterator, Sequence
from typing import Any

from attrs import evolve, frozen

from nullspace.research.measures.answer_scores import Score, Split, mean_score, scores_of, split_answers
from nullspace.research.measures.built_in import Values
from nullspace.research.measures.summary import Cell, estimate
from nullspace.research.measures.taking import Measurer
from nullspace.research.study import Study
from nullspace_actors.tables.answers import AskedQuestion
from stores.answers import read_answers, read_questions

WHEN, GROUP = "asked at", "entity group"  # with a space, which no parameter has
_MOST_MOMENTS = 24
_MOST_CHOICES = 4


@frozen
class AnswerSeries:
    measure: str
    ask: str
    study: Study  # its axes are the sweep's, `WHEN` and `GROUP`
    left_out: Sequence[str]  # the question's choices and moments that no series has


def answer_series(measurer: Measurer, study: Study) -> Iterator[AnswerSeries]:
    """For each question that was asked more than once: its mean, its share of right answers, or that of a choice."""
    questions: dict[str, list[AskedQuestion]] = {}  # cases and parameters give each cell its own version
    splits: dict[str, list[tuple[Cell, Split]]] = {}
    stored = {each.name: each for each in measurer.reader.sessions()}
    for cell in study.cells:
        session = stored[cell.session]
        asked = {each.name: each for each in read_questions(measurer.reader.db, session.id) if each.kind != "text"}
        rows = list(read_answers(measurer.reader.db, session.id)) if asked else []
        for name, question in asked.items():
            questions.setdefault(name, []).append(question)
            split = split_answers([row for row in rows if row.question == name], measurer.groups(session))
            splits.setdefault(name, []).append((cell, split))
    for name, versions in questions.items():
        moments, scores = _moments(splits[name]), list(scores_of(name, versions).items())
        if len(moments) < 2:
            continue
        shown, left_out = _even_sample(moments), [measure for measure, _ in scores[_MOST_CHOICES:]]
        if len(shown) < len(moments):
            left_out.append(f"{len(moments) - len(shown):,} of the {len(moments):,} times that {name} was asked")
        for measure, score in scores[:_MOST_CHOICES]:
            over_time = _over_time(study, splits[name], shown, measure, score)
            yield AnswerSeries(measure, _wording(versions), over_time, left_out)


def with_group_axis(study: Study) -> Study:
    """The study with a point for each group at each of its points."""
    cells = [(cell, {GROUP: group}, values) for cell in study.cells for group, values in cell.groups.items()]
    return _with_axes(study, cells)


def _moments(splits: Sequence[tuple[Cell, Split]]) -> list[str]:
    """In order of time."""
    latest: dict[str, int] = {}
    for _, split in splits:
        for (when, _group), rows in split.items():
            latest[when] = max(latest.get(when, 0), rows[0].t_ms)
    return sorted(latest, key=lambda when: (when != "start", when == "end", latest[when]))


def _even_sample(moments: list[str]) -> list[str]:
    """It has both ends."""
    if len(moments) <= _MOST_MOMENTS:
        return moments
    return [moments[step * (len(moments) - 1) // (_MOST_MOMENTS - 1)] for step in range(_MOST_MOMENTS)]


def _wording(versions: Sequence[AskedQuestion]) -> str:
    wordings = len({each.ask for each in versions})
    return versions[0].ask if wordings == 1 else f"in {wordings:,} wordings, such as: {versions[0].ask}"


def _over_time(
    study: Study, splits: Sequence[tuple[Cell, Split]], moments: Sequence[str], measure: str, score: Score
) -> Study:
    """A point at which no cell was asked at some moment, as when it has fewer rounds, lacks nothing there."""
    cells, asked = [], {(cell.point, when) for cell, split in splits for when, _ in split}
    for when in moments:
        for cell, split in splits:
            if (cell.point, when) not in asked:
                continue
            for group in dict.fromkeys(group for _, group in split):
                rows = split.get((when, group), [])
                answered = sum(row.answer is not None for row in rows)
                values: Values = {measure: mean_score(rows, score)}
                values[f"{measure.partition(':')[0]}:missing"] = 1 - answered / len(rows) if rows else None
                cells.append((cell, {WHEN: when, GROUP: group or "others"}, values))
    return _with_axes(study, cells)


def _with_axes(study: Study, parts: Sequence[tuple[Cell, dict[str, Any], Values]]) -> Study:
    """A study whose cells are parts of these cells, each with further parameters and measures of its own."""
    points: dict[object, int] = {}
    cells = []
    for cell, further, values in parts:
        point = points.setdefault((cell.point, *further.values()), len(points))
        cells.append(evolve(cell, point=point, parameters={**cell.parameters, **further}, measures=values, groups={}))
    cells.sort(key=lambda cell: cell.point)
    return evolve(study, cells=tuple(cells), summary=tuple(estimate(cells)))
