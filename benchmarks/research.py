"""Sweeps, exports, forks and reports, timed as whole commands. Prints one line of JSON. Linux only.

    python -m benchmarks.research [--quick] [--sweep-only]

The sweep is the tutorial's study with more seeds. Its one job is held to one core, so that the store's thread gets
no second one. `ceiling` is what the machine gives two separate sweeps of half the size, which share nothing.
The rest run on a session of 20 entities that talk, and on one ten times as long; `growth` is how many
times longer that took, so anything up to 10 grows no faster than its job.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

QUICK = "--quick" in sys.argv
SEEDS, TURNS = (6, 2_000) if QUICK else (120, 20_000)
CORES = sorted(os.sched_getaffinity(0))
TALK = """
until: {turns: 1}
session: {compute: $10}
entities:
  - name: Talker
    count: 20
    repeat: true
    script:
      - {action: speak, to: Talker-1, text: "I am number $n, and this is about as long as a line of talk is."}
      - {action: speak, text: Does everyone agree with that?}
      - wait
"""
CROWD = f"""
parameters: {{size: 1}}
until: {{turns: {TURNS // 2}}}
entities: [{{name: Talker, count: $size, repeat: true, script: [{{action: speak, text: Does everyone agree?}}]}}]
"""


def timed(folder, *arguments, cores=CORES):
    """Seconds, and the peak memory of the command's own process in MB."""
    command = [
        "taskset",
        "--cpu-list",
        ",".join(map(str, cores)),
        sys.executable,
        "-m",
        "nullspace_console",
        *map(str, arguments),
    ]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def sweeps(folder):
    def sweep(db, seeds, cores):
        return timed(folder, "sweep", "tipping_point", "--seeds", seeds, "--jobs", len(cores), "--db", db, cores=cores)[
            0
        ]

    one, two = sweep("one.db", SEEDS, CORES[:1]), sweep("two.db", SEEDS, CORES[:2])
    with ThreadPoolExecutor() as threads:
        apart = max(threads.map(lambda core: sweep(f"half-{core}.db", SEEDS // 2, [core]), CORES[:2]))
    figures = {"cells": 5 * SEEDS, "one_core_s": one, "two_cores_s": two, "speedup": one / two, "ceiling": one / apart}
    return figures | {"report_s": timed(folder, "report", "--db", "two.db")[0]}


def on_one_session(folder, turns):
    db = ("--db", f"talk-{turns}.db")
    timed(folder, "run", "talk.yaml", "--set", f"until.turns={turns}", *db)
    status = subprocess.check_output([sys.executable, "-m", "nullspace_console", "status", *db, "--json"], cwd=folder)
    last_cycle = json.loads(status)["sessions"][0]["cycles"]
    commands = {
        f"export_{form}": ("export", "--table", "turns", "--format", form) for form in ("jsonl", "csv", "parquet")
    }
    commands |= {
        "measures": ("export", "--table", "entity_measures"),
        "report": ("report",),
        "fork": ("fork", "--cycle", last_cycle - 1, "--seed", 1, "--name", "fork"),
        "diff": ("diff", "fork"),
    }
    return {name: timed(folder, *command, *db) for name, command in commands.items()}


def reports_on_crowds(folder):
    """Seconds for a report on the same number of public messages, by the number of entities."""
    seconds = {}
    for size in (500, 5_000):
        db = ("--db", f"crowd-{size}.db")
        timed(folder, "run", "crowd.yaml", "--set", f"size={size}", *db)
        seconds[size] = timed(folder, "report", *db)[0]
    return seconds


def rounded(figures):
    return {name: round(value, 2) for name, value in figures.items()}


def main():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "talk.yaml").write_text(TALK)
        timed(folder, "sweep", "greeting", "--seeds", 2, "--db", "warm.db")
        timed(folder, "report", "--db", "warm.db")
        result = {"sweep": rounded(sweeps(folder)), "turns": [TURNS, 10 * TURNS]}
        if "--sweep-only" in sys.argv:
            return print(json.dumps(result))
        Path(folder, "crowd.yaml").write_text(CROWD)
        result["report_on_crowd_s"] = rounded(reports_on_crowds(folder))
        small, large = on_one_session(folder, TURNS), on_one_session(folder, 10 * TURNS)
    for name, (large_s, large_mb) in large.items():
        small_s, small_mb = small[name]
        figures = {"small_s": small_s, "large_s": large_s, "growth": large_s / small_s}
        result[name] = rounded(figures | {"small_mb": small_mb, "large_mb": large_mb})
    print(json.dumps(result))


if __name__ == "__main__":
    main()
