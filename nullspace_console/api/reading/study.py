"""A study's means, its contrasts and the cells behind them, a page at a time, in the words that a report uses."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from attrs import asdict, frozen

from nullspace.research.measures.contrasts import Contrast, cells_compared
from nullspace.research.measures.summary import Cell, cells_with
from nullspace_actors.errors import BadInput
from nullspace_actors.validation import setting
from nullspace_console.api.reading.kept_study import StudyPart, StudyReading
from nullspace_console.rendering import studies

Item = TypeVar("Item")


@frozen(kw_only=True)
class StudyQuery:
    group: str | None = setting("Take the means of this group's members as the measures.", None)


@frozen(kw_only=True)
class FigureQuery(StudyQuery):
    measure: str = setting("One of the study's `measures`.")
    offset: int = setting("How many rows to skip.", 0, least=0, most=2**31)
    limit: int = setting("The most rows to give.", 50, least=1, most=1_000)


@frozen(kw_only=True)
class CellQuery(FigureQuery):
    point: int = setting("The `point` of a mean or a contrast.", least=1)
    baseline: int | None = setting("The `baseline` of a contrast.", None, least=1)


@frozen(kw_only=True)
class StudyOutline:
    name: str
    read_at: float = setting("When the store was read, in Unix seconds.")
    current: bool = setting("False if the store has changed since. Ask again later for newer figures.")
    cells: int
    finished: int
    cases: int
    paired: bool
    totals: str
    warnings: list[str]
    measures: list[str] = setting("Those that have a value, the likeliest to matter first.")
    groups: list[str]


@frozen(kw_only=True)
class FigureRow:
    """A mean or a difference, with its 95% confidence interval."""

    label: str
    point: int
    baseline: int | None = setting("For a contrast, the point that `point` is compared with.")
    n: int
    value: float | None
    low: float | None
    high: float | None
    text: str = setting("The value and its interval, as a report prints them.")
    quality: str = setting("What to read it with, such as missing cells and rejected turns.")


@frozen(kw_only=True)
class FigurePage:
    rows: list[FigureRow]
    total: int
    extent: list[float] = setting("The least and the greatest of all its pages' values and intervals, if it has any.")


@frozen(kw_only=True)
class CellRow:
    id: int | None = setting("The session's.")
    session: str
    point: int
    label: str = setting("The point's.")
    case: str | None
    replicate: int | None
    value: float | None
    text: str
    left_out: str | None = setting("Why the figure does not count it, if it does not.")
    quality: str


@frozen(kw_only=True)
class CellPage:
    figure: FigureRow
    rows: list[CellRow] = setting("A mean's are in order of value, and a contrast's in order of case and replicate.")
    total: int
    extent: list[float] = setting("The least and the greatest of all its pages' values, if it has any.")


def read_outline(reading: StudyReading, query: StudyQuery, is_current: bool) -> StudyOutline:
    study = reading.study
    return StudyOutline(
        name=reading.name,
        read_at=reading.read_at,
        current=is_current,
        cells=len(study.cells),
        finished=sum(cell.finished for cell in study.cells),
        cases=len(study.cases),
        paired=study.paired,
        totals=reading.totals,
        warnings=reading.warnings,
        measures=reading.part(query.group).measures,
        groups=list(study.by_group),
    )


def read_means(reading: StudyReading, query: FigureQuery) -> FigurePage:
    part = _part_with_measure(reading, query)
    estimates = (point.estimate_of(query.measure) for point in part.points.values())
    extent = _extent(value for each in estimates for value in (each.mean, each.low, each.high))
    rows = _page(list(part.points), query, lambda number: _mean_row(part, number, query.measure))
    return FigurePage(rows=rows, total=len(part.points), extent=extent)


def read_contrasts(reading: StudyReading, query: FigureQuery) -> FigurePage:
    part = _part_with_measure(reading, query)
    contrasts = part.contrasts(query.measure)
    extent = _extent(value for each in contrasts for value in (each.difference, each.low, each.high))
    rows = _page(contrasts, query, lambda each: _contrast_row(part, each))
    return FigurePage(rows=rows, total=len(contrasts), extent=extent)


def read_cells(reading: StudyReading, query: CellQuery) -> CellPage:
    part, measure = _part_with_measure(reading, query), query.measure
    numbers = [query.point] if query.baseline is None else [query.point, query.baseline]
    if max(numbers) > len(part.points):
        raise BadInput(f"there is no point {max(numbers):,}; the study has {len(part.points):,}")
    sides = [part.points[number].cells for number in numbers]
    cells = [(number, cell) for number, side in zip(numbers, sides, strict=True) for cell in side]
    if query.baseline is None:
        figure, counted = _mean_row(part, query.point, measure), cells_with(sides[0], measure)
        cells.sort(
            key=lambda pair: (pair[1].finished, (value := pair[1].measures.get(measure)) is not None, value or 0)
        )
    else:
        figure = _contrast_row(part, _contrast_between(part, measure, query.point, query.baseline))
        counted = [each for side in cells_compared(sides[0], sides[1], measure, part.study.paired) for each in side]
        order = {case: place for place, case in enumerate(dict.fromkeys(cell.case for _, cell in cells))}
        cells.sort(key=lambda pair: (order[pair[1].case], pair[1].replicate or 0))
    names = {cell.session for cell, _ in counted}
    rows = _page(cells, query, lambda pair: _cell_row(reading, part, *pair, measure, pair[1].session in names))
    extent = _extent(cell.measures.get(measure) for _, cell in cells)
    return CellPage(figure=figure, rows=rows, total=len(cells), extent=extent)


def _part_with_measure(reading: StudyReading, query: FigureQuery) -> StudyPart:
    part = reading.part(query.group)
    studies.check_measures([part.study], [query.measure])
    return part


def _page(items: Sequence[Item], query: FigureQuery, row_of: Callable[[Item], Any]) -> list[Any]:
    return list(map(row_of, items[query.offset : query.offset + query.limit]))


def _extent(values: Iterable[float | None]) -> list[float]:
    known = [value for value in values if value is not None]
    return [min(known), max(known)] if known else []


def _label_of(part: StudyPart, number: int) -> str:
    label = part.labels.point(part.points[number].cells[0].parameters, part.labels.varied)
    return label or ("All cells" if len(part.points) == 1 else part.points[number].cells[0].session)


def _mean_row(part: StudyPart, number: int, measure: str) -> FigureRow:
    point = part.points[number]
    estimate = point.estimate_of(measure)
    return FigureRow(
        label=_label_of(part, number),
        point=number,
        baseline=None,
        n=estimate.n,
        value=estimate.mean,
        low=estimate.low,
        high=estimate.high,
        text=studies.show_estimate(estimate),
        quality=studies.describe_mean_quality(point, measure),
    )


def _contrast_row(part: StudyPart, contrast: Contrast) -> FigureRow:
    point, baseline = part.sides_of(contrast)
    unanswered = studies.missing_answers([part.points[point], part.points[baseline]], contrast.measure)
    return FigureRow(
        label=part.labels.contrast(contrast),
        point=point,
        baseline=baseline,
        n=contrast.n,
        value=contrast.difference,
        low=contrast.low,
        high=contrast.high,
        text=studies.show_contrast(contrast),
        quality=studies.describe_quality(asdict(contrast, recurse=False) | {"unanswered": unanswered}),
    )


def _contrast_between(part: StudyPart, measure: str, point: int, baseline: int) -> Contrast:
    for contrast in part.contrasts(measure):
        if part.sides_of(contrast) == (point, baseline):
            return contrast
    raise BadInput(f"no contrast compares point {point:,} with point {baseline:,}")


def _cell_row(reading: StudyReading, part: StudyPart, number: int, cell: Cell, measure: str, counts: bool) -> CellRow:
    value, quality = cell.measures.get(measure), cell.quality
    why = "it has not finished" if not cell.finished else "it has no value" if value is None else "it has no partner"
    unanswered = None if measure.endswith(":missing") else cell.measures.get(f"{measure.partition(':')[0]}:missing")
    shares = {"rejected": quality.rejected, "missed": quality.missed, "unanswered": unanswered}
    return CellRow(
        id=reading.ids.get(cell.session),
        session=cell.session,
        point=number,
        label=_label_of(part, number),
        case=cell.case,
        replicate=cell.replicate,
        value=value,
        text=studies.show(value),
        left_out=None if counts else why,
        quality=", ".join(filter(None, ("ended early" if quality.short else "", studies.describe_quality(shares)))),
    )
