"""The spending cap in SQL. It holds across sessions, processes and restarts.

A writer spends only from what it has been granted, and the grants together never pass the cap.
"""

import sqlite3

from attrs import frozen

from stores import leases


@frozen
class SpendingLimit:
    cap: int | None = None
    paid: bool = False


def read_limit(db: sqlite3.Connection) -> SpendingLimit:
    cap, paid = db.execute("SELECT cap, paid FROM budget").fetchone()
    return SpendingLimit(cap, bool(paid))


def set_limit(db: sqlite3.Connection, new: SpendingLimit) -> None:
    db.execute("UPDATE budget SET cap = ?, paid = ?", (new.cap, new.paid))


def set_cap(db: sqlite3.Connection, cap: int, *, keeps_off: bool) -> None:
    """Switches paid execution on, unless the operator has switched it off and that is to be kept."""
    old = read_limit(db)
    set_limit(db, SpendingLimit(cap, paid=old.paid or old.cap is None or not keeps_off))


def spent(db: sqlite3.Connection) -> int:
    """All that counts against the cap so far."""
    return int(db.execute("SELECT spent + (SELECT total(spent) FROM writers) FROM budget").fetchone()[0])


def grant(
    db: sqlite3.Connection, writer: int, now: float, *, used: int, held: int, wanted: int, frozen: int
) -> int | None:
    """The writer's new grant, which covers `wanted` more unless holds are in the way. None if it never could.

    `frozen` is the part of `held` that will not settle while the writer waits.
    """
    leases.evict_dead(db, now, sparing=writer)
    cap, retired, others_spent, others_claim = db.execute(
        """SELECT cap, budget.spent, total(writers.spent), total(max(granted, writers.spent + at_risk))
        FROM budget LEFT JOIN writers ON id != ?""",
        (writer,),
    ).fetchone()
    free = cap - retired - int(others_claim) - used - held
    # A share beyond what is wanted saves a commit for each turn, and leaves most of the cap to other writers.
    granted = used + held + (max(wanted, min(free // 8, wanted * 1024)) if free >= wanted else 0)
    if not db.execute("UPDATE writers SET granted = ? WHERE id = ?", (granted, writer)).rowcount:
        raise leases.LeaseLost
    return granted if retired + others_spent + used + frozen + wanted <= cap else None
