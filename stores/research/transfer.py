"""Sessions as plain rows, to be run on a machine that does not share the store. They keep their ids."""

import sqlite3
from collections.abc import Collection, Iterable
from typing import Any

import orjson

from stores import commands, deletions
from stores.bulk import insert_rows

SessionRows = dict[str, list[tuple[Any, ...]]]

# Each has the session as its first column. The index behind recall is left out, as it is rebuilt from the log.
_HISTORY = (
    "log",
    "snapshots",
    "summaries",
    "calls",
    "tool_calls",
    "measured",
    "questions",
    "answers",
    "answered_moments",
)
_CHOSEN = "IN (SELECT value FROM json_each(?))"


def pack(db: sqlite3.Connection, session_ids: Collection[int]) -> SessionRows:
    chosen = (orjson.dumps(list(session_ids)).decode(),)
    queries = {table: f"SELECT * FROM {table} WHERE session {_CHOSEN}" for table in (*_HISTORY, "commands")}
    queries["questions"] += " ORDER BY rowid"
    queries["sessions"] = f"SELECT id, name, scenario, started_at, labels, NULL FROM sessions WHERE id {_CHOSEN}"
    queries["scenarios"] = f"SELECT * FROM scenarios WHERE id IN (SELECT scenario FROM sessions WHERE id {_CHOSEN})"
    batch = {table: db.execute(sql, chosen).fetchall() for table, sql in queries.items()}
    # Whether the store has ever had a cap decides if free minds may go on without the paid ones.
    batch["budget"] = db.execute("SELECT cap FROM budget").fetchall()
    return batch | {"settings": db.execute("SELECT * FROM settings WHERE key != 'sweep'").fetchall()}


def unpack(db: sqlite3.Connection, batch: SessionRows) -> None:
    """Writes the sessions into an empty store."""
    for table, rows in batch.items():
        if table == "budget":
            db.executemany("UPDATE budget SET cap = ?", rows)
        else:
            _replace(db, table, rows)


def merge(db: sqlite3.Connection, batch: SessionRows) -> set[int]:
    """Stores the sessions' new rows. Skips, and returns, any that the operator has sent a command meanwhile."""
    known = {row[0] for row in batch["commands"]}
    overtaken = {posted.session_id for posted in commands.waiting(db) if posted.id not in known}
    skipped = overtaken | {row[0] for row in batch["sessions"] if deletions.is_deleted(db, row[0])}
    for table in _HISTORY:
        _replace(db, table, (row for row in batch[table] if row[0] not in skipped))
    _replace(db, "commands", (row for row in batch["commands"] if row[1] not in skipped))
    return overtaken.intersection(row[0] for row in batch["sessions"])


def _replace(db: sqlite3.Connection, table: str, rows: Iterable[tuple[Any, ...]]) -> None:
    if listed := list(rows):
        marks = f"({','.join('?' * len(listed[0]))})"
        insert_rows(db, f"INSERT OR REPLACE INTO {table}", marks, [value for row in listed for value in row])
