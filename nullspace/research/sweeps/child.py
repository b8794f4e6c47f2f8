"""One of a sweep's processes. It reads an order from standard input, and reports in lines of JSON.

A further byte asks it to stop. If its input ends, the parent has died, and it exits at once rather than spend on.
"""

import gc
import os
import pickle
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import attrs
import orjson
import trio

from nullspace.research.measures.taking import Measurer
from nullspace.research.sweeps.batch import measure_cells, run_cells
from nullspace.research.sweeps.bundle import CodeBundle, relaying_logs
from nullspace_actors.errors import BadInput, CannotContinue
from stores import StoredSession, open_reader, open_store


def main() -> None:
    reports = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a user's mind prints is no report

    def report(*message: object) -> None:
        with suppress(BrokenPipeError):
            reports.write(orjson.dumps(message) + b"\n")
            reports.flush()

    try:
        db, cells, bundle, thresholds = pickle.load(sys.stdin.buffer)
    except (EOFError, pickle.UnpicklingError):
        os._exit(1)
    gc.set_threshold(*thresholds)
    try:
        with relaying_logs(lambda level, text: report("log", level, text.encode(errors="replace").decode())):
            trio.run(_work, db, cells, bundle, report)
    except (BadInput, CannotContinue) as error:
        report("bad_input" if isinstance(error, BadInput) else "cannot_continue", str(error))
    sys.stdout.flush()
    os._exit(0)  # all is on disk, and freeing it would take a while


async def _work(db: Path, cells: Sequence[StoredSession], bundle: CodeBundle, report: Callable[..., None]) -> None:
    with trio.CancelScope() as scope:
        threading.Thread(target=_watch_parent, args=(trio.lowlevel.current_trio_token(), scope), daemon=True).start()
        settings, phrases = bundle.open()
        async with open_store(db, create=False) as store:
            await run_cells(
                store,
                cells,
                settings,
                lambda ids: report("finished", ids),
                lambda tally: report("tally", attrs.asdict(tally)),
            )
            with open_reader(db) as reader:
                await measure_cells(store, cells, Measurer(reader, db, phrases))
        report("done")


def _watch_parent(token: trio.lowlevel.TrioToken, scope: trio.CancelScope) -> None:
    while sys.stdin.buffer.read(1):
        with suppress(trio.RunFinishedError):
            token.run_sync_soon(scope.cancel)
    os._exit(1)
