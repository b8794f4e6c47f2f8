"""The worker as a whole."""

import time
from functools import cache
from typing import Any

import trio
from attrs import frozen
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.responses import Response

from nullspace.live.operations import PaidExecution
from nullspace.shipped import shipped_scenarios
from nullspace_actors.minds.custom import MINDS
from nullspace_actors.scenario.document import Document
from nullspace_actors.validation import read_written, setting
from nullspace_actors.version import VERSION
from nullspace_console.api.endpoints import ApiRequest, endpoint
from nullspace_console.api.metrics import WorkerCollector
from nullspace_console.api.openapi import describe_api
from nullspace_console.api.problems import Problem
from stores import Connection, budget, settings
from stores.hosting import due_times, listing

_HEALTHY_WITHIN_S = 5


@frozen
class PaidSwitch:
    on: bool = setting("Off, no paid call starts; one that is under way ends as usual.")


@frozen
class ShippedScenario:
    name: str
    description: str
    text: str


@frozen(kw_only=True)
class WorkerDetail:
    version: str
    store: str
    read_only: bool
    is_study: bool = setting("Whether the store holds a sweep, or a run over cases.")
    now: float = setting("Unix seconds.")
    paid: PaidExecution
    sessions: dict[str, int] = setting("How many there are in each state, and the `total`.")
    in_memory: int
    workers: int = setting("How many share the store.")
    minds: list[str]
    scenarios: list[ShippedScenario]
    default_model: str | None


@frozen
class Health:
    status: str


@endpoint("GET", "/health", access="anyone")
async def get_health(request: ApiRequest) -> Health:
    """Check that the server answers and that its store does. It needs no token."""
    host = request.backend.hosting
    with trio.move_on_after(_HEALTHY_WITHIN_S):
        await (host.store.transact(budget.read_limit) if host else request.backend.readers.read(budget.read_limit))
        return Health("ok")
    raise Problem(503, f"the store has not answered for {_HEALTHY_WITHIN_S} s; another process may hold its lock")


@endpoint("GET", "/worker")
async def get_worker(request: ApiRequest) -> WorkerDetail:
    """Show the worker: its sessions by state, its spending, and what it offers for new sessions."""
    backend = request.backend

    def read(db: Connection) -> WorkerDetail:
        return WorkerDetail(
            version=VERSION,
            store=backend.path.name,
            read_only=backend.hosting is None,
            is_study=settings.has(db, "sweep") or settings.has(db, "cases"),
            now=time.time(),
            paid=backend.operations.read_paid(db),
            sessions=listing.counts(db),
            in_memory=len(backend.hosting.held) if backend.hosting else 0,
            workers=due_times.count_hosts(db),
            minds=_minds(),
            scenarios=_shipped(),
            default_model=backend.default_model,
        )

    return await backend.readers.read(read)


@endpoint("GET", "/paid")
async def get_paid(request: ApiRequest) -> PaidExecution:
    """Show whether paid calls may start, and how much of the spending cap is used."""
    return await request.backend.operations.paid()


@endpoint("PUT", "/paid", body=PaidSwitch)
async def put_paid(request: ApiRequest) -> PaidExecution:
    """Switch paid execution off at once, or back on."""
    return await request.backend.operations.switch_paid(read_written(PaidSwitch, request.data).on, request.keyed)


@endpoint("GET", "/metrics", media_type="text/plain")
async def get_metrics(request: ApiRequest) -> Response:
    """Give Prometheus metrics."""
    counts, paid = await request.backend.readers.read(
        lambda db: (listing.counts(db), request.backend.operations.read_paid(db))
    )
    collector = WorkerCollector(request.backend, counts, paid.on, paid.spent, paid.cap)
    return Response(generate_latest(collector), headers={"Content-Type": CONTENT_TYPE_LATEST})


@endpoint("GET", "/openapi.json", access="anyone")
async def get_openapi(request: ApiRequest) -> dict[str, Any]:
    """Describe this API. It needs no token."""
    return await trio.to_thread.run_sync(describe_api)


@cache
def _minds() -> list[str]:
    return MINDS.names()


@cache
def _shipped() -> list[ShippedScenario]:
    texts = {name: path.read_text("utf-8") for name, path in shipped_scenarios().items()}
    return [ShippedScenario(name, _description(text), text) for name, text in texts.items()]


def _description(text: str) -> str:
    heading = text.partition("\n")[0].removeprefix("# ") if text.startswith("# ") else ""
    return str(Document("scenario", text.encode()).data.get("description", heading))
