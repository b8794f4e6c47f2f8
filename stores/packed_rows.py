"""Many rows that have been read from a store, kept in little memory."""

import pickle
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar, overload

Row = TypeVar("Row")

_BLOCK = 128


class PackedRows(Sequence[Row]):
    """A sequence that keeps its rows in compressed blocks.

    Each pass unpacks them anew, so it suits rows that are gone through a few times, and in order.
    """

    def __init__(self, rows: Iterable[Row] = ()) -> None:
        self._blocks: list[bytes] = []
        self._rest: list[Row] = []
        self._latest: tuple[int, list[Row]] = -1, []  # the block that an index last fell in
        for row in rows:
            self.append(row)

    def append(self, row: Row) -> None:
        self._rest.append(row)
        if len(self._rest) == _BLOCK:
            self._blocks.append(zlib.compress(pickle.dumps(self._rest), 1))
            self._rest = []

    def __len__(self) -> int:
        return len(self._blocks) * _BLOCK + len(self._rest)

    def __iter__(self) -> Iterator[Row]:
        for number in range(len(self._blocks)):
            yield from self._unpack(number)
        yield from self._rest

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Row, ...]: ...
    def __getitem__(self, index: int | slice) -> Row | tuple[Row, ...]:
        places = range(len(self))
        if isinstance(index, slice):
            return tuple(self[place] for place in places[index])
        number, within = divmod(places[index], _BLOCK)
        if number == len(self._blocks):
            return self._rest[within]
        latest = self._latest  # once, since another thread may replace it
        if latest[0] != number:
            latest = self._latest = number, self._unpack(number)
        return latest[1][within]

    def _unpack(self, number: int) -> list[Row]:
        rows: list[Row] = pickle.loads(zlib.decompress(self._blocks[number]))
        return rows
