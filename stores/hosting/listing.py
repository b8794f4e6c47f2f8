"""Finding sessions among very many, without restoring any."""

import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import orjson
from attrs import asdict, frozen

from nullspace_actors.errors import Conflict, UnknownSession
from nullspace_actors.units import quote
from nullspace_actors.validation import setting
from stores import sessions
from stores.bulk import insert_rows
from stores.sessions import NewSession, StoredSession

ListedState = Literal["ACTIVE", "STUCK", "DORMANT", "PAUSED", "STOPPED", "FINISHED"]

_STATE = "iif(finished, 'FINISHED', json_extract(body, '$.state'))"  # as in the index summaries_by_state
_BY_STATE = "FROM summaries INDEXED BY summaries_by_state"
_STUCK = "FROM summaries WHERE json_extract(body, '$.stuck')"  # as in the index stuck_summaries
_ROW = """SELECT id, name, scenario, started_at, labels, coalesce(finished, 0), iif(holder, body, NULL), trouble
    FROM sessions LEFT JOIN summaries ON summaries.session = id LEFT JOIN alarms ON alarms.session = id"""


@frozen(kw_only=True)
class ListQuery:
    limit: int = setting("How many sessions.", 50, least=1, most=1_000)
    after: int | None = setting("The `next` of the page before.", None, least=0, most=2**62)
    offset: int = setting("How many to skip.", 0, least=0, most=2**62)
    q: str = setting("Only names that hold this text, in any case.", "")
    state: ListedState | None = setting("Only sessions in this state. A finished or stuck one is in no other.", None)
    order: Literal["newest", "oldest"] = setting("Which come first.", "newest")


@frozen
class ListedRow:
    stored: StoredSession
    summary: str | None  # if a worker is keeping it fresh
    trouble: str | None  # why the last worker could not run it


def id_in(reference: str) -> int | None:
    """The id in a reference such as `~17`, or None if it is a name."""
    digits = reference.removeprefix("~")
    return int(digits) if digits != reference and digits.isascii() and digits.isdigit() and len(digits) < 19 else None


def one(db: sqlite3.Connection, reference: str) -> ListedRow:
    """Finds a session by name, or by `~` and the id. Raises `UnknownSession`."""
    session_id = id_in(reference)
    row = None if session_id is None else db.execute(f"{_ROW} WHERE id = ?", (session_id,)).fetchone()
    if row is None and session_id is not None and not db.execute(f"{_ROW} WHERE name = ?", (reference,)).fetchone():
        # No names are suggested, since this is how the holder of a token finds that its session has been deleted.
        raise UnknownSession(f"unknown session {quote(reference)}")
    return _listed(row or db.execute(f"{_ROW} WHERE id = ?", (sessions.named(db, reference).id,)).fetchone())


def oldest_first(db: sqlite3.Connection) -> Iterator[StoredSession]:
    """Every session. A transaction stays open until the last has been taken."""
    return map(sessions.stored_session, db.execute(f"{_ROW} ORDER BY id"))


def page(db: sqlite3.Connection, query: ListQuery) -> tuple[list[ListedRow], int]:
    """A page of the sessions that match, with one more if there is a next page, and how many match in all."""
    db.create_function("casefold", 1, str.casefold, deterministic=True)
    matches = ["true"]
    if query.q:
        matches.append(f"instr({'lower' if query.q.isascii() else 'casefold'}(name), :text)")
    if query.state == "ACTIVE":  # a run that is under way has no summary yet
        matches.append(f"id NOT IN (SELECT session {_BY_STATE} WHERE {_STATE} > 'ACTIVE')")
        matches.append(f"id NOT IN (SELECT session {_STUCK})")
    elif query.state == "STUCK":
        matches.append(f"id IN (SELECT session {_STUCK})")
    elif query.state:
        matches.append(f"id IN (SELECT session {_BY_STATE} WHERE {_STATE} = :state)")
    newest = query.order == "newest"
    where, order = " AND ".join(matches), "ORDER BY id DESC" if newest else "ORDER BY id"
    beyond = "" if query.after is None else f"AND id {'<' if newest else '>'} :after"
    values = asdict(query) | {"text": query.q.casefold()}
    chosen = f"SELECT id FROM sessions WHERE {where} {beyond} {order} LIMIT :limit + 1 OFFSET :offset"
    rows = db.execute(f"{_ROW} WHERE id IN ({chosen}) {order}", values).fetchall()
    (total,) = db.execute(f"SELECT count(*) FROM sessions WHERE {where}", values).fetchone()
    return list(map(_listed, rows)), total


def counts(db: sqlite3.Connection) -> dict[str, int]:
    found = dict(db.execute(f"SELECT {_STATE}, count(*) {_BY_STATE} GROUP BY 1"))
    (found["STUCK"],) = db.execute(f"SELECT count(*) {_STUCK}").fetchone()
    resting = {state: found.get(state, 0) for state in ("STUCK", "DORMANT", "PAUSED", "STOPPED", "FINISHED")}
    total = sessions.count(db)
    return {"total": total, "ACTIVE": total - sum(resting.values()), **resting}


def _listed(row: tuple[Any, ...]) -> ListedRow:
    return ListedRow(sessions.stored_session(row), row[6], row[7])


def create_listed(
    db: sqlite3.Connection, scenario: bytes, new: Sequence[NewSession], summaries: Sequence[tuple[int, bool, bytes]]
) -> list[StoredSession]:
    """Creates sessions together with their summaries, so that listing them needs no restore."""
    names = orjson.dumps([each.name for each in new]).decode()
    if taken := db.execute("SELECT name FROM json_each(?) JOIN sessions ON name = value", (names,)).fetchone():
        raise Conflict(f"there is already a session named {quote(taken[0])}; give this one another name")
    stored = sessions.create(db, scenario, new)
    values = [value for each, row in zip(stored, summaries, strict=True) for value in (each.id, *row)]
    insert_rows(db, "INSERT INTO summaries", "(?,?,?,CAST(? AS TEXT))", values)
    return stored
