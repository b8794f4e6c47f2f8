"""The driver holds every cell under its lease, sends batches out, and commits what comes back.

Ray's own retries are off. A batch is sent again only from what the store holds, so none is counted twice.
"""

import logging
import math
import time
from collections.abc import Sequence
from typing import Any

import ray
import trio

from nullspace.research.cluster.shares import Shares
from nullspace.research.cluster.task import BatchResult, run_batch
from nullspace.research.sweeps.batch import LIVE_CELLS, OnFinished
from nullspace.research.sweeps.bundle import CodeBundle
from nullspace.research.sweeps.retries import ProcessLost, Retries
from nullspace.runs.progress import OnTally, TallySum
from nullspace.runs.worker import assemble_worker
from nullspace.settings import Settings
from nullspace_actors.errors import CannotContinue
from nullspace_actors.units import dollars
from nullspace_actors.version import VERSION
from stores import Connection, Store, StoredSession, budget, leases
from stores.research import cells as stored_cells
from stores.research import transfer
from supervisors.worker import Worker

log = logging.getLogger("nullspace")

_BATCHES_PER_SLOT = 4  # so that a lost worker, or a slow one, holds up little


async def run_on_ray(
    store: Store,
    cells: Sequence[StoredSession],
    settings: Settings,
    bundle: CodeBundle,
    jobs: int | None,
    on_finished: OnFinished,
    on_tally: OnTally,
) -> None:
    if not cells:
        return
    slots = jobs or max(1, int(ray.cluster_resources().get("CPU", 0)))
    size = min(LIVE_CELLS, math.ceil(len(cells) / (slots * _BATCHES_PER_SLOT)))
    async with assemble_worker(store, settings) as worker:
        await worker.writer.claim([cell.id for cell in cells])
        retries = Retries(store, _Driver(worker, bundle, slots, on_finished, on_tally).attempt, slots, worker.writer.id)
        await retries.run([cells[start : start + size] for start in range(0, len(cells), size)])


class _Driver:
    def __init__(
        self, worker: Worker, bundle: CodeBundle, slots: int, on_finished: OnFinished, on_tally: OnTally
    ) -> None:
        self._tallies = TallySum(on_tally)
        self._worker, self._on_finished = worker, on_finished
        self._bundle = ray.put(bundle)
        self._task: Any = ray.remote(max_retries=0)(run_batch)
        self._shares = Shares(worker, slots)
        self._threads = trio.CapacityLimiter(slots)

    async def attempt(self, batch: Sequence[StoredSession]) -> None:
        ids = {cell.id for cell in batch}
        while ids and not self._shares.exhausted:
            ids = await self._send(ids)
        if ids:
            cap, writer, now = dollars(self._worker.budget.limit.cap or 0), self._worker.writer.id, time.time()
            detail = f"the spending cap of {cap} cannot cover another turn; raise it with --max-spend"
            await self._worker.store.transact(lambda db: stored_cells.halt(db, ids, "cap_reached", detail, now, writer))

    async def _send(self, ids: set[int]) -> set[int]:
        """Returns the cells that must go out again."""
        store, writer = self._worker.store, self._worker.writer
        rows = await store.transact(lambda db: transfer.pack(db, ids))
        async with self._shares.hold() as share:
            result = await self._call(rows, share.limit)
            share.spent = result.spent
        now, money = writer.wall_time(), writer.money()

        def merge(db: Connection) -> tuple[set[int], set[int]]:
            leases.renew(db, writer.id, now, *money)  # refuses a driver that has lost its lease
            return transfer.merge(db, result.rows), stored_cells.finished(db, ids)

        overtaken, finished = await store.transact(merge)
        self._on_finished(list(finished))
        with self._tallies.part() as on_tally:
            on_tally(result.tally)
        for level, text in result.logs:
            log.log(level, "%s", text)
        if result.refusal:
            raise result.refusal
        if result.underfunded and not result.spent:
            self._shares.was_too_small(share)
        return overtaken | result.underfunded

    async def _call(self, rows: transfer.SessionRows, share: budget.SpendingLimit) -> BatchResult:
        future = self._task.remote(rows, self._bundle, share, VERSION)
        try:
            result: BatchResult = await trio.to_thread.run_sync(
                ray.get, future, abandon_on_cancel=True, limiter=self._threads
            )
        except ray.exceptions.RayTaskError as error:
            advice = "every node needs this version of nullspace-actors, with the extras that the scenario uses"
            raise CannotContinue(f"a Ray task failed: {str(error.cause).strip().splitlines()[-1:]}; {advice}") from None
        except ray.exceptions.RayError as error:
            raise ProcessLost(f"Ray reports {type(error).__name__}") from None
        except trio.Cancelled:
            ray.cancel(future, force=True)
            raise
        return result
