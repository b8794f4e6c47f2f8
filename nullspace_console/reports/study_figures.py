"""Which figures a study has. Each is drawn only when it is put in a page or saved."""

from collections.abc import Iterator, Sequence
from functools import partial

from attrs import frozen

from nullspace.research.measures.taking import Measurer
from nullspace.research.study import Study
from nullspace_actors.errors import BadInput
from nullspace_console.rendering.studies import main_measures, rank_group_measures
from nullspace_console.reports import differences, effects
from nullspace_console.reports.answer_series import GROUP, WHEN, answer_series, with_group_axis
from nullspace_console.reports.canvas import Draw, Size

_MOST_OF_A_KIND = 6


@frozen
class StudyFigure:
    kind: str  # answers, means, contrasts or groups
    measure: str
    caption: str
    draw: Draw
    size: Size
    left_out: Sequence[str]  # what is of its kind, and has no figure


def measures_to_draw(study: Study, wanted: Sequence[str]) -> list[str]:
    return list(wanted) or main_measures(study)[:_MOST_OF_A_KIND]


def study_figures(measurer: Measurer, study: Study, wanted: Sequence[str], x: str | None) -> Iterator[StudyFigure]:
    measures, layout = measures_to_draw(study, wanted), effects.Layout(study, x)
    questions = set(map(_question, wanted))
    over_time = [each for each in answer_series(measurer, study) if not wanted or _question(each.measure) in questions]
    chosen = over_time if wanted else over_time[:_MOST_OF_A_KIND]
    left_out = [each.measure for each in over_time[len(chosen) :]]
    for series in chosen:
        by_moment = effects.Layout(series.read(), WHEN, is_ordered=True)
        yield from _figures(by_moment, "answers", series.measure, series.ask, [*series.left_out, *left_out])
        del by_moment  # it is many times the study's size
    known = {each.measure for each in study.summary}
    left_out = [] if wanted else main_measures(study)[_MOST_OF_A_KIND:]
    for name in filter(known.__contains__, measures):
        yield from _figures(layout, "means", name, f"by {layout.x or 'session'}", left_out)
        if contrasts := study.contrasts_of([name]):
            plot = differences.ContrastPlot(study, contrasts)
            yield StudyFigure("contrasts", name, "against each axis's first value", plot.draw, plot.size, left_out)
    if len(study.by_group) > 1:
        split, of_groups = effects.Layout(with_group_axis(study), layout.x or GROUP), rank_group_measures(study)
        for name in filter(of_groups.__contains__, measures):
            yield from _figures(split, "groups", name, "by group", [each for each in left_out if each in of_groups])


def _figures(
    layout: effects.Layout, kind: str, measure: str, caption: str, left_out: Sequence[str]
) -> Iterator[StudyFigure]:
    for first_line in layout.first_lines:
        draw = partial(layout.draw, measure=measure, first_line=first_line)
        yield StudyFigure(kind, measure, caption, draw, effects.SIZE, left_out)


def _question(measure: str) -> str:
    return measure.partition(":")[0]


def first_of_kind(figures: Iterator[StudyFigure], kind: str | None) -> StudyFigure:
    """With no kind, the first of all. Raises `BadInput` if there is none."""
    kinds: dict[str, None] = {}
    for each in figures:
        if kind in (None, each.kind):
            return each
        kinds[each.kind] = None
    if not kinds:
        raise BadInput("no session has finished, so there is nothing to draw")
    raise BadInput(f"there is no figure of the kind {kind} to draw; the kind can be {', '.join(kinds)}")
