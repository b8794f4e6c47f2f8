"""Whole commands on an input and on one ten times its size. Work that grows with its job gives at most about 10."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def crowd(size):
    """Every message addresses one entity and names another, and wakes them all."""
    people = [f"Person {number}" for number in range(50 * size)]

    def speech(at):
        return {"action": "speak", "to": [people[at - 1]], "text": f"Have you asked {people[at - 2]} about the route?"}

    entities = [{"name": name, "repeat": True, "script": [speech(at)]} for at, name in enumerate(people)]
    return {"until": {"turns": 10_000}, "entities": entities}


def public_talk(size):
    script = [{"action": "speak", "text": "I have been thinking about the route that we should take."}]
    return {
        "until": {"turns": 10_000},
        "entities": [{"name": "P", "count": 500 * size, "repeat": True, "script": script}],
    }


def long_scripts(size):
    script = [
        {"action": "speak", "text": f"Line {number} of a long part.", "takes": "1s"} for number in range(2_000 * size)
    ]
    return {"until": {"turns": 5 * len(script)}, "entities": [{"name": name, "script": script} for name in "ABCDE"]}


def large_files(size):
    write = {"action": "write_artifact", "path": "/room/book", "content": "0123456789" * 10_000 * size}
    script = [write, {"action": "read_artifact", "path": "/room/book"}]
    return {"until": {"turns": 400}, "entities": [{"name": "A", "repeat": True, "script": script}]}


def many_sessions(size):
    return {"copies": 1_000 * size, "until": {"turns": 10}, "entities": [{"name": name} for name in "ABCDE"]}


CASES = {
    "10,000 turns among 50 and 500 entities": (crowd, ["run"]),
    "10,000 public messages among 500 and 5,000 entities": (public_talk, ["run", "export", "verify", "report"]),
    "scripts of 10,000 and 100,000 steps": (long_scripts, ["check", "run", "export", "verify"]),
    "200 writes and reads of 0.1 and 1 MB": (large_files, ["run", "export"]),
    "1,000 and 10,000 sessions of 10 turns": (many_sessions, ["run", "status", "export", "verify"]),
}
ARGUMENTS = {
    "check": ["scenario.json"],
    "run": ["scenario.json", "--db", "run.db"],
    "export": ["--db", "run.db", "--table", "turns"],
    "status": ["--db", "run.db"],
    "verify": ["--db", "run.db"],
    "report": ["--db", "run.db"],
}


def seconds_for(folder, *arguments):
    started = time.perf_counter()
    command = [Path(sys.executable).with_name("nullspace"), *arguments]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - started


def measure(make, size, commands):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "scenario.json").write_text(json.dumps(make(size), indent=1))
        return [seconds_for(folder, command, *ARGUMENTS[command]) for command in commands]


if __name__ == "__main__":
    for title, (make, commands) in CASES.items():
        for command, small, large in zip(
            commands, measure(make, 1, commands), measure(make, 10, commands), strict=True
        ):
            print(f"| {title} | `{command}` | {small:.1f} s | {large:.1f} s | {large / small:.1f} |", flush=True)
