"""Shares out a prompt's bytes among its sections."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import TypeVar

from nullspace_actors.models.prices import most_tokens

Item = TypeVar("Item")

SHORTEST_LINE_BYTES = 300
"""An item is left out rather than cut to less than this."""
_FOOTER_BYTES = 40


class PromptSpace:
    """The bytes left in a prompt. Sections are filled in order of need, and leave the rest to those after."""

    def __init__(self, total_bytes: int) -> None:
        self._total_bytes = total_bytes
        self.left_bytes = total_bytes

    def share(self, fraction: float) -> int:
        return min(self.left_bytes, int(self._total_bytes * fraction))

    def put(self, text: str) -> str:
        self.left_bytes -= most_tokens(text)
        return text

    def listing(
        self,
        heading: str,
        by_need: Sequence[Item],
        line: Callable[[Item, int], str],
        most_bytes: int,
        order: Callable[[Item], int] | None = None,
    ) -> tuple[str, Sequence[Item]]:
        """The section, and the items in it. `line` is told how many bytes an item's text may take."""
        if not by_need:
            return "", ()
        left = self._bytes_for_lines(heading, most_bytes)
        lines: list[tuple[Item, str]] = []
        for item in by_need:
            fraction = 0.9 if len(lines) + 1 == len(by_need) else 0.5
            text = line(item, max(SHORTEST_LINE_BYTES, int(left * fraction) - 100))
            left -= most_tokens(text) + 1
            if left < 0:
                break
            lines.append((item, text))
        if order is not None:
            lines.sort(key=lambda pair: order(pair[0]))
        return self._put_section(heading, [text for _, text in lines], len(by_need)), by_need[: len(lines)]

    def first_lines(self, heading: str, lines: list[str], sizes: Sequence[int], most_bytes: int, out_of: int) -> str:
        """A section with as many of these finished lines as fit. Each size includes the line break."""
        count = bisect_right(list(accumulate(sizes)), self._bytes_for_lines(heading, most_bytes))
        return self._put_section(heading, lines[:count], out_of)

    def _bytes_for_lines(self, heading: str, most_bytes: int) -> int:
        return min(most_bytes, self.left_bytes) - len(heading) - _FOOTER_BYTES

    def _put_section(self, heading: str, lines: list[str], out_of: int) -> str:
        footer = [f"({out_of - len(lines)} more are not shown)"] if len(lines) < out_of else []
        return self.put("\n".join([heading, *lines, *footer])) if lines else ""
