"""A table's row as plain data, with its times in seconds."""

from functools import cache
from typing import Any

from nullspace_actors.tables.base import columns_of
from nullspace_actors.units import seconds


def row_as_data(row: Any) -> dict[str, Any]:
    fields, times = _layout(row.__class__)
    data = {name: getattr(row, field) for name, field in fields}
    for name in times:
        if data[name] is not None:
            data[name] = seconds(data[name])
    return data


@cache
def _layout(row: type) -> tuple[list[tuple[str, str]], list[str]]:
    """Each column's name with its field's, and the names of the columns that are times."""
    columns = columns_of(row).values()
    return [(each.name, each.field) for each in columns], [each.name for each in columns if each.is_time]
