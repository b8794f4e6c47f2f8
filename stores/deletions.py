"""The table `deletions`, from which every process learns that a session is gone."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from nullspace_actors.errors import SessionDeleted
from stores import leases


class Deletion(NamedTuple):
    number: int
    session_id: int
    writer: int | None


def record(db: sqlite3.Connection, session_id: int) -> None:
    sql = "INSERT INTO deletions (session, scenario, writer) SELECT id, scenario, writer FROM sessions WHERE id = ?"
    db.execute(sql, (session_id,))


def is_deleted(db: sqlite3.Connection, session_id: int) -> bool:
    return db.execute("SELECT 1 FROM deletions WHERE session = ?", (session_id,)).fetchone() is not None


def refuse_deleted(db: sqlite3.Connection, session_id: int) -> None:
    """Raises `SessionDeleted` if it has been."""
    if is_deleted(db, session_id):
        raise SessionDeleted


@contextmanager
def unless_deleted(db: sqlite3.Connection, session_id: int) -> Iterator[None]:
    """For reads outside a transaction. If a deletion overtakes them, `SessionDeleted` replaces whatever they gave."""
    try:
        yield
    finally:
        refuse_deleted(db, session_id)


def last_number(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(number), 0) FROM deletions").fetchone()[0])


def after(db: sqlite3.Connection, number: int) -> list[Deletion]:
    sql = "SELECT number, session, writer FROM deletions WHERE number > ? ORDER BY number"
    return [Deletion(*row) for row in db.execute(sql, (number,))]


def acknowledge(db: sqlite3.Connection, writer: int, first: int, last: int) -> None:
    """Notes that the writer has cancelled its work for the sessions of these deletions."""
    db.execute("UPDATE deletions SET writer = NULL WHERE number BETWEEN ? AND ? AND writer = ?", (first, last, writer))


def may_be_running(db: sqlite3.Connection, session_id: int, now: float) -> bool:
    """Whether a live process has yet to learn that a session of its own was deleted."""
    leases.evict_dead(db, now)
    sql = "SELECT 1 FROM deletions JOIN writers ON writers.id = writer WHERE session = ?"
    return db.execute(sql, (session_id,)).fetchone() is not None


def unerased(db: sqlite3.Connection) -> list[int]:
    """The deleted sessions whose text may still be in the store's files."""
    return [session for (session,) in db.execute("SELECT session FROM deletions WHERE NOT erased")]


def any_erased(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM deletions WHERE erased").fetchone() is not None


def mark_erased(db: sqlite3.Connection, session_ids: list[int]) -> None:
    db.executemany("UPDATE deletions SET erased = 1 WHERE session = ?", [(each,) for each in session_ids])
