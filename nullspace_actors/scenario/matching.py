"""Patterns for the rows of a table, as `expect:` writes them."""

from types import NoneType
from typing import Any, get_args, get_origin

import orjson
from attrs import frozen

from nullspace_actors.tables import Column, columns_of
from nullspace_actors.units import Credits, Millis
from nullspace_actors.validation import InvalidValue, inside, read_written
from nullspace_actors.validation.strict import as_mapping, is_null, is_union, refuse_unknown_keys

_COMPARISONS = ("min", "max", "contains", "not")


@frozen
class Condition:
    """What one value must be: equal to something, or within `min` and `max`, holding `contains`, `not` something."""

    column: Column
    tests: tuple[tuple[str, Any], ...]

    def holds(self, value: Any) -> bool:
        return all(_passes(test, wanted, value) for test, wanted in self.tests)

    def __str__(self) -> str:
        words = {"is": "", "min": "at least ", "max": "at most ", "contains": "containing ", "not": "not "}
        return " and ".join(words[test] + show(self.column, wanted) for test, wanted in self.tests)


@frozen
class Pattern:
    conditions: tuple[Condition, ...] = ()

    def matches(self, row: object) -> bool:
        return all(each.holds(getattr(row, each.column.field)) for each in self.conditions)

    def __str__(self) -> str:
        return ", ".join(f"{each.column.name} {each}" for each in self.conditions)

    def show(self, row: object) -> str:
        """The row's values in the columns that this pattern looks at."""
        columns = [each.column for each in self.conditions]
        return ", ".join(f"{column.name} {show(column, getattr(row, column.field))}" for column in columns)


def show(column: Column, value: Any) -> str:
    text = orjson.dumps(column.export(value)).decode()
    return (text if len(text) <= 200 else text[:197] + "...") + ("s" if column.is_time and value is not None else "")


def read_columns(row: type, written: object) -> list[tuple[Column, Any]]:
    columns = columns_of(row)
    data = {} if is_null(written) else as_mapping(written)
    refuse_unknown_keys(data, columns)
    return [(columns[name], value) for name, value in data.items()]


def read_pattern(row: type, written: object) -> Pattern:
    conditions = []
    for column, value in read_columns(row, written):
        with inside(column.name):
            conditions.append(read_condition(column, value))
    return Pattern(tuple(conditions))


def read_condition(column: Column, written: object) -> Condition:
    if not isinstance(written, dict):
        return Condition(column, (("is", read_written(column.data_type, written)),))
    refuse_unknown_keys(written, _COMPARISONS)
    if not written:
        raise InvalidValue(f"give a value, or one of {', '.join(_COMPARISONS)}")
    return Condition(column, tuple((test, _read_operand(column, test, value)) for test, value in written.items()))


def require_number(column: Column, use: str) -> Any:
    if (data_type := _never_null(column.data_type)) not in (int, float, Millis, Credits):
        raise InvalidValue(f"{use} needs a column of numbers, and {column.name} is not one")
    return data_type


def _read_operand(column: Column, test: str, written: object) -> Any:
    with inside(test):
        if test == "not":
            return read_written(column.data_type, written)
        if test != "contains":
            return read_written(require_number(column, test), written)
        data_type = _never_null(column.data_type)
        if str not in (data_type, *get_args(column.data_type)) and get_origin(data_type) is not tuple:
            raise InvalidValue(f"contains needs a column of text or names, and {column.name} is not one")
        return read_written(str, written)


def _never_null(data_type: Any) -> Any:
    return (
        next(member for member in get_args(data_type) if member is not NoneType) if is_union(data_type) else data_type
    )


def _passes(test: str, wanted: Any, value: Any) -> bool:
    if test in ("is", "not"):
        return bool(value == wanted) == (test == "is")
    if value is None or isinstance(value, str | tuple) != (test == "contains"):  # an answer may be text or a number
        return False
    return bool(wanted in value if test == "contains" else value >= wanted if test == "min" else value <= wanted)
