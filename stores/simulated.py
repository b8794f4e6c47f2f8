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

    def writers_after(self, writer: int) -> list[int]:
        return [newer for (newer,) in self.execute("SELECT id FROM writers WHERE id > ?", (writer,))]

    def writers_by_session(self) -> dict[int, int | None]:
        return dict(self.execute("SELECT id, writer FROM sessions"))

    def events_after(self, row: int) -> list[tuple[int, int, bytes]]:
        """The row number, session and body of every later event, in the order of their commits."""
        sql = "SELECT rowid, session, CAST(body AS BLOB) FROM log WHERE rowid > ? ORDER BY rowid"
        return self.execute(sql, (row,)).fetchall()

    def purposes_of_calls(self) -> set[str]:
        """What models were called for, apart from turns and decisions."""
        sql = "SELECT DISTINCT purpose FROM calls WHERE purpose IS NOT NULL AND outcome IS NOT NULL"
        return {purpose for (purpose,) in self.execute(sql)}

    def trace_facts(self, t_ms: int, bodies: Iterable[bytes]) -> None:
        self.executemany("INSERT INTO traced_facts VALUES (?, ?)", [(t_ms, body) for body in bodies])

    def facts_after(self, count: int) -> list[tuple[int, bytes]]:
        return self.execute("SELECT t_ms, body FROM traced_facts WHERE rowid > ?", (count,)).fetchall()
