"""How a table is defined, and how rows are drawn from a log."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from typing import Any

import attrs

from nullspace_actors.history import fold
from nullspace_actors.history.base import Event
from nullspace_actors.history.codec import decode
from nullspace_actors.registry import Registry
from nullspace_actors.state.session import SessionState
from nullspace_actors.units import seconds
from nullspace_actors.validation import key_of

Feed = Callable[[Event, list[Any], SessionState], Iterable[Any]]
"""Takes an event, the rows that the fold reported for it and the state after it. Gives one table's new rows."""


def _no_rows(state: SessionState) -> Iterable[Any]:
    return ()


@attrs.frozen
class Table:
    """A table's row class, and where its rows come from. By default they are those that the fold reports."""

    row: type
    derive: Callable[[Event, SessionState], Iterable[Any]] | type | None = None
    """Gives each event's rows instead. A class is made anew for each reading, so its instance may keep state."""
    finish: Callable[[SessionState], Iterable[Any]] = _no_rows
    """Gives the rows that follow the last event."""

    @property
    def has_last_rows(self) -> bool:
        return self.finish is not _no_rows

    def start_reading(self) -> Feed:
        if self.derive is None:
            return lambda event, rows, state: [row for row in rows if type(row) is self.row]
        derive = self.derive() if isinstance(self.derive, type) else self.derive
        return lambda event, rows, state: derive(event, state)


TABLES: Registry[Table] = Registry(
    "table",
    modules=[f"nullspace_actors.tables.{name}" for name in ("residents", "economy", "environment")],
)


@attrs.frozen
class Column:
    """A field of a row class, under the name that exports give it."""

    name: str
    field: str
    data_type: Any

    @cached_property
    def is_time(self) -> bool:
        return self.field.endswith("_ms")

    def export(self, value: Any) -> Any:
        return seconds(value) if value is not None and self.is_time else value


@cache
def columns_of(row: type) -> dict[str, Column]:
    """A field that holds other rows, such as a session's entities, is a table of its own and no column."""
    fields = [f for f in attrs.fields(row) if not any(map(attrs.has, getattr(f.type, "__args__", ())[:1]))]
    return {key_of(field.name): Column(key_of(field.name), field.name, field.type) for field in fields}


def fold_with_rows(log: Iterable[bytes], state: SessionState) -> Iterator[tuple[Event, list[Any]]]:
    """Folds the log into the state, giving each event with the rows that it brought about."""
    for body in log:
        event, state.rows = decode(body), []
        fold.apply(state, event, body)
        yield event, state.rows


def read_tables(log: Iterable[bytes], names: Iterable[str]) -> Iterator[tuple[str, Any]]:
    """The rows of several tables, in order and with their table's name, from one pass over a whole log."""
    feeds = [(name, TABLES.get(name).start_reading()) for name in names]
    state = SessionState()
    for event, rows in fold_with_rows(log, state):
        for name, feed in feeds:
            for row in feed(event, rows, state):
                yield name, row
    for name, _ in feeds:
        for row in TABLES.get(name).finish(state):
            yield name, row
