"""A table's row as plain data, with its times in seconds."""

from typing import Any

from nullspace_actors.tables.base import columns_of


def row_as_data(row: Any) -> dict[str, Any]:
    return {name: column.export(getattr(row, column.field)) for name, column in columns_of(row.__class__).items()}
