"""Measuring in a process of its own. It needs only the standard library, so a peer's interpreter can import it."""

import gc
import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[1]


def figures(module, *arguments, python=sys.executable):
    command = [python, "-m", f"benchmarks.{module}", *map(str, arguments)]
    return json.loads(subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout)


def seconds_for(folder, *arguments):
    """The time by the clock of one whole `nullspace` command."""
    started = time.perf_counter()
    command = [Path(sys.executable).with_name("nullspace"), *arguments]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - started


@contextmanager
def slow_model(latency_s):
    """Starts the loopback model, points `openai/` at it, and gives its address."""
    command = [sys.executable, "-m", "benchmarks.slow_model", str(latency_s)]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            os.environ.update(OPENAI_BASE_URL=f"{url}/v1", OPENAI_API_KEY="none", NO_PROXY="127.0.0.1")
            yield url
        finally:
            process.terminate()


@contextmanager
def stopwatch():
    """Gives a dictionary that gets the block's processor time, and when it ended on the clock that processes share."""
    gc.set_threshold(100_000, 20, 20)  # as the `nullspace` command does; every peer gets it too
    measured, cpu_s = {}, time.process_time()
    yield measured
    measured.update(ended_at=time.monotonic(), cpu_s=time.process_time() - cpu_s)
