"""Overwrites the unused space inside a store's pages with zeros.

`PRAGMA secure_delete` overwrites a row as it is deleted. But when SQLite rearranges a page, it can leave an old copy
of a row in the page's unused space, and only `VACUUM`, which rewrites the whole file, removes that. So this module
writes to the file itself. It changes only bytes that SQLite never reads, by https://sqlite.org/fileformat2.html, so
neither a reader nor a crash is affected. The caller holds the write lock and has left nothing to checkpoint, so nobody
else writes to the file meanwhile.
"""

import itertools
import os
import sqlite3
import struct
from collections.abc import Iterable, Iterator
from io import FileIO
from pathlib import Path

_WAL_HEADER_BYTES, _FRAME_HEADER_BYTES = 32, 24
_PAGES_PER_READ = 256
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}  # by a page's first byte, for the four kinds of b-tree page
_MOST_PAGES = 2**25  # in a larger file, a page of another kind can begin with one of those bytes

# Closing a file drops all of the process's locks on it, SQLite's too, so each stays open for as long as it exists.
_open_files: dict[tuple[int, int], FileIO] = {}


def page_size_to_scrub(db: sqlite3.Connection) -> int | None:
    """The size of the store's pages, or None if their kinds cannot be told apart by their first bytes."""
    sql = "SELECT * FROM pragma_page_size, pragma_page_count, pragma_auto_vacuum"
    size, count, has_pointer_maps = db.execute(sql).fetchone()
    return None if has_pointer_maps or count >= _MOST_PAGES else int(size)


def scrub(path: Path, page_size: int, numbers: Iterable[int]) -> None:
    """Scrubs these pages of the store's own file. They are numbered from 1."""
    file, has_written = _opened(path), False
    for _, neighbours in itertools.groupby(sorted(numbers), lambda number: number // _PAGES_PER_READ):
        offsets = [(number - 1) * page_size for number in neighbours]
        file.seek(first := offsets[0])
        stretch = file.read(offsets[-1] + page_size - first)
        for offset in offsets:
            page = stretch[offset - first : offset - first + page_size]
            for start, end in _leftovers(page) if len(page) == page_size else ():
                file.seek(offset + start)
                file.write(bytes(end - start))
                has_written = True
    if has_written:
        os.fsync(file.fileno())


def pages_with_leftovers(wal: Path, page_size: int) -> set[int]:
    """The pages of which the write-ahead log has a version that needs scrubbing."""
    frame_bytes, found = _FRAME_HEADER_BYTES + page_size, set()
    with wal.open("rb") as file:
        file.seek(_WAL_HEADER_BYTES)
        while frames := file.read(_PAGES_PER_READ * frame_bytes):
            for at in range(0, len(frames) - frame_bytes + 1, frame_bytes):
                if any(_leftovers(frames[at + _FRAME_HEADER_BYTES : at + frame_bytes])):
                    found.add(int.from_bytes(frames[at : at + 4]))
    return found


def _leftovers(page: bytes) -> Iterator[tuple[int, int]]:
    """The start and end of each unused stretch that is not all zeros."""
    return ((start, end) for start, end in _unused(page) if page[start:end] != bytes(end - start))


def _unused(page: bytes) -> Iterator[tuple[int, int]]:
    """The gap between a b-tree page's header and its rows, and then the free blocks among the rows."""
    if (header_bytes := _HEADER_BYTES.get(page[0])) is None:
        return
    block, cells, rows_start = struct.unpack_from(">HHH", page, 1)
    start, end = header_bytes + 2 * cells, rows_start or 2**16
    if not start <= end <= len(page):
        return
    yield start, end
    while end <= block <= len(page) - 4:
        following, size = struct.unpack_from(">HH", page, block)
        if size < 4 or (end := block + size) > len(page):
            return
        yield block + 4, end
        block = following


def _opened(path: Path) -> FileIO:
    status = path.stat()
    if (identity := (status.st_dev, status.st_ino)) not in _open_files:
        for other, file in list(_open_files.items()):
            if not os.fstat(file.fileno()).st_nlink:
                _open_files.pop(other).close()
        _open_files[identity] = FileIO(path, "r+")
    return _open_files[identity]
