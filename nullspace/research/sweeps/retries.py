"""What happens when a process dies under a batch of cells.

Its unfinished cells go on in two halves. A cell that kills whatever runs it thus ends up alone, where it fails
without taking others with it.
"""

import logging
import time
from collections.abc import Awaitable, Callable, Sequence

import trio

from nullspace_actors.tasks import open_service_nursery
from stores import Store, StoredSession
from stores.research import cells as stored_cells

log = logging.getLogger("nullspace")

Attempt = Callable[[Sequence[StoredSession]], Awaitable[None]]

_ATTEMPTS_ALONE = 2
_LOSSES_WITHOUT_PROGRESS = 24  # more than it takes to single out one cell of the largest sweep


class ProcessLost(Exception):
    """The process that ran a batch is gone. The message says how."""


class Retries:
    def __init__(self, store: Store, attempt: Attempt, slots: int, writer: int = 0) -> None:
        """`writer` is the lease under which the cells are held, if the caller holds them."""
        self._store, self._attempt, self._writer = store, attempt, writer
        self._slots = trio.CapacityLimiter(slots)
        self._losses_left = self._most_losses = _LOSSES_WITHOUT_PROGRESS + slots
        self._last_loss = ""

    async def run(self, batches: Sequence[Sequence[StoredSession]]) -> None:
        # The inner nursery waits for every batch, and the outer one takes an error out of its group.
        async with open_service_nursery(), trio.open_nursery() as nursery:
            for batch in batches:
                await nursery.start(self._run_batch, batch)

    async def _run_batch(self, batch: Sequence[StoredSession], task_status: trio.TaskStatus[None]) -> None:
        left = batch
        async with self._slots:
            task_status.started()
            for _ in range(_ATTEMPTS_ALONE if len(batch) == 1 else 1):
                if left and self._losses_left > 0:
                    left = await self._try(left)
        if left and len(batch) > 1 and self._losses_left > 0:
            await self.run([half for half in (left[::2], left[1::2]) if half])
        elif left:
            ids, now, detail = [cell.id for cell in left], time.time(), f"its process keeps dying: {self._last_loss}"
            await self._store.transact(lambda db: stored_cells.halt(db, ids, "crashed", detail, now, self._writer))

    async def _try(self, batch: Sequence[StoredSession]) -> Sequence[StoredSession]:
        """Returns the cells that a lost process left unfinished."""
        try:
            await self._attempt(batch)
        except ProcessLost as loss:
            self._last_loss = str(loss)
        else:
            self._losses_left = self._most_losses
            return []
        done = await self._store.transact(lambda db: stored_cells.finished(db, [cell.id for cell in batch]))
        self._losses_left = self._most_losses if done else self._losses_left - 1
        log.warning(
            "note: a process was lost with %d of its cells unfinished: %s", len(batch) - len(done), self._last_loss
        )
        return [cell for cell in batch if cell.id not in done]
