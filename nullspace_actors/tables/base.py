"""How a table is defined, and how rows are drawn from a log."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, ClassVar

import attrs

from nullspace_actors.history import fold
from nullspace_actors.history.base import Event
from nullspace_actors.history.codec import decode
from nullspace_actors.registry import Registry
from nullspace_actors.state.session import SessionState
from nullspace_actors.units import seconds
from nullspace_actors.validation import key_of


class Table:
    """One instance reads one session. By default its rows are the rows of its `row` class."""

    row: ClassVar[type]

    def feed(self, event: Event, rows: list[Any], state: SessionState) -> Iterable[Any]:
        return [row for row in rows if type(row) is self.row]

    def finish(self, state: SessionState) -> Iterable[Any]:
        return ()


TABLES: Registry[type[Table]] = Registry(
    "table",
    modules=[
        "nullspace_actors.tables.residents",
        "nullspace_actors.tables.economy",
        "nullspace_actors.tables.environment",
    ],
)
table = TABLES.register


@attrs.frozen
class Column:
    name: str
    field: str
    data_type: Any

    @property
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
    tables, state = [(name, TABLES.get(name)()) for name in names], SessionState()
    for event, rows in fold_with_rows(log, state):
        for name, each in tables:
            for row in each.feed(event, rows, state):
                yield name, row
    for name, each in tables:
        for row in each.finish(state):
            yield name, row
