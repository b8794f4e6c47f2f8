"""The long-lived worker, put together from the operator's settings."""

import functools
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from nullspace.live.deleting import finish_deletions
from nullspace.runs.preparing import prepare_scenario
from nullspace.runs.stored_settings import record_spending, with_stored_settings
from nullspace.runs.worker import assemble_worker
from nullspace.settings import Settings
from nullspace_actors.tasks import open_service_nursery
from stores import deletions
from stores.store import Connection, Store
from supervisors.hosting.host import SessionHost

log = logging.getLogger("nullspace")


class LiveHost(SessionHost):
    """A session host that also knows the operator's settings, by which new sessions are checked."""

    settings: Settings


@asynccontextmanager
async def open_host(store: Store, settings: Settings | None = None) -> AsyncIterator[LiveHost]:
    """Runs the store's wall-clock sessions for as long as the block lasts. Leaving it is a shutdown, not a stop.

    Paid execution needs `settings.max_spend`, whatever an earlier worker was allowed. If the operator has switched
    it off, it stays off.
    """
    given = settings or Settings()

    def admit(db: Connection) -> list[int]:
        with_stored_settings(db, given)
        record_spending(db, given)
        return deletions.unerased(db)

    unerased = await store.transact(admit)
    async with assemble_worker(store, given) as worker:
        assert isinstance(worker.settings, Settings)
        if worker.settings.max_spend is not None and not worker.budget.allows_paid:
            log.warning("paid execution was switched off, and stays off until `nullspace paid on`")
        host = LiveHost(worker, functools.partial(prepare_scenario, settings=worker.settings))
        async with open_service_nursery() as nursery, host.running():  # in this order, so that turns stop first
            nursery.start_soon(functools.partial(finish_deletions, worker.writer, any_unerased=bool(unerased)))
            yield host
