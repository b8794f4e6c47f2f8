"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

from nullspace.runs.progress import RunTally
from nullspace_actors.units import dollars
from nullspace_console.rendering import terminal

if TYPE_CHECKING:
    from rich.progress import Progress

_FIRST_BAR_S, _BAR_EVERY_S = 1.0, 0.25
_FIRST_LINE_S, _LINE_EVERY_S = 5.0, 10.0


class ProgressLine:
    """Unless it is to show `at_once`, it shows nothing for a command that is soon over."""

    def __init__(self, *, at_once: bool) -> None:
        self._is_terminal = sys.stderr.isatty()
        first_s = _FIRST_BAR_S if self._is_terminal else _FIRST_LINE_S
        self._next_at = 0.0 if at_once else time.monotonic() + first_s
        self._bar: Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def show(self, share: float, text: str) -> None:
        if (now := time.monotonic()) < self._next_at:
            return
        self._next_at = now + (_BAR_EVERY_S if self._is_terminal else _LINE_EVERY_S)
        if self._is_terminal:
            self._bar = self._bar or _start_bar()
            self._bar.update(self._bar.task_ids[0], completed=share, description=text, refresh=True)
        else:
            terminal.complain(text)

    @contextmanager
    def out_of_the_way(self) -> Iterator[None]:
        """Takes the bar off the terminal while standard output is written to it."""
        bar = self._bar if sys.stdout.isatty() else None
        if bar:
            bar.stop()
        yield
        if bar:
            bar.start()


def _start_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    bar = Progress(
        BarColumn(bar_width=10),
        TextColumn("{task.description}", markup=False),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,  # which would send a piped transcript to the terminal
    )
    bar.add_task("", total=1)
    bar.start()
    return bar


class RunProgress(ProgressLine):
    """The sessions finished, the calls, the spend and the time left."""

    def __init__(self, noun: str, *, at_once: bool) -> None:
        super().__init__(at_once=at_once)
        self._noun, self._tally = noun, RunTally()
        self._total = self._finished = self._finished_before = 0
        self._started_at = time.monotonic()

    def set_finished(self, finished: int, total: int) -> None:
        """The first call comes as the sessions start, and says how many were finished before this command."""
        if not self._total:
            self._finished_before, self._started_at = finished, time.monotonic()
        self._finished, self._total = finished, total
        self._update()

    def set_tally(self, tally: RunTally) -> None:
        self._tally = tally
        self._finished = max(self._finished, self._finished_before + tally.finished)
        self._update()

    def _update(self) -> None:
        tally, total = self._tally, self._total
        done = self._finished_before + tally.finished + tally.under_way
        parts = [f"{self._finished:,} of {total:,} {self._noun} done"] if total > 1 else []
        if tally.calls or tally.in_flight:
            parts.append(f"{terminal.count(tally.calls, 'call')} done, {tally.in_flight:,} in flight")
        if tally.spent:
            parts.append(f"{dollars(round(tally.spent, -4) or tally.spent)} spent")
        elapsed_s = time.monotonic() - self._started_at
        if tally.work_done > 0:
            parts.append(f"about {_roughly(elapsed_s * max(0, total - done) / tally.work_done)} left")
        else:
            parts.append(f"{_roughly(elapsed_s)} so far")
        self.show(done / max(1, total), "; ".join(parts))


def _roughly(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"
