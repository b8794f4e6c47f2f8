"""The worker as a whole."""

import time
from functools import cache
from importlib.metadata import version
from typing import Any

import trio
from attrs import frozen
from starlette.responses import Response

from nullspace.live.steering import switch_paid
from nullspace.shipped import shipped_scenarios
from nullspace_actors.minds.custom import MINDS
from nullspace_actors.scenario.document import Document
from nullspace_actors.units import Credits
from nullspace_actors.validation import read_written, setting
from nullspace_console.api import metrics
from nullspace_console.api.endpoints import ENDPOINTS, Call, endpoint
from nullspace_console.api.openapi import describe_api
from nullspace_console.api.problems import Problem
from nullspace_console.api.site import Site
from stores import Connection, budget
from stores.hosting import alarms, listing

_HEALTHY_WITHIN_S = 5


@frozen(kw_only=True)
class Paid:
    on: bool
    allowed: bool = setting("Whether this worker was started with --max-spend.")
    cap: Credits | None
    spent: Credits = setting("What counts against the cap, over the store's whole life.")


@frozen
class PaidSwitch:
    on: bool = setting("Off, no paid call starts; one that is under way ends as usual.")


@frozen
class Shipped:
    name: str
    description: str
    text: str


@frozen(kw_only=True)
class WorkerView:
    version: str
    store: str
    read_only: bool
    now: float = setting("Unix seconds.")
    paid: Paid
    sessions: dict[str, int] = setting("How many there are in each state, and the `total`.")
    in_memory: int
    workers: int = setting("How many share the store.")
    minds: list[str]
    scenarios: list[Shipped]
    default_model: str | None


@frozen
class Health:
    status: str


@endpoint("GET", "/health", access="anyone")
async def get_health(call: Call) -> Health:
    """Check that the server answers and that its store does. It needs no token."""
    host = call.site.hosting
    with trio.move_on_after(_HEALTHY_WITHIN_S):
        await (host.store.transact(budget.read_limit) if host else call.site.read(budget.read_limit))
        return Health("ok")
    raise Problem(503, f"the store has not answered for {_HEALTHY_WITHIN_S} s; another process may hold its lock")


@endpoint("GET", "/worker")
async def get_worker(call: Call) -> WorkerView:
    """Show the worker: its sessions by state, its spending, and what it offers for new sessions."""
    site = call.site

    def read(db: Connection) -> WorkerView:
        return WorkerView(
            version=_version(),
            store=site.path.name,
            read_only=site.hosting is None,
            now=time.time(),
            paid=_paid(site, db),
            sessions=listing.counts(db),
            in_memory=len(site.hosting.held) if site.hosting else 0,
            workers=alarms.count_hosts(db),
            minds=_minds(),
            scenarios=_shipped(),
            default_model=site.default_model,
        )

    return await site.read(read)


@endpoint("PUT", "/paid", body=PaidSwitch)
async def put_paid(call: Call) -> Paid:
    """Switch paid execution off at once, or back on."""
    await switch_paid(call.site.host, read_written(PaidSwitch, call.data).on, call.keyed)
    return await call.site.read(lambda db: _paid(call.site, db))


@endpoint("GET", "/metrics", media_type="text/plain")
async def get_metrics(call: Call) -> Response:
    """Give Prometheus metrics."""
    counts, paid = await call.site.read(lambda db: (listing.counts(db), _paid(call.site, db)))
    return metrics.exposition(call.site, counts, paid_on=paid.on, spent=paid.spent, cap=paid.cap)


@endpoint("GET", "/openapi.json", access="anyone")
async def get_openapi(call: Call) -> dict[str, Any]:
    """Describe this API. It needs no token."""
    return await call.site.read(lambda db: describe_api(tuple(ENDPOINTS), _version()))


def _paid(site: Site, db: Connection) -> Paid:
    if site.hosting is None:
        return Paid(on=False, allowed=False, cap=budget.read_limit(db).cap, spent=budget.spent(db))
    own, allowed = site.hosting.worker.budget, site.hosting.settings.max_spend is not None
    return Paid(on=own.allows_paid, allowed=allowed, cap=own.limit.cap, spent=budget.spent(db))


@cache
def _version() -> str:
    return version("nullspace-actors")


@cache
def _minds() -> list[str]:
    return MINDS.names()


@cache
def _shipped() -> list[Shipped]:
    texts = {name: path.read_text("utf-8") for name, path in shipped_scenarios().items()}
    return [Shipped(name, _description(text), text) for name, text in texts.items()]


def _description(text: str) -> str:
    heading = text.partition("\n")[0].removeprefix("# ") if text.startswith("# ") else ""
    return str(Document("scenario", text.encode()).data.get("description", heading))
