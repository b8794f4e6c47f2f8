"""Puts a worker together from the operator's settings."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from typing import TYPE_CHECKING

from nullspace.runs.services import ScenarioServices, SharedServices
from nullspace.runs.stored_settings import with_stored_settings
from nullspace.settings import Settings
from nullspace_actors.tasks import open_service_nursery
from stores import Store, budget, open_writer
from supervisors.budget import WorkerBudget
from supervisors.worker import Worker

if TYPE_CHECKING:
    from nullspace.runs.tracing import Tracing


@asynccontextmanager
async def assemble_worker(
    store: Store, settings: Settings | None = None, *, separate: bool = False
) -> AsyncIterator[Worker]:
    """Opens a worker that may spend up to `settings.max_spend`: as the store's total or, if `separate`, on top of it.

    Cancelling a scope around this block shuts the worker down, and leaves every session fit to resume.
    """
    given = settings or Settings()
    limit, used, settings = await store.read(
        lambda db: (budget.read_limit(db), budget.spent_separately(db), with_stored_settings(db, given))
    )
    async with (
        _tracing(settings) as tracing,
        open_writer(store, wall_time=settings.wall_time, poll_s=settings.poll_s) as writer,
        open_service_nursery() as nursery,
    ):
        if separate:
            await store.transact(lambda db: budget.spend_separately(db, writer.id))
        cap = WorkerBudget(writer, settings.max_spend, limit, 0 if separate else used)
        shared = SharedServices(settings, store, cap, nursery)
        if tracing:
            cap.calls.watchers.append(tracing.watch_call)
            shared.extensions.append(tracing.watch_turns)
        yield Worker(writer, cap, settings, lambda scenario: ScenarioServices(scenario, shared), nursery)


def _tracing(settings: Settings) -> AbstractAsyncContextManager["Tracing | None"]:
    if not settings.trace:
        return nullcontext()
    from nullspace.runs.tracing import open_tracing  # OpenTelemetry is an extra

    return open_tracing(with_text=settings.trace_text)
