"""The rows of any stretch of a session's log, folded from the nearest checkpoint."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any

from attrs import frozen

from nullspace_actors import names
from nullspace_actors.actions.base import is_only_talk
from nullspace_actors.history.base import Event
from nullspace_actors.history.events import Deposited, Ended
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.state.reasons import EndReason
from nullspace_actors.state.rows import Artifact, Happening, Turn
from nullspace_actors.tables import TABLES, fold_with_rows
from nullspace_actors.tables.answers import ANSWERS
from nullspace_actors.tables.calls import CALLS
from nullspace_actors.tables.rows import row_as_data
from nullspace_actors.validation import InvalidValue, inside, setting
from stores import Connection, sessions
from stores.hosting import checkpoints

Row = Annotated[dict[str, Any], "row"]
"""A row of any table as JSON data, with the table's name under `table`."""
TurnRow = Annotated[dict[str, Any], "row", "turns"]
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

    def keeps(self, row: Any) -> bool:
        if not self.quiet and type(row) is Turn and row.status == "executed" and is_only_talk(row.action):
            return False
        if self.entity and names.fold(self.entity) != names.fold(_whose(row)):
            return False
        texts = (value for value in row_as_data(row).values() if isinstance(value, str)) if self.q else ()
        return not self.q or names.fold(self.q) in names.fold("\n".join(texts))


@frozen
class EventRows:
    """One event, and the rows that it brought about."""

    seq: int
    turn: int | None
    event: Event
    tabled: list[tuple[str, Any]]  # each row with its table's name

    @cached_property
    def rows(self) -> list[Row]:
        place = {"seq": self.seq, "turn": self.turn}
        return [{"table": table, **place, **_as_data(row, self.event)} for table, row in self.tabled]


class RowReader:
    """Reads the rows that came after event number `after`. It can go on from where it stopped as the log grows."""

    def __init__(
        self, db: Connection, session_id: int, row_filter: RowFilter, after: int, last: int | None = None
    ) -> None:
        self._session_id, self._filter, self._after = session_id, row_filter, after
        self._tables = [(name, TABLES.get(name).start_reading()) for name in row_filter.table_names]
        remembers = "memories" in row_filter.table_names
        self.state = checkpoints.state_at(
            db, session_id, _memories_start(db, session_id, after, last) if remembers else after
        )

    def read(self, db: Connection, last: int) -> Iterator[EventRows]:
        state, keeps = self.state, self._filter.keeps
        while page := sessions.log_page(
            db, self._session_id, state.seq, max(0, min(last - state.seq, _EVENTS_AT_ONCE))
        ):
            for event, brought in fold_with_rows(page, state):
                rows = [(name, row) for name, feed in self._tables for row in feed(event, brought, state)]
                if state.seq > self._after and (kept := [each for each in rows if keeps(each[1])]):
                    yield EventRows(state.seq, state.turns if type(event) is TurnEnded else None, event, kept)

    def open_rows(self) -> list[Row]:
        """The rows that no event has completed, such as a resident's open run."""
        rows = [(name, row) for name, _ in self._tables for row in TABLES.get(name).finish(self.state)]
        return [{"table": table, **_as_data(row)} for table, row in rows if self._filter.keeps(row)]


def _memories_start(db: Connection, session_id: int, after: int, last: int | None) -> int:
    """Where to start folding for exact memories: a turn stores what was heard before it, and a child its parent's."""
    if last is None:
        return 0
    before, later = (checkpoints.state_at(db, session_id, seq).entities for seq in (after, last))
    if before.keys() != later.keys():
        return 0
    seen = [entity.seen for name, entity in before.items() if later[name].turns > entity.turns]
    return min(after, checkpoints.latest_within(db, session_id, "messages", min(seen))) if seen else after


def _whose(row: Any) -> str:
    return next((getattr(row, field) or "" for field in _WHO if hasattr(row, field)), "")


def _as_data(row: Any, event: Event | None = None) -> Row:
    """A row's columns, with fields for what its `detail` gives only in words."""
    data = row_as_data(row)
    match row, event:
        case Artifact(), _:
            data["chars"] = len(data.pop("content"))
        case Happening(kind="deposited"), Deposited(amount=amount):
            data["amount"] = amount
        case Happening(kind="ended"), Ended(why=why) if reason := EndReason.of(why):
            data["end_reason"] = reason.name.lower()
    return data
