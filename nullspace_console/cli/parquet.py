"""Rows as Parquet, a group at a time."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import orjson
import pyarrow
import pyarrow.parquet

from nullspace.research.tables import Row, TableData

_TYPES = {
    "integer": pyarrow.int64(),
    "number": pyarrow.float64(),
    "truth": pyarrow.bool_(),
    "text": pyarrow.string(),
    "names": pyarrow.list_(pyarrow.string()),
    "mixed": pyarrow.string(),
}
_GROUP_ROWS = 32_768
_GROUP_CHARS = 32 * 2**20


def write_parquet(out: BinaryIO, tidy: TableData) -> None:
    """Writes Parquet. In a column of mixed types, text is itself and all else is JSON."""
    schema = pyarrow.schema([(name, _TYPES[kind]) for name, kind in tidy.columns.items()])
    mixed = [name for name, kind in tidy.columns.items() if kind == "mixed"]
    with pyarrow.parquet.ParquetWriter(out, schema) as writer:
        for group in _groups(tidy):
            for row in group if mixed else ():
                row.update({name: _as_text(row[name]) for name in mixed})
            writer.write_table(pyarrow.Table.from_pylist(group, schema))


def _groups(tidy: TableData) -> Iterator[list[Row]]:
    texts = [name for name, kind in tidy.columns.items() if kind == "text"]
    group, chars = [], 0
    for row in tidy.rows:
        group.append(row)
        chars += sum([len(row[name]) for name in texts if row[name]])
        if len(group) == _GROUP_ROWS or chars > _GROUP_CHARS:
            yield group
            group, chars = [], 0
    if group:
        yield group


def _as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else orjson.dumps(value).decode()
