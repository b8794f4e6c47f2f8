"""Which figures a study has. Each is drawn only when it is put in a page or saved."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from attrs import frozen

from nullspace.research.measures.taking import Measurer
from nullspace.research.study import Study
from nullspace_actors.errors import BadInput
from nullspace_console.rendering.studies import rank_group_measures, rank_measures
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
    size: Size = effects.SIZE


def measures_to_draw(study: Study, wanted: Sequence[str]) -> list[str]:
    """Where questions were asked, their measures are the study's result, and the rest is left to the table."""
    ranked = rank_measures(study)
    answers = [name for name in ranked if f"{_question(name)}:missing" in ranked and ":missing" not in name]
    return list(wanted) or (answers or ranked)[:_MOST_OF_A_KIND]


def study_figures(measurer: Measurer, study: Study, wanted: Sequence[str], x: str | None) -> Iterator[StudyFigure]:
    measures, layout = measures_to_draw(study, wanted), effects.Layout(study, x)
    questions = set(map(_question, wanted))
    over_time = (each for each in answer_series(measurer, study) if not wanted or _question(each.measure) in questions)
    for series in islice(over_time, _MOST_OF_A_KIND):
        draw = effects.Layout(series.study, WHEN, is_ordered=True).draw
        yield StudyFigure("answers", series.measure, series.ask, partial(draw, measure=series.measure))
    known = {each.measure for each in study.summary}
    for name in filter(known.__contains__, measures):
        yield StudyFigure("means", name, f"by {layout.x or 'session'}", partial(layout.draw, measure=name))
        if contrasts := study.contrasts_of([name]):
            draw = partial(differences.draw_contrasts, study=study, contrasts=contrasts)
            yield StudyFigure(
                "contrasts", name, "against each axis's first value", draw, differences.size_for(contrasts)
            )
    if len(study.by_group) > 1:
        split, of_groups = effects.Layout(with_group_axis(study), layout.x or GROUP), rank_group_measures(study)
        for name in filter(of_groups.__contains__, measures):
            yield StudyFigure("groups", name, "by group", partial(split.draw, measure=name))


def _question(measure: str) -> str:
    return measure.partition(":")[0]


def first_of_kind(figures: Iterator[StudyFigure], kind: str | None) -> StudyFigure:
    """With no kind, the first of all. Raises `BadInput` if there is none."""
    drawable = list(figures)
    if not drawable:
        raise BadInput("no session has finished, so there is nothing to draw")
    if (first := next((each for each in drawable if kind in (None, each.kind)), None)) is None:
        kinds = ", ".join(dict.fromkeys(each.kind for each in drawable))
        raise BadInput(f"there is no figure of the kind {kind} to draw; the kind can be {kinds}")
    return first
