"""The operator who deletes a session of a simulated scenario, from another process, and sees that it is gone."""

from collections.abc import Callable, Sequence

import trio

from nullspace.live import deleting
from nullspace.testing.harness.monitor import WorkerMonitor
from nullspace.testing.simulator.simulation import Simulation
from stores import Connection, StoredSession, deletions
from stores.simulated import Result
from stores.store import serve_store


class Deleter:
    """It is also the driver of its own store, which lets it see the very commit that deletes a session."""

    name = "the simulated store"

    def __init__(
        self,
        simulation: Simulation,
        monitor: WorkerMonitor,
        sessions: Sequence[StoredSession],
        alert_workers: Callable[[], None],
    ) -> None:
        self._simulation, self._monitor, self._alert_workers = simulation, monitor, alert_workers
        self._left = list(sessions)
        self._under_way: dict[int, trio.CancelScope | None] = {}  # with the scope of one that is to be cut short
        self._ends: list[trio.Event] = []

    def delete(self, *, cut_short: bool) -> None:
        """Deletes a session. If `cut_short`, the command ends after its first commit, and others must finish."""
        if self._left:
            stored = self._left.pop(self._simulation.random.randrange(len(self._left)))
            self._ends.append(ended := trio.Event())
            self._simulation.start_outside(lambda: self._delete(stored, cut_short, ended))

    async def _delete(self, stored: StoredSession, cut_short: bool, ended: trio.Event) -> None:
        simulation, began_s = self._simulation, trio.current_time()
        async with serve_store(self) as store:
            with trio.CancelScope() as scope:
                self._under_way[stored.id] = scope if cut_short else None
                await deleting.delete_session(store, stored.name, wall_time=simulation.date)
                simulation.timeline.note("operator", f"is told that {stored.name} is deleted")
                self._check_erased(stored.id)
                # After that long it answers without the worker, which may yet send a call that it has recorded.
                if trio.current_time() < began_s + deleting.PATIENCE_S:
                    self._monitor.acknowledged_deletions.add(stored.id)
        ended.set()

    def before_disk_wait(self) -> None:
        pass

    async def run(self, work: Callable[[Connection], Result]) -> Result:
        await trio.lowlevel.cancel_shielded_checkpoint()
        result = work(db := self._simulation.db)
        for session in [each for each in self._under_way if deletions.is_deleted(db, each)]:
            self._simulation.timeline.note("operator", f"deletes session {session}")
            self._monitor.forget(session)
            self._alert_workers()
            if scope := self._under_way.pop(session):
                scope.cancel()
        return result

    async def finish(self) -> None:
        """Waits for the deletions, erases what they have left as the next one would, and checks that all is gone."""
        for ended in self._ends:
            await ended.wait()
        if self._ends:
            async with serve_store(self) as store:
                await deleting.erase_deleted(store, patience_s=0)
        for session in self._monitor.deleted:
            self._check_erased(session)

    def _check_erased(self, session: int) -> None:
        if tables := self._simulation.db.tables_with_rows_of(session):
            self._simulation.fail("deleted-is-gone", f"session {session} is deleted, and has rows in {tables[0]}")
