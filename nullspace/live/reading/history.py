"""One session's stored history: the reading index as far as that has come, and the log from there on."""

import heapq
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Literal

from nullspace.live.reading.rows import MEMORIES, Row, RowFilter, RowReader
from nullspace_actors.history import fold
from nullspace_actors.history.base import Event
from nullspace_actors.history.codec import decode
from nullspace_actors.state.session import SessionState
from nullspace_actors.tables import TABLES, columns_of
from nullspace_actors.version import VERSION
from stores import Connection, sessions
from stores.hosting import checkpoints
from stores.reading.blocks import BLOCK_FORM, RowCriteria
from stores.reading.index import IndexPart, ReadingIndex

PartName = Literal["rows", "memories"]
"""Memories outnumber all other rows, so they are indexed apart, and only if somebody reads them."""

NumberedRows = tuple[int, list[Row]]
"""An event's number, and its rows."""

_SHORT_EVENTS = 1_000  # a shorter session gets no index
_MOST_UNINDEXED_EVENTS = 100


def tables_in(part: PartName) -> list[str]:
    return [MEMORIES] if part == "memories" else [name for name in TABLES.names() if name != MEMORIES]


def index_part(session_id: int, part: PartName) -> IndexPart:
    return IndexPart(session_id, part, _layout(tuple(tables_in(part))))


@cache
def _layout(tables: tuple[str, ...]) -> bytes:
    return repr([VERSION, BLOCK_FORM, *((name, list(columns_of(TABLES.get(name).row))) for name in tables)]).encode()


class StoredHistory:
    """It serves one request, and ends at the event that was the last when it was made."""

    def __init__(self, db: Connection, session_id: int, temporary: ReadingIndex | None = None) -> None:
        """`temporary` is a further index, of a store that may not be written."""
        self.db, self.session_id = db, session_id
        self.last = checkpoints.last_seq(db, session_id)
        self._indexes = [ReadingIndex(db), *([temporary] if temporary else [])]
        self._furthest: dict[PartName, tuple[int, ReadingIndex]] = {}

    def covered(self, tables: Sequence[str] = ("turns",)) -> int:
        """For how many events the index has these tables. By default, that is any but `memories`."""
        return min(self._index_of(_part_of(name))[0] for name in tables)

    def lagging_parts(self) -> list[PartName]:
        """The parts of the index that were looked at, and that are far behind the log."""
        return [
            part
            for part, (covered, _) in self._furthest.items()
            if self.last - covered >= (_MOST_UNINDEXED_EVENTS if covered else _SHORT_EVENTS)
        ]

    def totals(self) -> bytes:
        return self._index_of("rows")[1].totals(index_part(self.session_id, "rows")) if self.covered() else b""

    def state_at(self, seq: int) -> SessionState:
        """The state after that many events."""
        covered, index = self._index_of("rows")
        checkpoint = checkpoints.latest_within(self.db, self.session_id, "seq", seq)
        if nearer := index.latest_state(self.session_id, checkpoint, min(seq, covered)):
            start, snapshot = nearer
            return fold.restore(snapshot, sessions.log_page(self.db, self.session_id, start, seq - start))
        return checkpoints.state_at(self.db, self.session_id, seq)

    def event(self, seq: int) -> Event:
        return decode(sessions.log_page(self.db, self.session_id, seq - 1, 1)[0])

    def folding(self, row_filter: RowFilter, after: int, last: int) -> RowReader:
        """Works out the rows between two events from the log itself."""
        return RowReader(self.db, self.session_id, row_filter, after, last, self.state_at)

    def indexed(
        self, row_filter: RowFilter, after: int, last: int, *, backwards: bool = False
    ) -> Iterator[NumberedRows]:
        """The rows of the events after `after` and up to `last`, all of which the index must cover."""
        criteria = row_filter.criteria
        tables = [self._indexed_table(name, criteria, after, last, backwards) for name in row_filter.table_names]
        merged = heapq.merge(*tables, key=itemgetter(0), reverse=backwards)
        for seq, of_event in groupby(merged, itemgetter(0)):
            yield seq, [row for _, rows in of_event for row in rows]

    def rows_of_turn(self, number: int, tables: Sequence[str] = ("turns",)) -> list[Row]:
        """What a turn brought about in these tables, of which `turns` is one. It is empty if there is no such turn."""
        row_filter, (covered, index) = RowFilter(tables=",".join(tables)), self._index_of("rows")
        if covered and (block := index.block_of_turn(self.session_id, number)):
            for seq, turn in block.rows(RowCriteria(), 0, self.last):
                if turn["number"] == number:
                    return [row for _, rows in self.indexed(row_filter, seq - 1, seq) for row in rows]
            return []
        start = max(covered, checkpoints.latest_within(self.db, self.session_id, "turns", number - 1))
        for found in self.folding(row_filter, start, self.last).read(self.db, self.last):
            if (found.turn or 0) >= number:
                return found.rows if found.turn == number else []
        return []

    def _indexed_table(
        self, table: str, criteria: RowCriteria, after: int, last: int, backwards: bool
    ) -> Iterator[NumberedRows]:
        _, index = self._index_of(_part_of(table))
        for block in index.blocks(self.session_id, table, criteria, after, last, backwards=backwards):
            by_event = groupby(block.rows(criteria, after, last), itemgetter(0))
            events = [(seq, [row for _, row in rows]) for seq, rows in by_event]
            yield from reversed(events) if backwards else events

    def _index_of(self, part: PartName) -> tuple[int, ReadingIndex]:
        """The index that covers most events, with how many."""
        if part not in self._furthest:
            key = index_part(self.session_id, part)
            found = [(min(index.covered(self.db, key), self.last), index) for index in self._indexes]
            self._furthest[part] = max(found, key=itemgetter(0))
        return self._furthest[part]


def _part_of(table: str) -> PartName:
    return "memories" if table == MEMORIES else "rows"
