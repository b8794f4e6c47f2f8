"""Sessions as the API shows them. Times are seconds from the session's start."""

from collections.abc import Collection, Container
from typing import Any

from attrs import frozen

from nullspace.live.reading.obstacles import Obstacle, find_obstacles
from nullspace_actors.state.summary import SessionSummary, is_stuck
from nullspace_actors.units import Credits
from nullspace_actors.validation import setting
from stores import Connection, Reader
from stores.hosting import listing
from stores.hosting.listing import ListedRow, ListQuery

_MEMBERS_LISTED = 12


@frozen
class ListedMember:
    """An entity or a resident, as a list of sessions shows it."""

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
    stuck: bool = setting("Whether no member can act, although it has not ended.")
    runs_here: bool = setting("Whether this worker is running it just now, which may be so of a fork too.")
    obstacles: list[Obstacle] = setting("What keeps members from acting.")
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
    """One session, as a list of sessions shows it."""

    entities: list[ListedMember] = setting(f"The first {_MEMBERS_LISTED}.")
    residents: list[ListedMember] = setting(f"The first {_MEMBERS_LISTED}.")


@frozen
class SessionList:
    """A page of the list of sessions."""

    sessions: list[ListedSession]
    next: int | None = setting("Pass it as `after` for the next page.")
    total: int = setting("How many match.")


def list_sessions(db: Connection, query: ListQuery, running: Container[int] = ()) -> SessionList:
    found, total = listing.page(db, query)
    rows = [
        listed_session(each, Reader(db).summary(each.stored, each.summary), running) for each in found[: query.limit]
    ]
    return SessionList(rows, rows[-1].id if len(found) > query.limit else None, total)


def listed_session(listed: ListedRow, summary: SessionSummary, running: Container[int]) -> ListedSession:
    return ListedSession(
        **row_fields(listed, summary, running),
        entities=[ListedMember(each.name, each.state, each.reason) for each in summary.entities[:_MEMBERS_LISTED]],
        residents=[ListedMember(each.name, each.state, each.reason) for each in summary.residents[:_MEMBERS_LISTED]],
    )


def row_fields(
    listed: ListedRow, summary: SessionSummary, running: Container[int], refused_outside: Collection[str] = ()
) -> dict[str, Any]:
    same = ("name", "state", "finished", "turns", "messages", "cycles", "compute", "treasury", "spent", "t", "seed")
    return {name: getattr(summary, name) for name in (*same, "digest")} | {
        "id": listed.stored.id,
        "reason": "cannot_run" if listed.trouble else summary.reason,
        "detail": listed.trouble or summary.detail,
        "stuck": is_stuck(summary),
        "runs_here": listed.stored.id in running and not summary.finished,
        "obstacles": find_obstacles(summary, refused_outside),
        "started_at": listed.stored.started_at,
        "labels": dict(listed.stored.labels),
        "entity_count": len(summary.entities),
        "resident_count": len(summary.residents),
    }
