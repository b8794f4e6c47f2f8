"""Rows as they are stored, for the invariant checker. Like it, this imports none of the code that it checks."""

import sqlite3
from collections.abc import Iterable

Connection = sqlite3.Connection


def begin_checking(db: Connection) -> str | None:
    """Fixes one view of all the tables for the reads that follow, and returns any damage that SQLite finds."""
    db.execute("BEGIN")
    (found,) = db.execute("PRAGMA integrity_check(1)").fetchone()
    return None if found == "ok" else str(found)


def sessions(db: Connection) -> Iterable[tuple[int, str, bool, int]]:
    """Each one's id, its name, whether all of its history is in virtual time, and its scenario's id."""
    is_virtual = "started_at IS NULL AND json_extract(labels, '$.wall_clock_past') IS NULL"
    return db.execute(f"SELECT id, name, {is_virtual}, scenario FROM sessions")


def scripted_residents(db: Connection, scenario: int) -> list[bool]:
    """Whether each of the scenario's residents follows a script."""
    sql = """SELECT json_extract(value, '$.runtime') IS NULL AND json_extract(value, '$.model') IS NULL
        FROM scenarios, json_each(body, '$.residents') WHERE scenarios.id = ? AND json_valid(body)"""
    return [bool(flag) for (flag,) in db.execute(sql, (scenario,))]


def log(db: Connection, session: int) -> Iterable[tuple[int, int, bytes]]:
    """Each event's number, the balance that is stored beside it, and its body."""
    return db.execute("SELECT seq, balance, CAST(body AS BLOB) FROM log WHERE session = ? ORDER BY seq", (session,))


def saved_states(db: Connection, session: int) -> Iterable[tuple[int, str, str | bytes]]:
    """The snapshot and the summary: the number of its last event, which of the two it is, and its body."""
    sql = """SELECT seq, 'snapshot', body FROM snapshots WHERE session = ?1
        UNION ALL SELECT seq, 'summary', body FROM summaries WHERE session = ?1"""
    return db.execute(sql, (session,))


def orphaned_logs(db: Connection) -> list[int]:
    """The logs that have no session, other than those that are still being erased."""
    sql = """SELECT DISTINCT session FROM log WHERE session NOT IN (SELECT id FROM sessions)
        AND session NOT IN (SELECT session FROM deletions WHERE NOT erased)"""
    return [session for (session,) in db.execute(sql)]


def has_deletions(db: Connection) -> bool:
    return db.execute("SELECT 1 FROM deletions").fetchone() is not None


def residents(db: Connection) -> Iterable[tuple[str, bytes, Iterable[tuple[str, bytes]], set[str]]]:
    """Each stand-alone resident's account, its residency, its rows with their kinds, and the keys of its receipts."""
    chosen = "WHERE origin = ? AND account = ?"
    for *who, residency in db.execute("SELECT origin, account, body FROM residencies ORDER BY origin, account"):
        rows = db.execute(f"SELECT kind, body FROM resident_rows {chosen} ORDER BY id", who)
        receipts = {key for (key,) in db.execute(f"SELECT key FROM resident_receipts {chosen}", who)}
        yield who[1], residency, rows, receipts
