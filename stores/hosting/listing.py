"""Finding sessions among very many, without restoring any."""

import sqlite3
from collections.abc import Sequence
from typing import Any, Literal

import orjson
from attrs import frozen

from nullspace_actors.units import quote
from stores import sessions
from stores.bulk import insert_rows
from stores.hosting.requests import Conflict
from stores.sessions import NewSession, StoredSession

Standing = Literal["ACTIVE", "DORMANT", "PAUSED", "STOPPED", "FINISHED"]

_STANDING = "iif(finished, 'FINISHED', json_extract(body, '$.state'))"  # as in the index summaries_by_state
_BY_STANDING = "FROM summaries INDEXED BY summaries_by_state"
_ROW = """SELECT id, name, scenario, started_at, labels, coalesce(finished, 0), iif(holder, body, NULL), trouble
    FROM sessions LEFT JOIN summaries ON summaries.session = id LEFT JOIN alarms ON alarms.session = id"""


@frozen
class ListedRow:
    stored: StoredSession
    summary: str | None  # if a worker is keeping it fresh
    trouble: str | None


def one(db: sqlite3.Connection, reference: str) -> ListedRow:
    """By name, or by `~` and the id. Raises `BadInput`."""
    digits = reference.removeprefix("~")
    by_id = digits != reference and digits.isascii() and digits.isdigit() and len(digits) < 19
    row = db.execute(f"{_ROW} WHERE id = ?", (int(digits),)).fetchone() if by_id else None
    return _listed(row or db.execute(f"{_ROW} WHERE id = ?", (sessions.named(db, reference).id,)).fetchone())


def page(
    db: sqlite3.Connection,
    *,
    text: str,
    standing: Standing | None,
    newest: bool,
    after: int | None,
    offset: int,
    most: int,
) -> tuple[list[ListedRow], int]:
    """A page of the sessions that match, and how many match in all."""
    db.create_function("casefold", 1, str.casefold, deterministic=True)
    matches = ["true"]
    if text:
        matches.append(f"instr({'lower' if text.isascii() else 'casefold'}(name), :text)")
    if standing == "ACTIVE":  # a run that is under way has no summary yet
        matches.append(f"id NOT IN (SELECT session {_BY_STANDING} WHERE {_STANDING} > 'ACTIVE')")
    elif standing:
        matches.append(f"id IN (SELECT session {_BY_STANDING} WHERE {_STANDING} = :standing)")
    where, order = " AND ".join(matches), "ORDER BY id DESC" if newest else "ORDER BY id"
    beyond = "" if after is None else f"AND id {'<' if newest else '>'} :after"
    values = {"text": text.casefold(), "standing": standing, "after": after, "offset": offset, "most": most}
    chosen = f"SELECT id FROM sessions WHERE {where} {beyond} {order} LIMIT :most OFFSET :offset"
    rows = db.execute(f"{_ROW} WHERE id IN ({chosen}) {order}", values).fetchall()
    (total,) = db.execute(f"SELECT count(*) FROM sessions WHERE {where}", values).fetchone()
    return list(map(_listed, rows)), total


def counts(db: sqlite3.Connection) -> dict[str, int]:
    found = dict(db.execute(f"SELECT {_STANDING}, count(*) {_BY_STANDING} GROUP BY 1"))
    resting = {standing: found.get(standing, 0) for standing in ("DORMANT", "PAUSED", "STOPPED", "FINISHED")}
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
