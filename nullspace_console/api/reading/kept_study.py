"""The store as a study, kept between requests, since reading thousands of cells takes seconds."""

import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import trio

from nullspace.research.measures.contrasts import Contrast
from nullspace.research.measures.taking import Measurer
from nullspace.research.study import GridPoint, Study, assemble
from nullspace_actors.errors import BadInput
from nullspace_actors.registry import suggest
from nullspace_actors.scenario.templates.naming import value_as_text
from nullspace_actors.units import quote
from nullspace_console.rendering.labels import GridLabels
from nullspace_console.rendering.status import describe_totals
from nullspace_console.rendering.studies import name_of_study, rank_measures, study_warnings
from stores import Connection, Reader
from stores.reader import ReaderPool

_REST_FACTOR = 4  # a changing store is not read again until this many times a reading's length has passed


class StudyPart:
    """A study, or one group's part of it, with what its pages share."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.points: dict[int, GridPoint] = dict(enumerate(study.by_point(), 1))
        self.labels, self.measures = GridLabels(study), rank_measures(study)
        self._contrasts: dict[str, Sequence[Contrast]] = {}

    def contrasts(self, measure: str) -> Sequence[Contrast]:
        if measure not in self._contrasts:
            self._contrasts[measure] = self.study.contrasts_of([measure])
        return self._contrasts[measure]

    def sides_of(self, contrast: Contrast) -> tuple[int, int]:
        """The numbers of the point that it is about, and of that point's baseline."""
        at_value, at_baseline = ({**contrast.parameters, contrast.axis: v} for v in (contrast.value, contrast.baseline))
        return self._numbers[self._key_of(at_value)], self._numbers[self._key_of(at_baseline)]

    @cached_property
    def _numbers(self) -> dict[tuple[str, ...], int]:
        return {self._key_of(dict(point.cells[0].parameters)): number for number, point in self.points.items()}

    def _key_of(self, parameters: dict[str, object]) -> tuple[str, ...]:
        return tuple(value_as_text(parameters.get(key)) for key in self.labels.varied)


class StudyReading:
    """The study as the store held it at one time. Measures are as the sweep took them, so no user's code runs."""

    def __init__(self, db: Connection, path: Path) -> None:
        self.read_at, measurer = time.time(), Measurer(Reader(db), path, afresh=False)
        self.study = assemble(measurer, packed=True)
        self.name = name_of_study(measurer)
        self.ids = {each.name: each.id for each in measurer.reader.each_session()}
        self.totals, self.warnings = describe_totals(self.study), study_warnings(self.study)
        self._parts: dict[str | None, StudyPart] = {}

    def part(self, group: str | None) -> StudyPart:
        if group not in self._parts:
            if group is not None and group not in self.study.by_group:
                raise BadInput(f"unknown group {quote(group)}; {suggest(group, self.study.by_group)}")
            self._parts[group] = StudyPart(self.study if group is None else self.study.by_group[group])
        return self._parts[group]


class KeptStudy:
    def __init__(self, path: Path, readers: ReaderPool) -> None:
        self._path, self._readers, self._lock = path, readers, trio.Lock()
        self._reading: StudyReading | None = None
        self._stamp: object = None
        self._rest_until = 0.0

    async def latest(self) -> tuple[StudyReading, bool]:
        """The latest reading, and whether the store's files are still as it found them."""
        async with self._lock:
            stamp, began = self._stamp_of_files(), trio.current_time()
            if self._reading is None or (stamp != self._stamp and began >= self._rest_until):
                self._reading = await self._readers.read(lambda db: StudyReading(db, self._path))
                self._stamp, ended = stamp, trio.current_time()
                self._rest_until = ended + _REST_FACTOR * (ended - began)
            return self._reading, stamp == self._stamp

    def _stamp_of_files(self) -> list[tuple[int, int]]:
        stamp = []
        for path in (self._path, Path(f"{self._path.resolve()}-wal")):
            try:
                status = path.stat()
            except FileNotFoundError:
                continue
            if status.st_size:  # a reader may leave an empty write-ahead log
                stamp.append((status.st_mtime_ns, status.st_size))
        return stamp
