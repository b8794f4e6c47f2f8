"""Splits a wide table into several, each of which fits across a page."""

from collections.abc import Iterator, Sequence

from nullspace_console.rendering.studies import show

_PAGE_CHARS = 125
_GAP_CHARS = 3
_MOST_NAMING_CHARS = 55  # on paper, longer names wrap

Block = tuple[list[str], list[list[str]]]


def column_blocks(header: Sequence[str], rows: Sequence[Sequence[object]]) -> Iterator[Block]:
    """Each block repeats the columns that name a row: those up to `n`, or else the first."""
    texts = [list(map(show, row)) for row in rows]
    widths = [max(map(len, column)) + _GAP_CHARS for column in zip(header, *texts, strict=True)]
    naming = list(range(header.index("n") + 1 if "n" in header else 1))
    room = _PAGE_CHARS - min(sum(widths[: len(naming)]), _MOST_NAMING_CHARS)
    blocks: list[list[int]] = [[]]
    for column in range(len(naming), len(header)):
        if blocks[-1] and sum(widths[each] for each in (*blocks[-1], column)) > room:
            blocks.append([])
        blocks[-1].append(column)
    for block in blocks:
        columns = [*naming, *block]
        yield [header[each] for each in columns], [[row[each] for each in columns] for row in texts]
