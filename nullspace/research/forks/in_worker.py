"""Forks that run inside a long-lived worker, beside its live sessions and under its own spending cap."""

import logging

from nullspace.research.forks.forking import ForkPlan, store_fork
from nullspace.settings import Settings
from nullspace_actors.sessions.replies import describe_failure
from stores import Connection, StoredSession, leases, sessions
from stores.hosting.requests import IdempotencyKey, once
from supervisors.worker import Worker

log = logging.getLogger("nullspace")


class WorkerForks:
    def __init__(self, worker: Worker, settings: Settings) -> None:
        self._worker, self._settings = worker, settings
        self._running: set[int] = set()

    async def start(self, plan: ForkPlan, keyed: IdempotencyKey | None) -> StoredSession:
        """Stores the fork, once for each key, and returns without waiting for it to run."""

        def store(db: Connection) -> list[dict[str, object]]:
            stored = store_fork(db, plan, self._settings)
            return [{"id": stored.id, "name": stored.name}]

        (made,) = await self._worker.store.transact(lambda db: once(db, keyed, store))
        return await self.go_on(made["name"])

    async def go_on(self, name: str) -> StoredSession:
        """Runs a stored fork, unless it has finished or is running."""
        stored = await self._worker.store.read(lambda db: sessions.named(db, name))
        if "parent" in stored.labels and not stored.finished and stored.id not in self._running:
            self._running.add(stored.id)
            self._worker.nursery.start_soon(self._run, stored)
        return stored

    async def _run(self, stored: StoredSession) -> None:
        writer = self._worker.writer
        try:
            await writer.claim([stored.id])
            await self._worker.supervise(stored)
        except Exception as error:  # which must not take the live sessions with it
            log.warning("cannot run a fork", extra={"session": stored.name, "cause": describe_failure(error)})
        writer.open_batch().jobs.append((stored.id, lambda db: leases.let_go(db, writer.id, stored.id)))
        await writer.flush()
        self._running.discard(stored.id)
