"""A table of personas or cases once it is read, whatever its format was."""

import re
from collections.abc import Collection
from typing import Any

from attrs import frozen

from nullspace_actors.errors import BadInput
from nullspace_actors.scenario.document import bare_word
from nullspace_actors.units import quote

_THREE_PLACES = re.compile(r"\$?[1-9]\d{0,2}[.,]\d{3}\D*")
_DECIMAL_COMMA = re.compile(r"\$?(\d+,(\d{1,2}|\d{4,})|0,\d{3})\D*")
_SPACE_IN_NUMBER = re.compile(r"(?<=\d)[ \u202f\u2009](?=\d{3}\b)")
EMPTY = bare_word("")


@frozen
class Wanted:
    """What a scenario looks for in a table."""

    noun: str  # what a row is
    needed: Collection[str]
    optional: Collection[str]
    most_rows: int
    in_every_row: bool = False  # whether a record may not leave out a needed key

    @property
    def usable(self) -> set[str]:
        return {*self.needed, *self.optional}


@frozen
class SheetRow:
    place: str  # its file and line, for messages
    cells: dict[str, Any]  # as a scenario holds values: text, a bare word, or `Nested`. An empty cell is `EMPTY`


@frozen
class Sheet:
    source: str
    columns: list[str]
    rows: list[SheetRow]
    separator: str | None = None

    def number(self, row: SheetRow, column: str) -> Any:
        """The cell as a number, however a spreadsheet wrote it.

        Where a comma marks decimals, spreadsheets put semicolons between cells, and a point may group digits.
        """
        if self.separator is None:
            return row.cells[column]
        text: str = getattr(row.cells[column], "text", row.cells[column])
        if self.separator == ";" and _THREE_PLACES.fullmatch(text):
            advice = "could have decimals or thousands; write it without the mark, or with another number of decimals"
            raise BadInput(f"{row.place}: {column} {quote(text)} {advice}")
        text = _SPACE_IN_NUMBER.sub("", text)
        return bare_word(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
