"""Rows as JSON Lines or CSV, written as they are read."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

import orjson

from nullspace_console.rendering.terminal import inert

# A spreadsheet runs a cell that starts with one of these, even after white space or in its full-width form.
_FORMULA = re.compile(r"[\t\r]|\s*[-=+@\uff0b\uff0d\uff1d\uff20]")


def write_jsonl(out: TextIO, _columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> None:
    """Writes JSON Lines, with an escape for every character that a terminal might act on."""
    for row in rows:
        line = orjson.dumps(row).decode()
        out.write((line if line.isprintable() else json.dumps(row, separators=(",", ":"))) + "\n")


def write_csv(out: TextIO, columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> None:
    """Writes CSV. Text that a spreadsheet would run gets a leading apostrophe. Lists and mappings are JSON."""
    writer = csv.writer(out)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, bool | tuple | list | dict):
        value = orjson.dumps(value).decode()
    if not isinstance(value, str):
        return value
    text = value if value.isprintable() else "\r\n".join(map(inert, value.split("\r\n")))
    return f"'{text}" if _FORMULA.match(value) else text


WRITERS = {"jsonl": write_jsonl, "csv": write_csv}
