"""Rows from any stretch of a session's log, folded from the nearest checkpoint."""

from collections.abc import Iterator
from typing import Any

from attrs import frozen

from nullspace_actors import names
from nullspace_actors.history.base import Event
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.state.rows import Artifact, Turn
from nullspace_actors.tables import TABLES, fold_with_rows
from nullspace_actors.tables.rows import row_as_data
from nullspace_actors.validation import InvalidValue, inside, setting
from stores import Connection, sessions
from stores.hosting import checkpoints

Row = dict[str, Any]
_EVENTS_AT_ONCE = 250
_ROUTINE = ("wait", "rest", "speak")
_WHO = ("entity", "resident", "sender", "author", "subject", "name", "purpose")


@frozen(kw_only=True)
class Selection:
    tables: str = setting("The tables of `nullspace export`, with commas between them.", "messages,turns,events")
    entity: str | None = setting("Only the rows of this entity or resident.", None)
    q: str | None = setting("Only rows that hold this text, in any case.", None)
    quiet: bool = setting("`false` leaves out executed turns that only waited, rested or spoke.", True)

    def __attrs_post_init__(self) -> None:
        with inside("tables"):
            for name in self.table_names:
                TABLES.get(name)
        if not self.table_names:
            raise InvalidValue("name at least one table", "tables")

    @property
    def table_names(self) -> list[str]:
        return list(dict.fromkeys(self.tables.replace(",", " ").split()))

    def keeps(self, fact: Any) -> bool:
        if not self.quiet and type(fact) is Turn and fact.status == "executed" and fact.action in _ROUTINE:
            return False
        if self.entity and names.fold(self.entity) != names.fold(_whose(fact)):
            return False
        texts = (value for value in row_as_data(fact).values() if isinstance(value, str)) if self.q else ()
        return not self.q or names.fold(self.q) in names.fold("\n".join(texts))


@frozen
class Told:
    """One event, and the rows that it brought about."""

    seq: int
    turn: int | None
    event: Event
    facts: list[tuple[str, Any]]

    @property
    def rows(self) -> list[Row]:
        return [{"table": table, "seq": self.seq, "turn": self.turn, **_as_data(fact)} for table, fact in self.facts]


class Narrator:
    """Tells what came after event number `after`, and can go on from where it stopped as the log grows."""

    def __init__(
        self, db: Connection, session_id: int, selection: Selection, after: int, last: int | None = None
    ) -> None:
        self._session_id, self._selection, self._after = session_id, selection, after
        self._tables = [(name, TABLES.get(name).start_reading()) for name in selection.table_names]
        remembers = "memories" in selection.table_names
        self.state = checkpoints.state_at(db, session_id, _lead_in(db, session_id, after, last) if remembers else after)

    def tell(self, db: Connection, last: int) -> Iterator[Told]:
        state, keeps = self.state, self._selection.keeps
        while page := sessions.log_page(
            db, self._session_id, state.seq, max(0, min(last - state.seq, _EVENTS_AT_ONCE))
        ):
            for event, facts in fold_with_rows(page, state):
                rows = [(name, row) for name, feed in self._tables for row in feed(event, facts, state)]
                if state.seq > self._after and (kept := [each for each in rows if keeps(each[1])]):
                    yield Told(state.seq, state.turns if type(event) is TurnEnded else None, event, kept)

    def standing(self) -> list[Row]:
        """The rows that no event has completed, such as a resident's open run."""
        facts = [(name, row) for name, _ in self._tables for row in TABLES.get(name).finish(self.state)]
        return [{"table": table, **_as_data(fact)} for table, fact in facts if self._selection.keeps(fact)]


def _lead_in(db: Connection, session_id: int, after: int, last: int | None) -> int:
    """Where to start for exact memories: a turn stores what was heard before it, and an heir all its parent's."""
    if last is None:
        return 0
    before, later = (checkpoints.state_at(db, session_id, seq).entities for seq in (after, last))
    if before.keys() != later.keys():
        return 0
    seen = [entity.seen for name, entity in before.items() if later[name].turns > entity.turns]
    return min(after, checkpoints.latest_within(db, session_id, "messages", min(seen))) if seen else after


def _whose(fact: Any) -> str:
    return next((getattr(fact, field) or "" for field in _WHO if hasattr(fact, field)), "")


def _as_data(fact: Any) -> Row:
    row = row_as_data(fact)
    if type(fact) is Artifact:
        row["chars"] = len(row.pop("content"))
    return row
