"""Writing to a terminal. Text from users and models passes through here, so it can never act as a control code."""

import logging
import os
import re
import sys
import traceback
from collections.abc import Sequence
from typing import Any

import click
from rich.cells import cell_len

from nullspace_actors.units import count as count

# C0 and C1 controls but for tab and newline, line separators, and the marks that reorder text.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """The text with its control characters escaped."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return inert(text).replace("\n", "\\n").replace("\t", " ")


def styled(text: str, **style: Any) -> str:
    """Colours text that has been through `inert`, if standard output is a terminal."""
    return click.style(text, **style) if sys.stdout.isatty() and not os.environ.get("NO_COLOR") else text


def say(text: str = "") -> None:
    print(inert(text), flush=True)


def complain(text: str) -> None:
    print(inert(text), file=sys.stderr, flush=True)


def clock_time(t_ms: int) -> str:
    """A session's time as m:ss or h:mm:ss, with a fraction only where there is one."""
    minutes, rest_ms = divmod(t_ms, 60_000)
    text = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else f"{minutes}"
    return f"{text}:{rest_ms / 1000:06.3f}".rstrip("0").rstrip(".")


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Aligned columns, with whole numbers to the right."""
    cells = [
        [f"{v:,}" if type(v) is int else one_line("" if v is None else str(v)) for v in r] for r in (header, *rows)
    ]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    numeric = [any(type(row[index]) is int for row in rows) for index in range(len(header))]
    return "\n".join("  ".join(map(_pad, row, widths, numeric)).rstrip() for row in cells)


def _pad(text: str, width: int, to_right: bool) -> str:
    gap = " " * (width - cell_len(text))
    return gap + text if to_right else text + gap


class _InertFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return inert(super().format(record))


class _CurrentStderr:
    """Looks `sys.stderr` up for each write, since a progress bar replaces it to keep lines above itself."""

    def write(self, text: str) -> None:
        print(text, end="", file=sys.stderr, flush=True)


def send_logs_to_stderr() -> None:
    """Each distinct traceback is shown once, however many sessions meet it."""
    shown: set[object] = set()

    def is_new(record: logging.LogRecord) -> bool:
        if not record.exc_info or not record.exc_info[2]:
            return True
        *_, (frame, line) = traceback.walk_tb(record.exc_info[2])
        origin = (record.exc_info[0], frame.f_code, line)
        fresh = origin not in shown
        shown.add(origin)
        return fresh

    handler = logging.StreamHandler(_CurrentStderr())
    handler.setFormatter(_InertFormatter())
    handler.addFilter(is_new)
    logging.getLogger("nullspace").addHandler(handler)
