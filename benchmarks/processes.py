"""Measuring in a process of its own. It needs only the standard library, so a peer's interpreter can import it."""

import gc
import json
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[1]


def figures(module, *arguments, python=sys.executable):
    command = [python, "-m", f"benchmarks.{module}", *map(str, arguments)]
    return json.loads(subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout)


@contextmanager
def stopwatch():
    """Gives a dictionary that gets the block's processor time, and when it ended on the clock that processes share."""
    gc.set_threshold(100_000, 20, 20)  # as the `nullspace` command does; every peer gets it too
    measured, cpu_s = {}, time.process_time()
    yield measured
    measured.update(ended_at=time.monotonic(), cpu_s=time.process_time() - cpu_s)
