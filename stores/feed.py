"""The table `feed`: the messages of all wall-clock sessions, in the order of their commits."""

import sqlite3
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import orjson

from nullspace_actors.state.rows import LiveMessage
from nullspace_actors.state.serialization import converter, to_json
from stores.bulk import fetch_rows, insert_rows

PAGE = 500
_ENTRIES = "SELECT position, session, name, message, body FROM feed LEFT JOIN sessions ON id = session"


class FeedEntry(NamedTuple):
    """A message or, with no `message_id`, a notice that the session has finished or was deleted."""

    position: int
    session_id: int
    session: str
    message_id: int | None
    body: str

    def message(self) -> LiveMessage:
        return converter.structure(orjson.loads(self.body), LiveMessage)


def add(db: sqlite3.Connection, by_session: Mapping[int, Iterable[LiveMessage]]) -> None:
    values: list[object] = []
    for session_id, messages in by_session.items():
        for message in messages:
            values += (session_id, message.id, to_json(message).decode())
    insert_rows(db, "INSERT INTO feed", "(NULL,?,?,?)", values)


def last_position(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(position), 0) FROM feed").fetchone()[0])


def after(db: sqlite3.Connection, position: int) -> list[FeedEntry]:
    """A page of the entries after this position."""
    return _entries(db, f"{_ENTRIES} WHERE position > ? ORDER BY position LIMIT {PAGE}", position)


def of_session(db: sqlite3.Connection, session_id: int, first_id: int) -> list[FeedEntry]:
    """A page of one session's messages, from this id on."""
    sql = f"{_ENTRIES} WHERE session = ? AND message >= ? ORDER BY message LIMIT {PAGE}"
    return _entries(db, sql, session_id, first_id)


def _entries(db: sqlite3.Connection, sql: str, *values: int) -> list[FeedEntry]:
    rows = fetch_rows(db, "position, session, name, message, body", f"({sql})", values)
    return sorted(map(FeedEntry._make, rows))
