"""Removes a deleted session's rows, a bounded number in each commit.

Every table with a column named `session` is found from the schema, so a new one is covered as it is added.
"""

import sqlite3

from stores import commands, deletions
from stores.calls import recall
from stores.sessions import StoredSession

ROWS_PER_COMMIT = 2_000
_FILLER_BYTES = 2**26
# The record of the deletion stays, and a trigger on `alarms` leaves a notice in `feed` in place of the messages.
_LEFT_ALONE = ("deletions", "feed")
# What makes a session known, due or reachable. These rows all go in the first commit.
_AT_ONCE = ("summaries", "alarms", "credentials", "session_requests")


def unlist(db: sqlite3.Connection, stored: StoredSession) -> None:
    """Deletes the session for all who use the store: its name is free, and nothing more is written for it."""
    key = (stored.id,)
    deletions.record(db, stored.id)
    db.execute("DELETE FROM sessions WHERE id = ?", key)
    db.execute(
        "DELETE FROM scenarios WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM sessions WHERE scenario = ?1)",
        (stored.scenario_id,),
    )
    db.execute("DELETE FROM requests WHERE key IN (SELECT key FROM session_requests WHERE session = ?)", key)
    db.execute("DELETE FROM settings WHERE key = 'sweep' AND NOT EXISTS (SELECT 1 FROM sessions)")
    commands.delete(db, stored.id)
    for table in _AT_ONCE:
        db.execute(f"DELETE FROM {table} WHERE session = ?", key)


def remove_rows(db: sqlite3.Connection, session_id: int) -> bool:
    """Removes some more of an unlisted session's rows. Returns whether none is left."""
    if not recall.remove(db, session_id, ROWS_PER_COMMIT):
        return False
    room = ROWS_PER_COMMIT
    for sql in row_deleters(db):
        if room <= 0:
            break
        room -= db.execute(sql, (session_id, room)).rowcount
    return room > 0


def row_deleters(db: sqlite3.Connection) -> list[str]:
    """For each table with a `session` column, a statement that takes a session and the most rows to delete."""
    tables = db.execute(
        """SELECT name, iif(
            sql LIKE '%WITHOUT ROWID', (SELECT group_concat(name) FROM pragma_table_info(each.name) WHERE pk), 'rowid'
        ) FROM sqlite_master AS each
        WHERE type = 'table' AND EXISTS (SELECT 1 FROM pragma_table_info(each.name) WHERE name = 'session')"""
    ).fetchall()
    return [
        f"DELETE FROM {table} WHERE ({key}) IN (SELECT {key} FROM {table} WHERE session = ? LIMIT ?)"
        for table, key in tables
        if table not in _LEFT_ALONE
    ]


def overwrite_free_pages(db: sqlite3.Connection) -> None:
    """Fills the free pages and frees them again, since release 0.1.0 may have left text in those that it freed."""
    (free,) = db.execute("SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size").fetchone()
    for start in range(0, free, _FILLER_BYTES):
        db.execute("INSERT INTO snapshots VALUES (?, 0, zeroblob(?))", (-1 - start, min(free - start, _FILLER_BYTES)))
    db.execute("DELETE FROM snapshots WHERE session < 0")
