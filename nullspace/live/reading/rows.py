"""The rows of any stretch of a session's log, folded from the nearest checkpoint."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from typing import Annotated, Any

from attrs import fields_dict, frozen

from nullspace_actors import names
from nullspace_actors.actions.base import is_only_talk
from nullspace_actors.history.base import Event
from nullspace_actors.history.events import Deposited, Ended
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.state.reasons import EndReason
from nullspace_actors.state.rows import Artifact, Happening, Memory, Turn
from nullspace_actors.state.session import SessionState
from nullspace_actors.tables import TABLES, fold_with_rows
from nullspace_actors.tables.answers import ANSWERS
from nullspace_actors.tables.calls import CALLS
from nullspace_actors.tables.rows import row_as_data
from nullspace_actors.validation import InvalidValue, inside, setting
from stores import Connection, sessions
from stores.hosting import checkpoints
from stores.reading.blocks import RowCriteria

Row = Annotated[dict[str, Any], "row"]
"""A row of any table as JSON data, with the table's name under `table`."""
TurnRow = Annotated[dict[str, Any], "row", "turns"]
MEMORIES = "memories"
_EVENTS_AT_ONCE = 250
_WHO = ("entity", "resident", "caller", "respondent", "sender", "author", "subject", "name", "purpose")


@frozen(kw_only=True)
class RowFilter:
    tables: str = setting("The tables of `nullspace export`, with commas between them.", "messages,turns,events")
    entity: str | None = setting("Only the rows of this entity or resident.", None)
    q: str | None = setting("Only rows that hold this text, in any case.", None)
    quiet: bool = setting("`false` leaves out executed turns that only waited, rested or spoke.", True)

    def __attrs_post_init__(self) -> None:
        with inside("tables"):
            self._check_tables()
        if not self.table_names:
            raise InvalidValue("name at least one table", "tables")

    def _check_tables(self) -> None:
        for name in self.table_names:
            if name in (CALLS, ANSWERS):
                raise InvalidValue(f"`{name}` is not drawn from the log, so ask `rows` for it alone")
            TABLES.get(name)

    @property
    def table_names(self) -> list[str]:
        return list(dict.fromkeys(self.tables.replace(",", " ").split()))

    @property
    def criteria(self) -> RowCriteria:
        """The filter as the reading index applies it."""
        return RowCriteria(names.fold(self.entity or "").encode(), names.fold(self.q or "").encode(), self.quiet)

    def keeps(self, row: Any) -> bool:
        if not self.quiet and is_quiet(row):
            return False
        if self.entity and names.fold(self.entity) != names.fold(owner_of(row)):
            return False
        return not self.q or names.fold(self.q) in names.fold("\n".join(texts_of(row_as_data(row))))


@frozen
class EventRows:
    """One event, and the rows that it brought about."""

    seq: int
    turn: int | None
    event: Event
    tabled: list[tuple[str, Any]]  # each row with its table's name

    @cached_property
    def rows(self) -> list[Row]:
        return [shown_row(table, row, row_as_data(row), self.event, self.seq, self.turn) for table, row in self.tabled]


class RowReader:
    """Reads the rows that came after event number `after`. It can go on from where it stopped as the log grows."""

    def __init__(
        self,
        db: Connection,
        session_id: int,
        row_filter: RowFilter,
        after: int,
        last: int | None = None,
        state_at: Callable[[int], SessionState] | None = None,
    ) -> None:
        """`state_at` gives the state after so many events, if there is a quicker way than from a checkpoint."""
        state_at = state_at or partial(checkpoints.state_at, db, session_id)
        self._session_id, self._filter, self._after = session_id, row_filter, after
        self.feeds = [(name, TABLES.get(name).start_reading()) for name in row_filter.table_names]
        remembers = MEMORIES in row_filter.table_names
        self.state = state_at(_memories_start(db, session_id, after, last, state_at) if remembers else after)

    def read(self, db: Connection, last: int) -> Iterator[EventRows]:
        state, keeps = self.state, self._filter.keeps
        while page := sessions.log_page(
            db, self._session_id, state.seq, max(0, min(last - state.seq, _EVENTS_AT_ONCE))
        ):
            for event, brought in fold_with_rows(page, state):
                rows = [(name, row) for name, feed in self.feeds for row in feed(event, brought, state)]
                if state.seq > self._after and (kept := [each for each in rows if keeps(each[1])]):
                    yield EventRows(state.seq, state.turns if type(event) is TurnEnded else None, event, kept)


def open_rows(row_filter: RowFilter, state: SessionState) -> list[Row]:
    """The rows that no event has completed, such as a resident's open run."""
    rows = [(name, row) for name in row_filter.table_names for row in TABLES.get(name).finish(state)]
    return [{"table": table, **row_as_data(row)} for table, row in rows if row_filter.keeps(row)]


def _memories_start(
    db: Connection, session_id: int, after: int, last: int | None, state_at: Callable[[int], SessionState]
) -> int:
    """Where to start folding for exact memories: a turn stores what was heard before it, and a child its parent's."""
    if last is None:
        return 0
    before, later = state_at(after).entities, state_at(last).entities
    if before.keys() != later.keys():
        return 0
    seen = [entity.seen for name, entity in before.items() if later[name].turns > entity.turns]
    return min(after, checkpoints.latest_within(db, session_id, "messages", min(seen))) if seen else after


def owner_of(row: Any) -> str:
    """The entity, resident or person whose row it is, if any."""
    field = _owner_field(row.__class__)
    return (field and getattr(row, field)) or ""


@cache
def _owner_field(row_class: type) -> str | None:
    return next((field for field in _WHO if field in fields_dict(row_class)), None)


def is_quiet(row: Any) -> bool:
    return type(row) is Turn and row.status == "executed" and is_only_talk(row.action)


def texts_of(columns: Row) -> list[str]:
    """What a search looks at."""
    return [value for value in columns.values() if isinstance(value, str)]


def shown_row(table: str, row: Any, columns: Row, event: Event, seq: int, turns: int | None) -> Row:
    """A row's columns, with its place in the log and with fields for what they leave out or give only in words."""
    data = {"table": table, "seq": seq, "turn": turns if type(event) is TurnEnded else None, **columns}
    match row, event:
        case Artifact(), _:
            data["chars"] = len(data.pop("content"))
        case Memory(entity=heir), TurnEnded(entity=parent) if heir != parent:
            data["inherited_from"] = parent
        case Happening(kind="deposited"), Deposited(amount=amount):
            data["amount"] = amount
        case Happening(kind="ended"), Ended(why=why) if reason := EndReason.of(why):
            data["end_reason"] = reason.name.lower()
    return data
