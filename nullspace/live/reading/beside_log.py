"""Pages of `calls` and `answers`, which are kept beside the log. A cursor is a row's place, counted from 1."""

from collections.abc import Callable, Iterable
from typing import Any

from nullspace.live.reading.pages import PageQuery, RowPage
from nullspace_actors.tables.answers import ANSWERS
from nullspace_actors.tables.calls import CALLS
from nullspace_actors.tables.rows import row_as_data
from stores import Connection, Reader, StoredSession
from stores.answers import read_answers
from stores.calls.attempts import count_attempts, read_attempts


def read_calls_page(db: Connection, stored: StoredSession, query: PageQuery) -> RowPage:
    floor = count_attempts(db, stored.id, query.from_ms or 0)
    ceiling = count_attempts(db, stored.id, 2**62 if query.to_ms is None else query.to_ms + 1)
    return _page(CALLS, query, floor, ceiling, lambda start, end: read_attempts(Reader(db), stored, start, end - start))


def read_answers_page(db: Connection, stored: StoredSession, query: PageQuery) -> RowPage:
    rows = list(read_answers(db, stored.id))
    floor = sum(row.t_ms < (query.from_ms or 0) for row in rows)
    ceiling = sum(query.to_ms is None or row.t_ms <= query.to_ms for row in rows)
    return _page(ANSWERS, query, floor, ceiling, lambda start, end: rows[start:end])


def _page(table: str, query: PageQuery, floor: int, ceiling: int, read: Callable[[int, int], Iterable[Any]]) -> RowPage:
    """The rows between `floor` and `ceiling` are those within the query's times."""
    if query.before is None and (query.after is not None or query.from_ms is not None):
        start = min(max(query.after or 0, floor), ceiling)
        end = min(ceiling, start + query.limit)
    else:
        end = ceiling if query.before is None else max(0, min(ceiling, query.before - 1))
        start = max(min(floor, end), end - query.limit)
    placed = enumerate(read(start, end), start + 1)
    rows = [{"table": table, "seq": place, **row_as_data(each)} for place, each in placed if query.keeps(each)]
    return RowPage(rows, start + 1 if start > floor else None, end, end < ceiling, [])
