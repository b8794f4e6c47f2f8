"""Showing a run as it goes: a transcript for one session, progress for many. Only committed events are shown."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import cast

from nullspace.runs.running import Watch
from nullspace_console.rendering import terminal
from nullspace_console.rendering.transcript import transcript
from stores import StoredSession, copies, open_reader
from stores.journal import Batch
from supervisors.worker import Worker

_PLAIN_PROGRESS_EVERY_S = 10


@contextmanager
def following(db: Path) -> Iterator[Watch]:
    with ExitStack() as stack:

        def watch(worker: Worker, chosen: list[StoredSession]) -> None:
            with open_reader(db) as reader:
                total = len(chosen) + copies.left(reader.db)
            if total == 1:
                _follow_transcript(worker, db, chosen[0])
            else:
                _follow_progress(worker, total, stack)

        yield watch


def _follow_transcript(worker: Worker, db: Path, stored: StoredSession) -> None:
    with open_reader(db) as reader:
        state = reader.state(stored)

    def tell(batch: Batch) -> None:
        if lines := list(transcript(cast(list[bytes], batch.rows[3::4]), state)):
            print("\n".join(lines), flush=True)

    worker.writer.on_commit.append(tell)


def _follow_progress(worker: Worker, total: int, stack: ExitStack) -> None:
    show = stack.enter_context(progress(total, "sessions"))
    done = events = 0

    def count(batch: Batch) -> None:
        nonlocal done, events
        done += len(batch.summaries)
        events += len(batch.rows) // 4
        show(done, f"{events:,} events stored")

    worker.writer.on_commit.append(count)


@contextmanager
def progress(total: int, noun: str) -> Iterator[Callable[[int, str], None]]:
    """Gives `show(done, remark)`. Standard error gets a bar if it is a terminal, and else a line now and then."""
    if not sys.stderr.isatty():
        next_at = 0.0

        def show_line(done: int, remark: str) -> None:
            nonlocal next_at
            if time.monotonic() >= next_at:
                next_at = time.monotonic() + _PLAIN_PROGRESS_EVERY_S
                terminal.complain(f"{done:,} of {total:,} {noun} done; {remark}")

        yield show_line
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(noun, total=total)
        yield lambda done, remark: bar.update(task, completed=done, description=terminal.one_line(f"{noun}; {remark}"))
