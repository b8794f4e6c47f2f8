"""`expect:` entries. Each picks rows from one table of a finished session and says what must be true of them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from attrs import frozen

from nullspace_actors.scenario.matching import (
    Condition,
    Pattern,
    read_columns,
    read_condition,
    read_pattern,
    require_number,
    show,
)
from nullspace_actors.tables import TABLES, Column, columns_of, read_tables
from nullspace_actors.tables.answers import ANSWERS, Answer
from nullspace_actors.validation import InvalidValue, Raw, inside, read_written
from nullspace_actors.validation.schema import Schema, SchemaWriter
from nullspace_actors.validation.strict import as_mapping, refuse_unknown_keys

_COUNT = Column("count", "count", int)
_CLAIMS = {
    "count": "How many rows there are: a number, or min and max.",
    "have": "What every row has. There must be at least one.",
    "first": "What the first row has.",
    "last": "What the last row has.",
    "times": "The time of each row, in order.",
    "values": "For each column named, its value in each row, in order.",
    "total": "For each column named, its sum over the rows.",
}
_ROWS_SHOWN = 30


@frozen
class Have:
    which: str
    wanted: Pattern

    def fault(self, rows: Sequence[Any]) -> tuple[str, str] | None:
        chosen = {"have": rows, "first": rows[:1], "last": rows[-1:]}[self.which]
        wrong = [self.wanted.show(row) for row in chosen if not self.wanted.matches(row)]
        if chosen and not wrong:
            return None
        expected = f"{self.wanted}" + ("" if self.which == "have" else f" in the {self.which}")
        share = f" ({len(wrong)} of {len(chosen)} rows differ)" if len(chosen) > 1 else ""
        return expected, wrong[0] + share if wrong else "no such rows"


@frozen
class Values:
    column: Column
    wanted: tuple[Condition, ...]

    def fault(self, rows: Sequence[Any]) -> tuple[str, str] | None:
        found = [getattr(row, self.column.field) for row in rows]
        if len(found) == len(self.wanted) and all(map(Condition.holds, self.wanted, found)):
            return None
        shown = [show(self.column, value) for value in found[: max(_ROWS_SHOWN, len(self.wanted) + 1)]]
        shown += [f"and {len(found) - len(shown)} more"] if len(found) > len(shown) else []
        return f"{self.column.name} [{', '.join(map(str, self.wanted))}]", f"{self.column.name} [{', '.join(shown)}]"


@frozen
class Total:
    """A claim on the number of rows, or on the sum of one column."""

    wanted: Condition

    def fault(self, rows: Sequence[Any]) -> tuple[str, str] | None:
        column = self.wanted.column
        if column is _COUNT:
            label, found = "count", len(rows)
        else:
            values = (getattr(row, column.field) for row in rows)
            label, found = f"total {column.name}", sum(each or 0 for each in values if not isinstance(each, str))
        return None if self.wanted.holds(found) else (f"{label} {self.wanted}", f"{label} {show(column, found)}")


Claim = Have | Values | Total
"""Its `fault` gives what was expected and what was found, if they differ."""


@frozen
class Expectation:
    table: str
    where: Pattern
    claims: tuple[Claim, ...]

    def __str__(self) -> str:
        return f"{self.table} with {self.where}" if self.where.conditions else self.table

    @classmethod
    def from_written(cls, written: object) -> "Expectation":
        data = as_mapping(written)
        if list(data) == ["session"]:
            with inside("session"):
                wanted = read_pattern(TABLES.get("sessions").row, data["session"])
            return cls("sessions", Pattern(), (Have("have", wanted),))
        tables = [key for key in data if key not in _CLAIMS]
        if any(key not in TABLES.entries and key != ANSWERS for key in tables):
            refuse_unknown_keys(data, [*TABLES.names(), ANSWERS, "session", *_CLAIMS])
        if len(tables) != 1 or tables == ["session"]:
            raise InvalidValue(f"an expectation is `session` alone, or names one table of: {', '.join(TABLES.names())}")
        row = Answer if tables == [ANSWERS] else TABLES.get(tables[0]).row
        with inside(tables[0]):
            where = read_pattern(row, data[tables[0]])
        claims: list[Claim] = []
        for key in [key for key in data if key in _CLAIMS]:
            with inside(key):
                claims += _read_claims(row, key, data[key])
        return cls(tables[0], where, tuple(claims) or (Total(Condition(_COUNT, (("min", 1),))),))

    @classmethod
    def json_schema(cls, writer: SchemaWriter) -> Schema:
        rows = {name: TABLES.get(name).row for name in TABLES.names()}
        rows |= {ANSWERS: Answer, "session": TABLES.get("sessions").row}
        tables = {
            name: {
                "type": ["object", "null"],
                "properties": {c: {} for c in columns_of(row)},
                "additionalProperties": False,
            }
            for name, row in rows.items()
        }
        claims = {key: {"description": doc} for key, doc in _CLAIMS.items()}
        return {"type": "object", "properties": tables | claims, "additionalProperties": False}


def _read_claims(row: type, key: str, written: object) -> Iterator[Claim]:
    if key == "count":
        yield Total(read_condition(_COUNT, written))
    elif key in ("have", "first", "last"):
        yield Have(key, read_pattern(row, written))
    else:
        for column, value in read_columns(row, {"t": written} if key == "times" else written):
            with inside(column.name):
                if key == "total":
                    require_number(column, "total")
                    yield Total(read_condition(column, value))
                else:
                    items: list[Any] = read_written(list[Raw], value)
                    yield Values(column, tuple(read_condition(column, item) for item in items))


@frozen
class Unmet:
    """A failed expectation. `number` counts the scenario's `expect:` entries from 1."""

    session: str
    number: int
    subject: str
    expected: str
    actual: str


def check_expectations(
    expectations: Sequence[Expectation], session: str, log: Iterable[bytes], answers: Iterable[Answer] = ()
) -> list[Unmet]:
    picked: list[list[Any]] = [[] for _ in expectations]
    from_log = read_tables(log, {each.table for each in expectations} - {ANSWERS})
    for table, row in chain(from_log, ((ANSWERS, answer) for answer in answers)):
        for expectation, rows in zip(expectations, picked, strict=True):
            if expectation.table == table and expectation.where.matches(row):
                rows.append(row)
    return [
        Unmet(session, number, str(expectation), *fault)
        for number, (expectation, rows) in enumerate(zip(expectations, picked, strict=True), 1)
        for claim in expectation.claims
        if (fault := claim.fault(rows))
    ]
