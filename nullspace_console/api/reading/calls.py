"""Pages of the `calls` table. A cursor is an attempt's place in that table, counted from 1."""

from nullspace_actors.tables.calls import CALLS
from nullspace_actors.tables.rows import row_as_data
from nullspace_console.api.reading.pages import PageQuery, RowPage
from stores import Connection, Reader, StoredSession
from stores.calls.attempts import count_attempts, read_attempts


def read_calls_page(db: Connection, stored: StoredSession, query: PageQuery) -> RowPage:
    floor = count_attempts(db, stored.id, query.from_ms or 0)
    ceiling = count_attempts(db, stored.id, 2**62 if query.to_ms is None else query.to_ms + 1)
    if query.before is None and (query.after is not None or query.from_ms is not None):
        start = min(max(query.after or 0, floor), ceiling)
        end = min(ceiling, start + query.limit)
    else:
        end = ceiling if query.before is None else max(0, min(ceiling, query.before - 1))
        start = max(min(floor, end), end - query.limit)
    attempts = enumerate(read_attempts(Reader(db), stored, start, end - start), start + 1)
    rows = [{"table": CALLS, "seq": place, **row_as_data(each)} for place, each in attempts if query.keeps(each)]
    return RowPage(rows, start + 1 if start > floor else None, end, end < ceiling, [])
