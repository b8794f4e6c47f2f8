"""The three ways to use the product, each measured from outside: a command, a Python program, and HTTP requests."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.processes import ROOT
from benchmarks.serving import serving


class Usage(NamedTuple):
    processor_s: float
    peak_mb: float


class Step(NamedTuple):
    title: str
    measure: Callable[[Path, int], Usage]  # of the input's folder and its size


def command(words, *flags):
    """A whole `nullspace` command. The table shows its words, and not the further flags."""
    arguments = [*shlex.split(words), *flags]
    if arguments[0] in ("check", "run", "sweep"):
        arguments.append("scenario.json")
    if arguments[0] != "check":
        arguments += ["--db", "run.db"]
    return Step(f"`{words}`", lambda folder, _size: _usage_of(folder, "nullspace_console", *arguments))


def python(title, program):
    """A whole process that runs one function of programs.py."""
    return Step(f"Python: {title}", lambda folder, size: _usage_of(folder, f"{__package__}.programs", program, size))


def http(title, requests, *flags):
    """What these requests cost a server that has started on the store, with these further flags."""

    def measure(folder, size):
        with serving(folder / "run.db", *flags) as server:
            server.get("health")
            before_s = sum(server.process.cpu_times()[:2])
            requests(server, size)
            peak_kb = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]
            return Usage(sum(server.process.cpu_times()[:2]) - before_s, int(peak_kb) / 1024)

    return Step(f"HTTP: {title}", measure)


def _usage_of(folder, module, *arguments):
    words = [sys.executable, "-m", module, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(words, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(f"{shlex.join(words)} failed:\n{errors.read().decode()}")
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
