"""Running some of a sweep's cells in one trio loop, wherever that is."""

from collections.abc import Callable, Sequence

import attrs
import trio

from nullspace.research.measures.taking import Measurer
from nullspace.runs.progress import OnTally, Tallier
from nullspace.runs.worker import assemble_worker
from nullspace.settings import Settings
from stores import Store, StoredSession
from stores.journal import Batch
from stores.research import cells as stored_cells
from stores.research import measured

OnFinished = Callable[[list[int]], None]
"""Called with the ids of cells that have finished, once that is on disk."""

LIVE_CELLS = 64
"""Enough to share commits and to keep a provider busy. With more, a cap would leave many cells half done."""
_MEASURED_PER_COMMIT = 256


async def run_cells(
    store: Store, cells: Sequence[StoredSession], settings: Settings, on_finished: OnFinished, on_tally: OnTally
) -> None:
    def count(batch: Batch) -> None:
        if finished := [session for session, (_, has_ended, _) in batch.summaries.items() if has_ended]:
            on_finished(finished)

    done = await store.transact(lambda db: stored_cells.finished(db, [cell.id for cell in cells]))
    if unfinished := [cell for cell in cells if cell.id not in done]:
        live = min(settings.live_sessions, max(LIVE_CELLS, 2 * (settings.model_concurrency or 0)))
        async with assemble_worker(store, attrs.evolve(settings, live_sessions=live)) as worker:
            worker.writer.on_commit.append(count)
            tallier = Tallier(worker, on_tally)
            await worker.run_sessions(unfinished)
            tallier.report()


async def measure_cells(store: Store, cells: Sequence[StoredSession], measurer: Measurer) -> None:
    """Measures the cells that have finished. No lease is held meanwhile, so a slow measure cannot lose one."""
    done = await store.transact(lambda db: stored_cells.finished(db, [cell.id for cell in cells]))
    finished = [cell for cell in cells if cell.id in done]
    for start in range(0, len(finished), _MEASURED_PER_COMMIT):
        rows = []
        for cell in finished[start : start + _MEASURED_PER_COMMIT]:
            await trio.lowlevel.checkpoint()
            taken = measurer.take(cell)
            rows.append((cell.id, taken.seq, taken.packed()))
        await store.transact(lambda db, rows=rows: measured.put(db, rows))  # type: ignore[misc]
