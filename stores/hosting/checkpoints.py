"""Reading from the middle of a long log. A checkpoint is a snapshot that is kept for that."""

import sqlite3
from bisect import bisect_left
from typing import Literal

import orjson

from nullspace_actors.history import fold
from nullspace_actors.state.session import SessionState
from stores import sessions
from stores.bulk import fetch_rows

Measure = Literal["seq", "turns", "messages"]


def last_seq(db: sqlite3.Connection, session_id: int) -> int:
    return int(db.execute("SELECT max(seq) FROM log WHERE session = ?", (session_id,)).fetchone()[0])


def last_seqs(db: sqlite3.Connection, session_ids: list[int]) -> dict[int, int | None]:
    columns = "value, (SELECT max(seq) FROM log WHERE session = value)"
    return dict(fetch_rows(db, columns, "json_each(?)", (orjson.dumps(session_ids).decode(),)))


def latest_within(db: sqlite3.Connection, session_id: int, measure: Measure, most: int) -> int:
    """The last checkpoint that has at most so many events, turns or messages behind it. 0 is the log's start."""
    sql = f"SELECT seq FROM checkpoints WHERE session = ? AND {measure} <= ? ORDER BY seq DESC LIMIT 1"
    row = db.execute(sql, (session_id, most)).fetchone()
    return int(row[0]) if row else 0


def state_at(db: sqlite3.Connection, session_id: int, seq: int) -> SessionState:
    """The state after that many events."""
    start = latest_within(db, session_id, "seq", seq)
    row = db.execute("SELECT body FROM checkpoints WHERE session = ? AND seq = ?", (session_id, start)).fetchone()
    return fold.restore(row and row[0], sessions.log_page(db, session_id, start, seq - start))


def events_before(db: sqlite3.Connection, session_id: int, t_ms: int) -> int:
    """How many events came before this time."""
    sql = "SELECT json_extract(body, '$.t') FROM log WHERE session = ? AND seq = ?"
    numbers = range(1, last_seq(db, session_id) + 1)
    return bisect_left(numbers, t_ms, key=lambda seq: db.execute(sql, (session_id, seq)).fetchone()[0])


def holding(db: sqlite3.Connection, session_id: int, text: str, after: int, last: int) -> sqlite3.Cursor:
    """The number and body of each event, after `after` and up to `last`, whose stored form holds this text."""
    sql = "SELECT seq, body FROM log WHERE session = ? AND seq > ? AND seq <= ? AND instr(body, ?) ORDER BY seq"
    return db.execute(sql, (session_id, after, last, text))
