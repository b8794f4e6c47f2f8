"""The simulator's database: the real schema in memory, with a disk that can fail and ways to watch its commits."""

import sqlite3
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, Literal, TypeVar

from stores.store import InlineDriver

Result = TypeVar("Result")
DiskError = sqlite3.OperationalError
_NO_SUCH_PID = 2**31 - 1


@cache
def _empty_store() -> bytes:
    db = InlineDriver().db
    db.execute("CREATE TABLE traced_facts (t_ms INTEGER, body BLOB)")
    # The log's own row numbers are used again after a deletion, so they cannot show what is new.
    db.execute("CREATE TABLE traced_events (of_session INTEGER, body BLOB)")
    db.execute(
        """CREATE TRIGGER trace_event AFTER INSERT ON log
        BEGIN INSERT INTO traced_events VALUES (NEW.session, CAST(NEW.body AS BLOB)); END"""
    )
    return db.serialize()


class SimulatedDatabase(sqlite3.Connection):
    def __init__(self) -> None:
        super().__init__(":memory:", isolation_level=None)
        self.deserialize(_empty_store())
        self._is_full = False

    def __exit__(self, *exception: Any) -> Literal[False]:
        if self._is_full:
            self.rollback()
            raise DiskError("database or disk is full")
        return super().__exit__(*exception)

    def run(self, work: Callable[[sqlite3.Connection], Result], *, disk_full: bool) -> tuple[Result, bool]:
        """Returns the work's result, and whether it wrote anything. On a full disk, its commit fails."""
        changes, self._is_full = self.total_changes, disk_full
        try:
            return work(self), self.total_changes != changes
        finally:
            self._is_full = False

    def mark_dead(self, writers: Iterable[int]) -> None:
        """Makes the operating system answer that these writers' process is gone."""
        self.executemany("UPDATE writers SET pid = ? WHERE id = ?", [(_NO_SUCH_PID, writer) for writer in writers])

    def at_risk(self) -> int:
        """What dead writers had in flight. It counts against the cap, and the next writer books it as spent."""
        return int(self.execute("SELECT total(at_risk) FROM writers").fetchone()[0])

    def writers_after(self, writer: int) -> list[int]:
        return [newer for (newer,) in self.execute("SELECT id FROM writers WHERE id > ?", (writer,))]

    def writers_by_session(self) -> dict[int, int | None]:
        return dict(self.execute("SELECT id, writer FROM sessions"))

    def events_after(self, row: int) -> list[tuple[int, int, bytes]]:
        """The row number, session and body of every later event, in the order of their commits."""
        sql = "SELECT rowid, of_session, body FROM traced_events WHERE rowid > ? ORDER BY rowid"
        return self.execute(sql, (row,)).fetchall()

    def tables_with_rows_of(self, session: int) -> list[str]:
        """Apart from the record of deletions, and the feed, which keeps a notice of each."""
        sql = """SELECT each.name FROM sqlite_master AS each, pragma_table_info(each.name) AS field
            WHERE each.type = 'table' AND field.name = 'session' AND each.name NOT IN ('deletions', 'feed')"""
        tables = [table for (table,) in self.execute(sql).fetchall()]
        return [t for t in tables if self.execute(f"SELECT 1 FROM {t} WHERE session = ?", (session,)).fetchone()]

    def purposes_of_calls(self) -> set[str]:
        """What models were called for, apart from turns and decisions."""
        sql = "SELECT DISTINCT purpose FROM calls WHERE purpose IS NOT NULL AND outcome IS NOT NULL"
        return {purpose for (purpose,) in self.execute(sql)}

    def trace_facts(self, t_ms: int, bodies: Iterable[bytes]) -> None:
        self.executemany("INSERT INTO traced_facts VALUES (?, ?)", [(t_ms, body) for body in bodies])

    def facts_after(self, count: int) -> list[tuple[int, bytes]]:
        return self.execute("SELECT t_ms, body FROM traced_facts WHERE rowid > ?", (count,)).fetchall()
