"""Pages of a session's rows. The work for one page does not grow with the session's age."""

from collections.abc import Iterable

from attrs import frozen

from nullspace.live.reading.rows import EventRows, Row, RowFilter, RowReader
from nullspace_actors.tables.answers import ANSWERS
from nullspace_actors.tables.calls import CALLS
from nullspace_actors.units import Millis
from nullspace_actors.validation import InvalidValue, setting
from stores import Connection
from stores.hosting import checkpoints

MOST_ROWS = 5_000
MOST_EVENTS = 5_000  # folded for one page
_SPARSE = {"events", "artifacts", "runs", "publications", "audit", "lineage", "purchases", "web"}  # talk adds no rows


@frozen(kw_only=True)
class PageQuery(RowFilter):
    limit: int = setting("About how many rows: those of one event are never split.", 200, least=1, most=MOST_ROWS)
    before: int | None = setting("Reads backwards from this cursor.", None, least=0)
    after: int | None = setting("Reads forwards from this cursor; 0 is the start.", None, least=0)
    from_ms: Millis | None = setting("Leaves out events before this time, and reads forwards from it.", None)
    to_ms: Millis | None = setting("Leaves out events after this time.", None)

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if self.before is not None and self.after is not None:
            raise InvalidValue("give `before` or `after`, not both")

    def _check_tables(self) -> None:
        if self.table_names not in ([CALLS], [ANSWERS]):
            super()._check_tables()


@frozen
class RowPage:
    rows: list[Row] = setting("Oldest first: a table's columns, with `table`, `seq` and the number of the `turn`.")
    before: int | None = setting("The cursor for older rows, if the log has older events.")
    after: int = setting("The cursor for newer rows, and for the stream.")
    more: bool = setting("Whether the log has newer events. A page may be short, or empty, and not be the last.")
    standing: list[Row] = setting("At the log's end: rows that are still open, or that describe the present.")


def read_page(db: Connection, session_id: int, query: PageQuery) -> RowPage:
    end = checkpoints.last_seq(db, session_id)
    floor = 0 if query.from_ms is None else checkpoints.events_before(db, session_id, query.from_ms)
    ceiling = end if query.to_ms is None else min(end, checkpoints.events_before(db, session_id, query.to_ms + 1))
    if query.before is None and (query.after is not None or query.from_ms is not None):
        after = min(max(query.after or 0, floor), ceiling)
        reader = RowReader(db, session_id, query, after, bound := min(ceiling, after + MOST_EVENTS))
        events, last = take(reader.read(db, bound), query.limit), reader.state.seq
    else:
        last = ceiling if query.before is None else max(0, min(ceiling, query.before - 1))
        events, after, reader = _read_backwards(db, session_id, query, min(floor, last), last)
    rows = [row for each in events for row in each.rows]
    standing = reader.open_rows() if last == end else []
    return RowPage(rows, after + 1 if after > floor else None, last, last < ceiling, standing)


def take(events: Iterable[EventRows], rows: int) -> list[EventRows]:
    taken = []
    for each in events:
        taken.append(each)
        if (rows := rows - len(each.tabled)) <= 0:
            break
    return taken


def _read_backwards(
    db: Connection, session_id: int, query: PageQuery, floor: int, last: int
) -> tuple[list[EventRows], int, RowReader]:
    """Reads a page that ends at `last`, a checkpoint at a time. Also gives the number of events before the page."""
    newest_first: list[EventRows] = []
    wanted, end, folded, readers = query.limit, last, 0, []
    while True:
        start = max(floor, checkpoints.latest_within(db, session_id, "seq", end - 1))
        readers.append(reader := RowReader(db, session_id, query, start, end))
        newest_first += (taken := take(reversed(list(reader.read(db, end))), wanted))
        if (wanted := wanted - sum(len(each.tabled) for each in taken)) <= 0:
            return newest_first[::-1], taken[-1].seq - 1, readers[0]
        folded += end - start
        end = checkpoints.last_notable(db, session_id, floor, start) if set(query.table_names) <= _SPARSE else start
        if end == floor or folded >= MOST_EVENTS:
            return newest_first[::-1], end, readers[0]
