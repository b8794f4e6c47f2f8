"""A store read as a study: its cells, their measures and the means."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, Literal

from attrs import Factory, evolve, frozen

from nullspace.displays import DISPLAYS
from nullspace.research.measures.built_in import Values
from nullspace.research.measures.contrasts import Contrast, find_contrasts
from nullspace.research.measures.groups import group_measures
from nullspace.research.measures.quality import Quality
from nullspace.research.measures.summary import Cell, Estimate, estimate
from nullspace.research.measures.taking import Measured, Measurer
from nullspace.runs.results import Run, read_standing
from nullspace_actors.errors import BadInput
from nullspace_actors.state.summary import SessionSummary
from nullspace_actors.units import count
from stores import PackedRows, StoredSession, open_reader
from stores import settings as stored_settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@frozen
class GridPoint:
    """One point of a sweep's grid: its cells, and the mean of each measure over them."""

    cells: tuple[Cell, ...]
    estimates: tuple[Estimate, ...]

    def estimate_of(self, measure: str) -> Estimate:
        """This point's mean of the measure of that name."""
        return next(each for each in self.estimates if each.measure == measure)


@frozen
class Study(Run):
    """A `Run` with measures. Forks are no part of it, as they are not independent of their parents."""

    cells: tuple[Cell, ...] = ()
    """One for each session, with its parameters and measures."""
    summary: tuple[Estimate, ...] = ()
    """The mean of each measure at each point of the grid."""
    faults: Mapping[str, int] = Factory(dict)  # in how many cells each of a user's measures failed, and how
    paired: bool = False
    baselines: Mapping[str, Any] = Factory(dict)  # the first value of each of the sweep's axes
    deleted_cells: int = 0
    """How many of a sweep's cells have been deleted since it ran."""

    @property
    def varied(self) -> list[str]:
        """The parameters that differ between cells."""
        points = list({cell.point: cell.parameters for cell in self.cells}.values())
        keys = dict.fromkeys(key for point in points for key in point)
        return [key for key in keys if any(point.get(key) != points[0].get(key) for point in points)]

    @property
    def cases(self) -> list[str]:
        """The ids of the cases that it ran, if it has cases."""
        return list(dict.fromkeys(cell.case for cell in self.cells if cell.case is not None))

    @cached_property
    def contrasts(self) -> tuple[Contrast, ...]:
        """For every measure, each value of each axis against that axis's first."""
        return self.contrasts_of(list(dict.fromkeys(each.measure for each in self.summary)))

    def contrasts_of(self, measures: Sequence[str]) -> tuple[Contrast, ...]:
        """The `contrasts` of these measures alone."""
        chances = {each.measure for each in self.summary if each.interval == "wilson"}
        baselines = {axis: self.baselines.get(axis, self.cells[0].parameters.get(axis)) for axis in self.varied}
        points = [point.cells for point in self.by_point()]
        return tuple(find_contrasts(points, baselines, {name: name in chances for name in measures}, self.paired))

    @cached_property
    def by_group(self) -> dict[str, "Study"]:
        """For each group of entities, the same study with the means of that group's members as its measures."""
        studies = {}
        no_groups: dict[str, Values] = {}
        for group in dict.fromkeys(group for cell in self.cells for group in cell.groups):
            cells = [evolve(cell, measures=cell.groups.get(group, {}), groups=no_groups) for cell in self.cells]
            studies[group] = evolve(self, cells=tuple(cells), summary=tuple(estimate(cells)))
        return studies

    def by_point(self) -> list[GridPoint]:
        """Its cells and means, by point of the grid."""
        groups = [tuple(group) for _, group in groupby(self.cells, lambda cell: cell.point)]
        size = len(self.summary) // max(1, len(groups))  # every point has an estimate of every measure
        return [GridPoint(group, self.summary[at * size : (at + 1) * size]) for at, group in enumerate(groups)]

    @property
    def failed(self) -> list[str]:
        """The cells that did not finish, executed no turn, or did not meet the scenario's expectations."""
        faulty = {*(each.session for each in self.unmet), *self.none_executed, *self.none_narrated}
        return [cell.session for cell in self.cells if not cell.finished or cell.session in faulty]

    @property
    def ok(self) -> bool:
        return super().ok and not self.faults

    def figure(
        self,
        measure: str | None = None,
        *,
        x: str | None = None,
        kind: Literal["answers", "means", "contrasts", "groups"] | None = None,
    ) -> "Figure":
        """One of the figures of the study's report, as a Matplotlib figure. It needs the `report` extra.

        The default is the report's first. `x` is the parameter on the x axis.
        """
        return DISPLAYS.get("figure")(self, measure, x, kind)  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        size = f"{count(len(self.cells), 'cell')} at {count(len(self.by_point()), 'point')}"
        return f"<Study {self.db.name!r}: {size}, {'ok' if self.ok else 'not ok'}>"

    def _repr_html_(self) -> str:
        return str(DISPLAYS.get("study")(self))


