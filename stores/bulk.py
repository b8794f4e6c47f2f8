"""Many rows in few statements."""

import sqlite3
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import orjson
from attrs import define


def insert_rows(db: sqlite3.Connection, into: str, row: str, values: Sequence[object], after: str = "") -> None:
    """Inserts rows, whose `values` are one flat list. `row` is one row's placeholders.

    `executemany` gives up the interpreter lock for each row, and then waits up to 5 ms to get it back from a
    busy event loop. Sizes are powers of two, so that the statement cache holds them all.
    """
    width, start = row.count("?"), 0
    while rows_left := (len(values) - start) // width:
        count = min(1 << rows_left.bit_length() - 1, 1024)
        db.execute(f"{into} VALUES {','.join([row] * count)}{after}", values[start : start + count * width])
        start += count * width


def fetch_rows(db: sqlite3.Connection, columns: str, source: str, values: Sequence[object] = ()) -> list[list[Any]]:
    """Fetches rows of text and numbers as one value, in no certain order, since each row gives up that lock too.

    `source` is what follows FROM.
    """
    (rows,) = db.execute(f"SELECT json_group_array(json_array({columns})) FROM {source}", values).fetchone()
    found: list[list[Any]] = orjson.loads(rows)
    return found


@define
class RowJob:
    """A job that is one row of a statement, so that those of a batch can run as one."""

    statement: tuple[str, str]
    """What stands before and after `VALUES` and the rows."""
    row: tuple[object, ...]
    order_key: Hashable
    """Jobs with the same key run in the order given. They must not depend on any other kind of job."""

    def __call__(self, db: sqlite3.Connection) -> None:
        run_row_jobs(db, [self])


def run_row_jobs(db: sqlite3.Connection, jobs: Iterable[RowJob]) -> None:
    """Runs the first job of every key, then the second, and so on."""
    earlier: dict[Hashable, int] = {}
    groups: dict[tuple[int, tuple[str, str], int], list[object]] = {}
    for job in jobs:
        place = earlier[job.order_key] = earlier.get(job.order_key, 0) + 1
        groups.setdefault((place, job.statement, len(job.row)), []).extend(job.row)
    for (_, (before, after), width), values in sorted(groups.items()):
        insert_rows(db, before, f"({','.join('?' * width)})", values, after)
