"""Sessions as the API shows them. Times are seconds from the session's start."""

from typing import Any, Literal

import orjson
from attrs import frozen

from nullspace_actors.state.serialization import converter
from nullspace_actors.state.summary import SessionSummary
from nullspace_actors.units import Credits
from nullspace_actors.validation import setting
from stores import Connection, Reader
from stores.hosting import listing
from stores.hosting.listing import ListedRow, Standing

_MEMBERS_LISTED = 12


@frozen(kw_only=True)
class ListQuery:
    limit: int = setting("How many sessions.", 50, least=1, most=1_000)
    after: int | None = setting("The `next` of the page before.", None, least=0, most=2**62)
    offset: int = setting("How many to skip.", 0, least=0, most=2**62)
    q: str = setting("Only names that hold this text, in any case.", "")
    state: Standing | None = setting("Only sessions in this state. A finished one is in no other.", None)
    order: Literal["newest", "oldest"] = setting("Which come first.", "newest")


@frozen
class Member:
    name: str
    state: str
    reason: str | None


@frozen(kw_only=True)
class SessionRow:
    id: int
    name: str
    state: str
    reason: str | None = setting("Why no turn starts, if none does.")
    detail: str | None
    finished: bool
    turns: int
    messages: int
    cycles: int
    compute: Credits
    treasury: Credits
    spent: Credits
    t: float = setting("The time of its last event.")
    seed: int
    digest: str
    started_at: float | None = setting("Unix seconds, or null for a run in virtual time.")
    labels: dict[str, Any]
    entity_count: int
    resident_count: int


@frozen(kw_only=True)
class ListedSession(SessionRow):
    entities: list[Member] = setting(f"The first {_MEMBERS_LISTED}.")
    residents: list[Member] = setting(f"The first {_MEMBERS_LISTED}.")


@frozen
class SessionList:
    sessions: list[ListedSession]
    next: int | None = setting("Pass it as `after` for the next page.")
    total: int = setting("How many match.")


def list_sessions(db: Connection, query: ListQuery) -> SessionList:
    found, total = listing.page(
        db,
        text=query.q,
        standing=query.state,
        newest=query.order == "newest",
        after=query.after,
        offset=query.offset,
        most=query.limit + 1,
    )
    rows = [listed_session(each, _summary(db, each)) for each in found[: query.limit]]
    return SessionList(rows, rows[-1].id if len(found) > query.limit else None, total)


def _summary(db: Connection, listed: ListedRow) -> SessionSummary:
    if listed.summary:
        return converter.structure(orjson.loads(listed.summary), SessionSummary)
    return Reader(db).summary(listed.stored)


def listed_session(listed: ListedRow, summary: SessionSummary) -> ListedSession:
    return ListedSession(
        **row_fields(listed, summary),
        entities=[Member(each.name, each.state, each.reason) for each in summary.entities[:_MEMBERS_LISTED]],
        residents=[Member(each.name, each.state, each.reason) for each in summary.residents[:_MEMBERS_LISTED]],
    )


def row_fields(listed: ListedRow, summary: SessionSummary) -> dict[str, Any]:
    same = ("name", "state", "finished", "turns", "messages", "cycles", "compute", "treasury", "spent", "t", "seed")
    return {name: getattr(summary, name) for name in (*same, "digest")} | {
        "id": listed.stored.id,
        "reason": "cannot_run" if listed.trouble else summary.reason,
        "detail": listed.trouble or summary.detail,
        "started_at": listed.stored.started_at,
        "labels": dict(listed.stored.labels),
        "entity_count": len(summary.entities),
        "resident_count": len(summary.residents),
    }
