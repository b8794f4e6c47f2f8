"""A store read as a study: its cells, their measures and the means."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby

from attrs import Factory, frozen

from nullspace.research.measures.summary import Cell, Estimate, estimate
from nullspace.research.measures.taking import Measurer
from nullspace.runs.results import Run, read_standing
from stores import StoredSession, open_reader


@frozen
class GridPoint:
    cells: tuple[Cell, ...]
    estimates: tuple[Estimate, ...]


@frozen
class Study(Run):
    """A `Run` with measures. Forks are no part of it, as they are not independent of their parents."""

    cells: tuple[Cell, ...] = ()
    summary: tuple[Estimate, ...] = ()
    faults: Mapping[str, int] = Factory(dict)  # in how many cells each of a user's measures failed, and how

    @property
    def varied(self) -> list[str]:
        """The parameters that differ between cells."""
        points = list({cell.point: cell.parameters for cell in self.cells}.values())
        keys = dict.fromkeys(key for point in points for key in point)
        return [key for key in keys if any(point.get(key) != points[0].get(key) for point in points)]

    def by_point(self) -> list[GridPoint]:
        groups = [tuple(group) for _, group in groupby(self.cells, lambda cell: cell.point)]
        size = len(self.summary) // max(1, len(groups))  # every point has an estimate of every measure
        return [GridPoint(group, self.summary[at * size : (at + 1) * size]) for at, group in enumerate(groups)]

    @property
    def failed(self) -> list[str]:
        """The cells that did not finish, executed no turn, or did not meet the scenario's expectations."""
        faulty = {*(each.session for each in self.unmet), *self.none_executed}
        return [cell.session for cell in self.cells if not cell.finished or cell.session in faulty]

    @property
    def ok(self) -> bool:
        return super().ok and not self.faults


def read_study(db: str | os.PathLike[str], *, phrases: Sequence[str] = ()) -> Study:
    """Reads any store as a study. Registered measures are taken anew, and the rest are as a sweep took them."""
    with open_reader(db) as reader:
        return assemble(Measurer(reader, db, phrases))


def assemble(measurer: Measurer) -> Study:
    summaries, cells, unmet, checked = [], [], [], 0
    faults: Counter[str] = Counter()
    chosen = _by_point(measurer.reader.sessions())
    for stored in chosen:
        summaries.append(summary := measurer.reader.summary(stored))
        taken, parameters = measurer.read(stored), measurer.parameters(stored)
        replicate = stored.labels.get("replicate")
        assert taken.quality is not None
        cells.append(
            Cell(stored.name, stored.scenario_id, parameters, replicate, summary.finished, taken.session, taken.quality)
        )
        checked += taken.checked
        unmet += taken.unmet
        if summary.finished:
            faults.update(f"the measure {name!r} failed: {why}" for name, why in taken.faults.items())
    results = tuple(cells), tuple(estimate(cells)), dict(faults)
    standing = read_standing(measurer.reader, chosen)
    return Study(measurer.db, tuple(summaries), checked, tuple(unmet), *results, **standing)


def _by_point(stored: Sequence[StoredSession]) -> list[StoredSession]:
    """Replicates that were added later stand with their point."""
    return sorted((each for each in stored if "parent" not in each.labels), key=lambda each: each.scenario_id)
