"""Showing a run as it goes: its progress, and the transcript of a single session's committed events."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import cast

from nullspace.runs.progress import Tallier
from nullspace.runs.running import Watch
from nullspace_console.cli.progress import ProgressLine, RunProgress
from nullspace_console.rendering.transcript import transcript
from stores import StoredSession, copies, open_reader
from stores.journal import Batch
from supervisors.worker import Worker


@contextmanager
def following(db: Path, as_json: bool) -> Iterator[Watch]:
    with ExitStack() as stack:

        def watch(worker: Worker, chosen: list[StoredSession]) -> None:
            with open_reader(db) as reader:
                total = len(chosen) + copies.left(reader.db)
            progress = stack.enter_context(RunProgress("sessions", at_once=total > 1 and not as_json))
            progress.set_finished(0, total)
            Tallier(worker, progress.set_tally)
            if total == 1 and not as_json:
                _follow_transcript(worker, db, chosen[0], progress)

        yield watch


def _follow_transcript(worker: Worker, db: Path, stored: StoredSession, progress: ProgressLine) -> None:
    with open_reader(db) as reader:
        state = reader.state(stored)

    def tell(batch: Batch) -> None:
        if lines := list(transcript(cast(list[bytes], batch.rows[3::4]), state)):
            with progress.out_of_the_way():
                print("\n".join(lines), flush=True)

    worker.writer.on_commit.append(tell)
