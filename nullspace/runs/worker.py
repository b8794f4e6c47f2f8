"""Puts a worker together from the operator's settings."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from nullspace.models.service import ModelServices
from nullspace.runs.services import ScenarioServices, SharedServices
from nullspace.runs.stored_settings import merge_stored_settings
from nullspace.settings import Settings
from nullspace_actors.tasks import open_service_nursery
from stores import Store, budget, open_writer
from supervisors.budget import WorkerBudget
from supervisors.worker import Worker


@asynccontextmanager
async def open_worker(
    store: Store, settings: Settings | None = None, *, keeps_off: bool = False
) -> AsyncIterator[Worker]:
    """Cancelling a scope around this block shuts the worker down, and leaves every session fit to resume."""
    given = settings or Settings()
    if (max_spend := given.max_spend) is not None:
        await store.transact(lambda db: budget.set_cap(db, max_spend, keeps_off=keeps_off))
    limit, settings = await store.transact(lambda db: (budget.read_limit(db), merge_stored_settings(db, given)))
    async with (
        open_writer(store, wall_time=settings.wall_time, poll_s=settings.poll_s) as writer,
        open_service_nursery() as nursery,
    ):
        cap = WorkerBudget(writer, limit)
        shared = SharedServices(settings, ModelServices(settings, store, cap, nursery), nursery)
        yield Worker(writer, cap, settings, lambda scenario: ScenarioServices(scenario, shared), nursery)
