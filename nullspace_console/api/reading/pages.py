"""Pages of a session's rows. The work for one page does not grow with the session's age."""

from collections.abc import Iterable

from attrs import frozen

from nullspace_actors.units import Millis
from nullspace_actors.validation import InvalidValue, setting
from nullspace_console.api.reading.narrator import Narrator, Row, Selection, Told
from stores import Connection
from stores.hosting import checkpoints

MOST_ROWS = 5_000
MOST_EVENTS = 5_000  # folded for one page
_SPARSE = {"events", "artifacts", "runs", "publications", "audit", "lineage", "purchases", "web"}  # talk adds no rows


@frozen(kw_only=True)
class PageQuery(Selection):
    limit: int = setting("About how many rows: those of one event are never split.", 200, least=1, most=MOST_ROWS)
    before: int | None = setting("Reads backwards from this cursor.", None, least=0)
    after: int | None = setting("Reads forwards from this cursor; 0 is the start.", None, least=0)
    from_ms: Millis | None = setting("Leaves out events before this time, and reads forwards from it.", None)
    to_ms: Millis | None = setting("Leaves out events after this time.", None)

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if self.before is not None and self.after is not None:
            raise InvalidValue("give `before` or `after`, not both")


@frozen
class Page:
    rows: list[Row] = setting("Oldest first: a table's columns, with `table`, `seq` and the number of the `turn`.")
    before: int | None = setting("The cursor for older rows, if the log has older events.")
    after: int = setting("The cursor for newer rows, and for the stream.")
    more: bool = setting("Whether the log has newer events. A page may be short, or empty, and not be the last.")
    standing: list[Row] = setting("At the log's end: rows that are still open, or that describe the present.")


def read_page(db: Connection, session_id: int, query: PageQuery) -> Page:
    end = checkpoints.last_seq(db, session_id)
    floor = 0 if query.from_ms is None else checkpoints.events_before(db, session_id, query.from_ms)
    ceiling = end if query.to_ms is None else min(end, checkpoints.events_before(db, session_id, query.to_ms + 1))
    if query.before is None and (query.after is not None or query.from_ms is not None):
        after = min(max(query.after or 0, floor), ceiling)
        narrator = Narrator(db, session_id, query, after, bound := min(ceiling, after + MOST_EVENTS))
        told, last = take(narrator.tell(db, bound), query.limit), narrator.state.seq
    else:
        last = ceiling if query.before is None else max(0, min(ceiling, query.before - 1))
        told, after, narrator = _read_backwards(db, session_id, query, min(floor, last), last)
    rows = [row for each in told for row in each.rows]
    standing = narrator.standing() if last == end else []
    return Page(rows, after + 1 if after > floor else None, last, last < ceiling, standing)


def take(told: Iterable[Told], rows: int) -> list[Told]:
    taken = []
    for each in told:
        taken.append(each)
        if (rows := rows - len(each.facts)) <= 0:
            break
    return taken


def _read_backwards(
    db: Connection, session_id: int, query: PageQuery, floor: int, last: int
) -> tuple[list[Told], int, Narrator]:
    """A stretch at a time, from checkpoint to checkpoint. Also gives the count of the events left before the page."""
    newest_first: list[Told] = []
    wanted, end, folded, narrators = query.limit, last, 0, []
    while True:
        start = max(floor, checkpoints.latest_within(db, session_id, "seq", end - 1))
        narrators.append(narrator := Narrator(db, session_id, query, start, end))
        newest_first += (taken := take(reversed(list(narrator.tell(db, end))), wanted))
        if (wanted := wanted - sum(len(each.facts) for each in taken)) <= 0:
            return newest_first[::-1], taken[-1].seq - 1, narrators[0]
        folded += end - start
        end = checkpoints.last_notable(db, session_id, floor, start) if set(query.table_names) <= _SPARSE else start
        if end == floor or folded >= MOST_EVENTS:
            return newest_first[::-1], end, narrators[0]
