"""One live writer for each session.

A process has one lease, its row in `writers`, and holds sessions under it. Every commit first updates that row,
so a writer whose row is gone can commit nothing. Row ids are never reused. Another process deletes the row once
the lease has expired or, on the same machine, once its process is dead.
"""

import os
import socket
import sqlite3
from collections.abc import Sequence

import orjson

from nullspace_actors.errors import CannotContinue

LEASE_S = 30.0

_abandoned: set[float] = set()  # when each lease began that this process could not give up


class LeaseLost(CannotContinue):
    def __init__(self) -> None:
        super().__init__("another process has taken over this run, because this one was silent for too long")


class SessionHeld(CannotContinue):
    """A live process is already running the session."""


def enlist(db: sqlite3.Connection, now: float) -> int:
    evict_dead(db, now)
    sql = "INSERT INTO writers (host, pid, born_at, expires_at) VALUES (?, ?, ?, ?) RETURNING id"
    return int(db.execute(sql, (socket.gethostname(), os.getpid(), now, now + LEASE_S)).fetchone()[0])


def renew(db: sqlite3.Connection, writer: int, now: float, spent: int, at_risk: int) -> None:
    sql = "UPDATE writers SET expires_at = ?, spent = ?, at_risk = ? WHERE id = ?"
    if not db.execute(sql, (now + LEASE_S, spent, at_risk, writer)).rowcount:
        raise LeaseLost


def retire(db: sqlite3.Connection, writer: int) -> None:
    """Ends a writer's lease. Calls that it had in flight count as spent in full, since nobody saw their bills."""
    db.execute(
        """UPDATE budget SET spent = budget.spent + amount, spent_separately = spent_separately + separate * amount
        FROM (SELECT spent + at_risk AS amount, separate FROM writers WHERE id = ?)""",
        (writer,),
    )
    db.execute("DELETE FROM writers WHERE id = ?", (writer,))


def abandon(born_at: float) -> None:
    """Marks a lease of this process as dead when its store has failed, so that a notebook can resume at once."""
    _abandoned.add(born_at)


def evict_dead(db: sqlite3.Connection, now: float, sparing: int | None = None) -> None:
    for writer in dead_writers(db, now, sparing):
        retire(db, writer)


def dead_writers(db: sqlite3.Connection, now: float, sparing: int | None = None) -> list[int]:
    """Those that the next writer will evict. It only reads."""
    sql = "SELECT id, host, pid, born_at, expires_at FROM writers WHERE id IS NOT ?"
    return [
        writer
        for writer, host, pid, born_at, expires_at in db.execute(sql, (sparing,)).fetchall()
        if expires_at <= now or (host == socket.gethostname() and not _is_running(pid, born_at))
    ]


def claim(db: sqlite3.Connection, writer: int, session_ids: Sequence[int], now: float) -> None:
    """Claims all the sessions or, raising `SessionHeld`, none. An evicted writer can claim nothing."""
    if not db.execute("SELECT 1 FROM writers WHERE id = ?", (writer,)).fetchone():
        raise LeaseLost
    require_free(db, session_ids, now, sparing=writer)
    sql = "UPDATE sessions SET writer = ? WHERE id IN (SELECT value FROM json_each(?))"
    db.execute(sql, (writer, orjson.dumps(session_ids).decode()))


def require_free(db: sqlite3.Connection, session_ids: Sequence[int], now: float, sparing: int | None = None) -> None:
    """Raises `SessionHeld` if a live writer, other than the spared one, holds any of the sessions."""
    evict_dead(db, now, sparing)
    sql = """SELECT name, pid, host FROM sessions JOIN writers ON writers.id = writer
        WHERE sessions.id IN (SELECT value FROM json_each(?)) AND writer IS NOT ?"""
    if held := db.execute(sql, (orjson.dumps(session_ids).decode(), sparing)).fetchone():
        name, pid, host = held
        raise SessionHeld(f"the session {name!r} is already being run by process {pid} on {host}; stop that one first")


def let_go(db: sqlite3.Connection, writer: int, session_id: int) -> None:
    db.execute("UPDATE sessions SET writer = NULL WHERE id = ? AND writer = ?", (session_id, writer))


def _is_running(pid: int, born_at: float) -> bool:
    """Whether the process lives. One that began after the lease did has only inherited its number."""
    if pid == os.getpid():
        return born_at not in _abandoned
    import psutil

    try:
        process = psutil.Process(pid)
        return bool(process.status() != psutil.STATUS_ZOMBIE and process.create_time() <= born_at + 2)
    except psutil.Error as error:
        return isinstance(error, psutil.AccessDenied)


def is_free(db: sqlite3.Connection, session_id: int, now: float, sparing: int = 0) -> bool:
    """Whether no live writer, other than the spared one, holds the session."""
    evict_dead(db, now, sparing)
    holder = "SELECT 1 FROM sessions JOIN writers ON writers.id = writer WHERE sessions.id = ? AND writer != ?"
    return db.execute(holder, (session_id, sparing)).fetchone() is None
