"""Pages of a session's rows. The work for one page does not grow with the session's age."""

from collections.abc import Iterable, Iterator
from itertools import chain

from attrs import frozen

from nullspace.live.reading.history import NumberedRows, StoredHistory
from nullspace.live.reading.rows import EventRows, Row, RowFilter, open_rows
from nullspace_actors.tables import TABLES
from nullspace_actors.tables.answers import ANSWERS
from nullspace_actors.tables.calls import CALLS
from nullspace_actors.units import Millis
from nullspace_actors.validation import InvalidValue, setting
from stores.hosting import checkpoints

MOST_ROWS = 5_000
MOST_EVENTS = 5_000  # folded for one page, where the reading index lacks them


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
    """A page of a session's tables. Each row is JSON data, with the columns of the export."""

    rows: list[Row] = setting("Oldest first: a table's columns, with `table`, `seq` and the number of the `turn`.")
    before: int | None = setting("The cursor for older rows, if the log has older events.")
    after: int = setting("The cursor for newer rows, and for the stream.")
    more: bool = setting("Whether the log has newer events. A page may be short, or empty, and not be the last.")
    standing: list[Row] = setting("At the log's end: rows that are still open, or that describe the present.")


def read_page(history: StoredHistory, query: PageQuery) -> RowPage:
    db, session_id, end = history.db, history.session_id, history.last
    floor = 0 if query.from_ms is None else checkpoints.events_before(db, session_id, query.from_ms)
    ceiling = end if query.to_ms is None else min(end, checkpoints.events_before(db, session_id, query.to_ms + 1))
    if query.before is None and (query.after is not None or query.from_ms is not None):
        after = min(max(query.after or 0, floor), ceiling)
        rows, last = _read_forwards(history, query, after, ceiling)
    else:
        last = ceiling if query.before is None else max(0, min(ceiling, query.before - 1))
        rows, after = _read_backwards(history, query, min(floor, last), last)
    may_have_open_rows = last == end and any(TABLES.get(name).has_last_rows for name in query.table_names)
    standing = open_rows(query, history.state_at(end)) if may_have_open_rows else []
    return RowPage(rows, after + 1 if after > floor else None, last, last < ceiling, standing)


def take(events: Iterable[EventRows], rows: int) -> list[EventRows]:
    taken = []
    for each in events:
        taken.append(each)
        if (rows := rows - len(each.tabled)) <= 0:
            break
    return taken


def _read_forwards(history: StoredHistory, query: PageQuery, after: int, ceiling: int) -> tuple[list[Row], int]:
    """Reads a page that starts after event `after`. Also gives the number of its last event."""
    rows: list[Row] = []
    indexed_to = max(after, min(ceiling, history.covered(query.table_names)))
    for seq, of_event in history.indexed(query, after, indexed_to):
        rows += of_event
        if len(rows) >= query.limit:
            return rows, seq
    if indexed_to == ceiling:
        return rows, ceiling
    bound = min(ceiling, indexed_to + MOST_EVENTS)
    reader = history.folding(query, indexed_to, bound)
    folded = take(reader.read(history.db, bound), query.limit - len(rows))
    return rows + [row for each in folded for row in each.rows], reader.state.seq


def _read_backwards(history: StoredHistory, query: PageQuery, floor: int, last: int) -> tuple[list[Row], int]:
    """Reads a page that ends at `last`. Also gives the number of events before the page."""
    indexed_to = max(floor, min(last, history.covered(query.table_names)))
    stop = max(indexed_to, last - MOST_EVENTS)
    events = _fold_backwards(history, query, stop, last)
    if stop == indexed_to:
        events = chain(events, history.indexed(query, floor, indexed_to, backwards=True))
        stop = floor
    newest_first: list[Row] = []
    for seq, of_event in events:
        newest_first += reversed(of_event)
        if len(newest_first) >= query.limit:
            return newest_first[::-1], seq - 1
    return newest_first[::-1], stop


def _fold_backwards(history: StoredHistory, query: PageQuery, floor: int, end: int) -> Iterator[NumberedRows]:
    """The rows that the index lacks, a checkpoint at a time."""
    while end > floor:
        start = max(floor, checkpoints.latest_within(history.db, history.session_id, "seq", end - 1))
        for each in reversed(list(history.folding(query, start, end).read(history.db, end))):
            yield each.seq, each.rows
        end = start
