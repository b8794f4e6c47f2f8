"""A block: consecutive rows of one table, packed so that SQLite can tell whether a filter might keep any of them."""

import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import orjson
from attrs import frozen

from nullspace_actors import names

Row = dict[str, Any]

BLOCK_FORM = 1  # a change of form needs a new number, which voids the indexes that stores have
SEPARATOR = b"\xff"  # it occurs in no UTF-8 text
_LEAST_ROWS, _LEAST_EVENTS = 128, 64
_MOST_ROWS, _MOST_TEXT_BYTES = 4_096, 2**18
_LONG_CHARS = 64  # a longer value is stored once in a block, however many of its rows have it


@frozen
class RowCriteria:
    """What a row must have to be kept. The texts are folded and encoded, and an empty one asks for nothing."""

    owner: bytes = b""
    text: bytes = b""
    quiet: bool = True  # whether quiet rows are kept


class Block(NamedTuple):
    first_seq: int
    last_seq: int
    last_turn: int
    all_quiet: bool
    owners: bytes  # whose the rows are, folded, each with a separator on both sides
    body: bytes  # compressed lines of JSON: all the rows' keys, their long values, and then each row
    texts: bytes  # each distinct text of the rows, folded, with separators between

    def rows(self, criteria: RowCriteria, after: int, last: int) -> list[tuple[int, Row]]:
        """Those of the events after `after` and up to `last` that meet the criteria, each with its event's number."""
        keys_line, long_line, *row_lines = zlib.decompress(self.body).split(b"\n")
        keys = orjson.loads(keys_line)
        owner, wanted = criteria.owner.decode(), criteria.text
        texts = self.texts.split(SEPARATOR) if wanted else []
        kept = [
            (place, seq)
            for place, (seq, whose, is_quiet, text_numbers) in enumerate(keys)
            if after < seq <= last
            and (criteria.quiet or not is_quiet)
            and (not owner or whose == owner)
            and (not wanted or wanted in b"\n".join([texts[number] for number in text_numbers]))
        ]
        rows, long_values = [], orjson.loads(long_line) if kept else []
        for place, seq in kept:
            row, long_columns = orjson.loads(row_lines[place])
            for column, number in long_columns:
                row[column] = long_values[number]
            rows.append((seq, row))
        return rows


class BlockFiller:
    """Gathers the rows of one block."""

    def __init__(self, begun: Block | None = None) -> None:
        """`begun` is a stored block to go on with."""
        self._keys: list[tuple[int, str, bool, list[int]]] = []
        self._row_lines: list[bytes] = []
        self._texts: list[bytes] = []
        self._text_numbers: dict[str, int] = {}
        self._long_numbers: dict[str, int] = {}
        self._text_bytes = self._last_turn = 0
        if begun:
            keys_line, long_line, *self._row_lines = zlib.decompress(begun.body).split(b"\n")
            self._keys, long_values = orjson.loads(keys_line), orjson.loads(long_line)
            self._texts = begun.texts.split(SEPARATOR)
            self._long_numbers = {value: number for number, value in enumerate(long_values)}
            self._text_bytes, self._last_turn = len(begun.texts), begun.last_turn

    @property
    def is_full(self) -> bool:
        """A table with many rows to an event gets larger blocks, as those rows tend to repeat their texts."""
        count = len(self._keys)
        if count >= _MOST_ROWS or self._text_bytes >= _MOST_TEXT_BYTES:
            return True
        return count >= _LEAST_ROWS and self._keys[-1][0] - self._keys[0][0] >= _LEAST_EVENTS

    def add(self, seq: int, row: Row, *, turns: int, owner: str, is_quiet: bool, texts: Iterable[str]) -> None:
        """Takes over a row of event `seq`, by which the session had had so many turns."""
        self._keys.append((seq, names.fold(owner), is_quiet, [self._number_of(text) for text in texts]))
        long_columns = [
            (column, self._long_numbers.setdefault(value, len(self._long_numbers)))
            for column, value in row.items()
            if type(value) is str and len(value) > _LONG_CHARS
        ]
        for column, _ in long_columns:
            row[column] = None
        self._row_lines.append(orjson.dumps([row, long_columns]))
        self._last_turn = turns

    def pack(self) -> Block:
        owners = dict.fromkeys(key[1].encode() for key in self._keys)
        body = b"\n".join([orjson.dumps(self._keys), orjson.dumps(list(self._long_numbers)), *self._row_lines])
        return Block(
            first_seq=self._keys[0][0],
            last_seq=self._keys[-1][0],
            last_turn=self._last_turn,
            all_quiet=all(key[2] for key in self._keys),
            owners=SEPARATOR.join([b"", *owners, b""]),
            body=zlib.compress(body, 3),
            texts=SEPARATOR.join(self._texts),
        )

    def _number_of(self, text: str) -> int:
        number = self._text_numbers.get(text)
        if number is None:
            number = self._text_numbers[text] = len(self._texts)
            self._texts.append(names.fold(text).encode())
            self._text_bytes += len(self._texts[-1])
        return number
