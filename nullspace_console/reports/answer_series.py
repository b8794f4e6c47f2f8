"""Answers over time, each series as a study of its own, so that it gets the intervals and notes of any measure."""

from collections.abc import Iterable, Iterator, Sequence
from sys import intern
from typing import Any

from attrs import evolve, frozen

from nullspace.research.measures.answer_scores import Score, mean_score, scores_of, split_answers
from nullspace.research.measures.built_in import Values
from nullspace.research.measures.summary import Cell, estimate
from nullspace.research.measures.taking import Measurer
from nullspace.research.study import Study
from nullspace_actors.tables.answers import AskedQuestion
from stores import StoredSession
from stores.answers import questions_at_several_moments, read_answers, read_questions

WHEN, GROUP = "asked at", "entity group"  # with a space, which no parameter has
_MOST_MOMENTS = 24
_MOST_CHOICES = 4

_Part = tuple[Cell, dict[str, Any], Values]
"""A cell, the further parameters of one part of it, and that part's measures."""


@frozen
class AnswerSeries:
    measure: str
    ask: str
    study: Study  # its axes are the sweep's, `WHEN` and `GROUP`
    left_out: Sequence[str]  # the question's choices and moments that no series has


@frozen
class _Tally:
    """What a series needs of one group's answers at one moment. The answers themselves may be long."""

    t_ms: int
    means: tuple[float | None, ...]  # by each score that is drawn
    missing: float


_Tallies = list[tuple[Cell, dict[tuple[str, str | None], _Tally]]]
"""For each cell that was asked a question, its tallies by moment and group."""


def answer_series(measurer: Measurer, study: Study) -> Iterator[AnswerSeries]:
    """For each question that was asked more than once: its mean, its share of right answers, or that of a choice."""
    db, stored = measurer.reader.db, {each.name: each for each in measurer.reader.sessions()}
    repeated = questions_at_several_moments(db)
    questions: dict[str, dict[AskedQuestion, None]] = {}  # cases and parameters give each cell its own version
    asked: dict[str, list[tuple[Cell, StoredSession]]] = {}
    for cell in study.cells if repeated else ():
        for question in read_questions(db, stored[cell.session].id):
            if question.kind != "text" and question.name in repeated:
                questions.setdefault(question.name, {})[question] = None
                asked.setdefault(question.name, []).append((cell, stored[cell.session]))
    for name, versions in questions.items():
        scores = scores_of(name, list(versions))
        drawn = list(scores.values())[:_MOST_CHOICES]
        tallies = [(cell, _tally(measurer, session, name, drawn)) for cell, session in asked[name]]
        if len(moments := _moments(tallies)) < 2:
            continue
        shown, left_out = _even_sample(moments), list(scores)[_MOST_CHOICES:]
        if len(shown) < len(moments):
            left_out.append(f"{len(moments) - len(shown):,} of the {len(moments):,} times that {name} was asked")
        for place, measure in enumerate(list(scores)[:_MOST_CHOICES]):
            over_time = _over_time(study, tallies, shown, measure, place)
            yield AnswerSeries(measure, _wording(list(versions)), over_time, left_out)


def with_group_axis(study: Study) -> Study:
    """The study with a point for each group at each of its points."""
    cells = ((cell, {GROUP: group}, values) for cell in study.cells for group, values in cell.groups.items())
    return _with_axes(study, cells)


def _tally(
    measurer: Measurer, session: StoredSession, question: str, scores: Sequence[Score]
) -> dict[tuple[str, str | None], _Tally]:
    rows = list(read_answers(measurer.reader.db, session.id, question))
    tallies = {}
    for (when, group), each in split_answers(rows, measurer.scenarios.groups(session)).items():
        answered = sum(row.answer is not None for row in each)
        means = tuple(mean_score(each, score) for score in scores)
        tallies[intern(when), group] = _Tally(each[0].t_ms, means, 1 - answered / len(each))
    return tallies


def _moments(tallies: _Tallies) -> list[str]:
    """In order of time."""
    latest: dict[str, int] = {}
    for _, of_cell in tallies:
        for (when, _group), tally in of_cell.items():
            latest[when] = max(latest.get(when, 0), tally.t_ms)
    return sorted(latest, key=lambda when: (when != "start", when == "end", latest[when]))


def _even_sample(moments: list[str]) -> list[str]:
    """It has both ends."""
    if len(moments) <= _MOST_MOMENTS:
        return moments
    return [moments[step * (len(moments) - 1) // (_MOST_MOMENTS - 1)] for step in range(_MOST_MOMENTS)]


def _wording(versions: Sequence[AskedQuestion]) -> str:
    wordings = len({each.ask for each in versions})
    return versions[0].ask if wordings == 1 else f"in {wordings:,} wordings, such as: {versions[0].ask}"


def _over_time(study: Study, tallies: _Tallies, moments: Sequence[str], measure: str, place: int) -> Study:
    """A point at which no cell was asked at some moment, as when it has fewer rounds, lacks nothing there."""
    asked = {(cell.point, when) for cell, of_cell in tallies for when, _ in of_cell}
    groups = [tuple(dict.fromkeys(group for _, group in of_cell)) for _, of_cell in tallies]
    missing = f"{measure.partition(':')[0]}:missing"

    def parts() -> Iterator[_Part]:
        for when in moments:
            for (cell, of_cell), own_groups in zip(tallies, groups, strict=True):
                for group in own_groups if (cell.point, when) in asked else ():
                    tally = of_cell.get((when, group))
                    mean, share = (tally.means[place], tally.missing) if tally else (None, None)
                    yield cell, {WHEN: when, GROUP: group or "others"}, {measure: mean, missing: share}

    return _with_axes(study, parts())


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
