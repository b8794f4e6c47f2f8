"""Checks a store's file."""

import os

from nullspace.testing.checker.invariants import Violation
from nullspace.testing.checker.store import Verdict, check_store
from stores import open_reader, raw


def verify(db: str | os.PathLike[str]) -> Verdict:
    """Checks every recorded history against the invariants. It only reads, and is safe while a worker writes."""
    with open_reader(db) as reader:
        if damage := raw.begin_checking(reader.db):
            return Verdict(violations=[Violation("nothing-lost", f"SQLite finds the file damaged: {damage}")])
        verdict = check_store(reader.db)
        has_deletions = raw.has_deletions(reader.db)
    if not (verdict.sessions or verdict.residents or has_deletions):
        cause = "if it is a copy of a store that was open or had crashed, the history is in the original's -wal file"
        verdict.violations.append(Violation("nothing-lost", f"the store holds no session and no resident; {cause}"))
    return verdict
