"""A sweep on this machine's cores. Each process writes to the store under a lease of its own.

They are fresh interpreters, not forks, since a fork is unsafe beside threads and open SQLite files. Nor do they
import the caller's script again, so that needs no `__main__` guard.
"""

import gc
import logging
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import orjson
import trio

from nullspace.research.sweeps.batch import OnFinished
from nullspace.research.sweeps.bundle import CodeBundle
from nullspace.research.sweeps.retries import ProcessLost, Retries
from nullspace.runs.progress import OnTally, RunTally, TallySum
from nullspace_actors.errors import BadInput, CannotContinue
from stores import Store, StoredSession

log = logging.getLogger("nullspace")

# Ctrl-C reaches the whole process group, and it is for the parent to act on.
_START = """import signal
signal.signal(signal.SIGINT, signal.SIG_IGN)
from nullspace.research.sweeps.child import main
main()"""
_GRACE_S = 0.6
_REFUSALS = {"bad_input": BadInput, "cannot_continue": CannotContinue}


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


async def run_on_processes(
    store: Store,
    db: Path,
    cells: Sequence[StoredSession],
    bundle: CodeBundle,
    jobs: int,
    on_finished: OnFinished,
    on_tally: OnTally,
) -> None:
    tallies = TallySum(on_tally)

    async def attempt(batch: Sequence[StoredSession]) -> None:
        with tallies.part() as on_childs_tally:
            await _run_child(pickle.dumps((db, list(batch), bundle, gc.get_threshold())), on_finished, on_childs_tally)

    # Dealt out like cards, so that each process gets its share of every point, the slow ones too.
    await Retries(store, attempt, jobs).run([cells[job::jobs] for job in range(jobs)])


async def _run_child(order: bytes, on_finished: OnFinished, on_tally: OnTally) -> None:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(str(Path(each).absolute()) for each in sys.path)}
    command = [sys.executable, "-P", "-c", _START]
    child = await trio.lowlevel.open_process(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
    assert child.stdin and child.stdout
    try:
        with suppress(trio.BrokenResourceError):
            await child.stdin.send_all(order)
        is_done = await _listen(child.stdout, on_finished, on_tally)
        status = await child.wait()
    finally:
        with trio.CancelScope(shield=True):
            await _stop_child(child)
    if not is_done:
        how = f"{signal.strsignal(-status)} (signal {-status})" if status < 0 else f"it exited with {status}"
        raise ProcessLost(how)


async def _listen(stream: trio.abc.ReceiveStream, on_finished: OnFinished, on_tally: OnTally) -> bool:
    """Whether the child said that it was done."""
    partial = b""
    async for chunk in stream:
        *lines, partial = (partial + chunk).split(b"\n")
        for line in lines:
            match orjson.loads(line):
                case ["finished", ids]:
                    on_finished(ids)
                case ["tally", fields]:
                    on_tally(RunTally(**fields))
                case ["log", level, text]:
                    log.log(level, "%s", text)
                case ["done"]:
                    return True
                case [refusal, text]:
                    raise _REFUSALS[refusal](text)
    return False


async def _stop_child(child: trio.Process) -> None:
    assert child.stdin and child.stdout
    with trio.move_on_after(_GRACE_S):
        with suppress(trio.BrokenResourceError):
            await child.stdin.send_all(b".")
        await child.wait()
    child.kill()
    await child.wait()
    await child.stdin.aclose()
    await child.stdout.aclose()
