"""The spending cap in SQL. It holds across sessions, processes and restarts.

Each command brings its own cap, which bounds the store's total. A writer spends only from what it has been granted,
and the grants together never pass its cap. The stored cap is only a record, and lets nobody spend.
"""

import sqlite3
import time

import orjson
from attrs import frozen

from stores import leases


@frozen
class SpendingLimit:
    cap: int | None = None
    paid: bool = True  # the operator's switch, which only `nullspace paid` changes


def read_limit(db: sqlite3.Connection) -> SpendingLimit:
    cap, paid = db.execute("SELECT cap, paid FROM budget").fetchone()
    return SpendingLimit(cap, bool(paid))


def set_paid(db: sqlite3.Connection, on: bool) -> None:
    db.execute("UPDATE budget SET paid = ?", (on,))


def record_cap(db: sqlite3.Connection, cap: int, now: float) -> None:
    """Notes the cap for `status` to show, unless a live process is spending under an earlier one."""
    leases.evict_dead(db, now)
    db.execute("UPDATE budget SET cap = ? WHERE cap IS NULL OR NOT EXISTS (SELECT 1 FROM writers)", (cap,))


def spent(db: sqlite3.Connection, now: float | None = None) -> int:
    """All that counts against the cap."""
    return settled(db) + cut_off(db, now)


def settled(db: sqlite3.Connection) -> int:
    """All that has been counted so far."""
    return int(db.execute("SELECT spent + (SELECT total(spent) FROM writers) FROM budget").fetchone()[0])


def cut_off(db: sqlite3.Connection, now: float | None = None) -> int:
    """The worst case of what dead writers had in flight. It is counted once they are evicted."""
    dead = leases.dead_writers(db, time.time() if now is None else now)
    sql = "SELECT total(at_risk) FROM writers WHERE id IN (SELECT value FROM json_each(?))"
    return int(db.execute(sql, (orjson.dumps(dead).decode(),)).fetchone()[0])


def spent_separately(db: sqlite3.Connection) -> int:
    """What commands with an allowance of their own had spent when they ended."""
    return int(db.execute("SELECT spent_separately FROM budget").fetchone()[0])


def spend_separately(db: sqlite3.Connection, writer: int) -> None:
    """Makes the writer's cap an allowance of its own: it bounds what this writer spends, and nothing else."""
    db.execute("UPDATE writers SET separate = 1 WHERE id = ?", (writer,))


def grant(
    db: sqlite3.Connection, writer: int, now: float, *, room: int, used: int, held: int, wanted: int, frozen: int
) -> int | None:
    """The writer's new grant, which covers `wanted` more unless holds are in the way. None if it never could.

    `room` is its cap, less what had been spent separately when it began. `frozen` is the part of `held` that will
    not settle while the writer waits.
    """
    leases.evict_dead(db, now, sparing=writer)
    retired, others_spent, others_claim = db.execute(
        """SELECT budget.spent - spent_separately, total(writers.spent), total(max(granted, writers.spent + at_risk))
        FROM budget LEFT JOIN writers ON id != ? AND NOT separate""",
        (writer,),
    ).fetchone()
    if db.execute("SELECT 1 FROM writers WHERE id = ? AND separate", (writer,)).fetchone():
        retired = others_spent = others_claim = 0
    free = room - retired - int(others_claim) - used - held
    # A share beyond what is wanted saves a commit for each turn, and leaves most of the cap to other writers.
    granted = used + held + (max(wanted, min(free // 8, wanted * 1024)) if free >= wanted else 0)
    if not db.execute("UPDATE writers SET granted = ? WHERE id = ?", (granted, writer)).rowcount:
        raise leases.LeaseLost
    return granted if retired + others_spent + used + frozen + wanted <= room else None
