"""Checks a store's file."""

import os

from nullspace.testing.checker.invariants import Violation
from nullspace.testing.checker.store import Verdict, check_store
from stores import open_reader


def verify(db: str | os.PathLike[str]) -> Verdict:
    """Holds every recorded history to the invariants. It changes nothing, and is safe while a worker writes."""
    with open_reader(db) as reader:
        reader.db.execute("BEGIN")  # one view of all the tables
        (damage,) = reader.db.execute("PRAGMA integrity_check(1)").fetchone()
        if damage != "ok":
            return Verdict(violations=[Violation("nothing-lost", f"SQLite finds the file damaged: {damage}")])
        return check_store(reader.db)
