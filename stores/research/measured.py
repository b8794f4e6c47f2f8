"""The measures that a sweep has taken, so that reading them needs neither the log nor the user's code."""

import sqlite3
from collections.abc import Sequence

from stores import deletions
from stores.bulk import insert_rows

_CURRENT = "seq = (SELECT max(seq) FROM log WHERE log.session = measured.session)"


def put(db: sqlite3.Connection, rows: Sequence[tuple[int, int, bytes]]) -> None:
    """Each row is a session, the last event that was measured, and the measures."""
    values = [value for row in rows if not deletions.is_deleted(db, row[0]) for value in row]
    insert_rows(db, "INSERT OR REPLACE INTO measured", "(?,?,CAST(? AS TEXT))", values)


def get(db: sqlite3.Connection, session_id: int) -> bytes | None:
    sql = f"SELECT CAST(body AS BLOB) FROM measured WHERE session = ? AND {_CURRENT}"
    row = db.execute(sql, (session_id,)).fetchone()
    return row[0] if row else None


def sessions(db: sqlite3.Connection) -> set[int]:
    return {session for (session,) in db.execute(f"SELECT session FROM measured WHERE {_CURRENT}")}


def forget(db: sqlite3.Connection) -> None:
    db.execute("DELETE FROM measured")
