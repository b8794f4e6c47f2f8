"""Reading the store as a study."""

from collections.abc import Callable
from typing import Any, TypeVar

import trio

from nullspace_console.api.endpoints import ApiRequest, endpoint
from nullspace_console.api.reading import study
from nullspace_console.api.reading.kept_study import StudyReading
from nullspace_console.api.reading.study import CellPage, CellQuery, FigurePage, FigureQuery, StudyOutline, StudyQuery

Answer = TypeVar("Answer")


@endpoint("GET", "/study", query=StudyQuery)
async def get_study(request: ApiRequest) -> StudyOutline:
    """Show the store as a study: its size, its measures and groups, and what to beware of."""
    reading, is_current = await request.backend.study.latest()
    return await trio.to_thread.run_sync(study.read_outline, reading, request.query, is_current)


@endpoint("GET", "/study/summary", query=FigureQuery)
async def get_study_summary(request: ApiRequest) -> FigurePage:
    """Give one measure's mean at each point of the grid."""
    return await _read(request, study.read_means)


@endpoint("GET", "/study/contrasts", query=FigureQuery)
async def get_study_contrasts(request: ApiRequest) -> FigurePage:
    """Give one measure's contrasts: each value of an axis against its first."""
    return await _read(request, study.read_contrasts)


@endpoint("GET", "/study/cells", query=CellQuery)
async def get_study_cells(request: ApiRequest) -> CellPage:
    """List the cells behind a mean or a contrast, with those that it leaves out."""
    return await _read(request, study.read_cells)


async def _read(request: ApiRequest, work: Callable[[StudyReading, Any], Answer]) -> Answer:
    reading, _ = await request.backend.study.latest()
    return await trio.to_thread.run_sync(work, reading, request.query)