def split_by_group(study: Study) -> dict[str, Study]:
    """Raises `BadInput` if there is nothing to split by."""
    if not study.by_group:
        raise BadInput("no entity has a `group`, so there is nothing to split by")
    return study.by_group


def read_study(db: str | os.PathLike[str], *, phrases: Sequence[str] = ()) -> Study:
    """Reads any store as a study. Registered measures are taken anew, and the rest are as a sweep took them."""
    with open_reader(db) as reader:
        return assemble(Measurer(reader, db, phrases))


def assemble(measurer: Measurer, *, packed: bool = False) -> Study:
    """With `packed`, its `sessions` take little memory, and can only be counted, indexed and gone through."""
    reader, cells, unmet, checked = measurer.reader, [], [], 0
    summaries: PackedRows[SessionSummary] | list[SessionSummary] = PackedRows() if packed else []
    faults: Counter[str] = Counter()
    points, chosen = _by_point(reader.each_session())
    cell_reader = _CellReader(measurer, with_groups=True)
    for point, stored in zip(points, chosen, strict=True):
        summaries.append(summary := reader.summary(stored))
        cell, taken = cell_reader.read(stored, point, summary.finished)
        cells.append(cell)
        checked += taken.checked
        unmet += taken.unmet
        if summary.finished:
            faults.update(f"the measure {name!r} failed: {why}" for name, why in taken.faults.items())
    standing = read_standing(reader, chosen)
    study = evolve(_study_of(measurer, cells), sessions=summaries if packed else tuple(summaries))  # type: ignore[arg-type]
    return evolve(study, checked=checked, unmet=tuple(unmet), faults=dict(faults), **standing)


def assemble_means(measurer: Measurer, *, with_groups: bool) -> Study:
    """A study with only what its summary and contrasts need. That takes much less time and memory."""
    points, chosen = _by_point(measurer.reader.each_session())
    cell_reader = _CellReader(measurer, with_groups=with_groups)
    cells = [
        cell_reader.read(stored, point, measurer.reader.has_finished(stored))[0]
        for point, stored in zip(points, chosen, strict=True)
    ]
    return _study_of(measurer, cells)


class _CellReader:
    """Makes the cells of one study, which share all that they can."""

    def __init__(self, measurer: Measurer, *, with_groups: bool) -> None:
        self._measurer, self._with_groups = measurer, with_groups
        self._parameters: dict[int, Mapping[str, Any]] = {}  # by point
        self._qualities: dict[Quality, Quality] = {}
        self._no_groups: dict[str, Values] = {}

    def read(self, stored: StoredSession, point: int, finished: bool) -> tuple[Cell, Measured]:
        scenarios = self._measurer.scenarios
        groups = scenarios.groups(stored) if self._with_groups else {}
        taken = self._measurer.read(stored, with_entities=bool(groups))
        assert taken.quality is not None
        if (parameters := scenarios.parameters(stored)) != self._parameters.get(point):
            self._parameters[point] = parameters
        cell = Cell(
            session=stored.name,
            point=point,
            parameters=self._parameters[point],
            replicate=stored.labels.get("replicate"),
            finished=finished,
            measures=taken.session,
            quality=self._qualities.setdefault(taken.quality, taken.quality),
            case=stored.labels.get("case"),
            groups=group_measures(groups, taken.entities) or self._no_groups,
        )
        return cell, taken


def _study_of(measurer: Measurer, cells: Sequence[Cell]) -> Study:
    sweep = stored_settings.get(measurer.reader.db, "sweep") or {}
    return Study(
        measurer.db,
        sessions=(),
        cells=tuple(cells),
        summary=tuple(estimate(cells)),
        paired=sweep.get("paired", False),
        baselines=sweep.get("baselines", {}),
        deleted_cells=max(sweep.get("cells", 0) - len(cells), 0),
    )


def _by_point(stored: Iterable[StoredSession]) -> tuple[list[int], PackedRows[StoredSession]]:
    """The numbers of the cells' points, in order, and their sessions. Cells added later stand with their point."""
    numbers: dict[object, int] = {}
    cells: defaultdict[int, PackedRows[StoredSession]] = defaultdict(PackedRows)
    for each in stored:
        if "parent" not in each.labels:
            # A case has a scenario of its own.
            point = each.labels.get("point") if "case" in each.labels else each.scenario_id
            cells[numbers.setdefault(point, each.scenario_id)].append(each)
    in_order = sorted(cells)
    points = [number for number in in_order for _ in range(len(cells[number]))]
    return points, PackedRows(each for number in in_order for each in cells.pop(number))
