"""Many rows in few statements."""

import sqlite3
from collections.abc import Sequence
from typing import Any

import orjson


def insert_rows(db: sqlite3.Connection, into: str, row: str, values: Sequence[object]) -> None:
    """Inserts rows, whose `values` are one flat list. `row` is one row's placeholders.

    `executemany` gives up the interpreter lock for each row, and then waits up to 5 ms to get it back from a
    busy event loop. Sizes are powers of two, so that the statement cache holds them all.
    """
    width, start = row.count("?"), 0
    while rows_left := (len(values) - start) // width:
        count = min(1 << rows_left.bit_length() - 1, 1024)
        db.execute(f"{into} VALUES {','.join([row] * count)}", values[start : start + count * width])
        start += count * width


def fetch_rows(db: sqlite3.Connection, columns: str, source: str, values: Sequence[object] = ()) -> list[list[Any]]:
    """Fetches rows of text and numbers as one value, in no certain order, since each row gives up that lock too.

    `source` is what follows FROM.
    """
    (rows,) = db.execute(f"SELECT json_group_array(json_array({columns})) FROM {source}", values).fetchone()
    found: list[list[Any]] = orjson.loads(rows)
    return found
