"""Twenty rounds of the `feed` world with 1,000 and 10,000 rule-based users, as whole commands."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def measure(users):
    """Seconds by the clock, seconds of processor time, and the most memory in MB."""
    entities = [{"name": "User", "count": users, "mind": "feed_user"}]
    scenario = {"until": {"rounds": 20}, "environment": "feed", "entities": entities}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "feed.json").write_text(json.dumps(scenario))
        command = [Path(sys.executable).with_name("nullspace"), "run", "feed.json", "--db", "run.db", "--json"]
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"the run with {users} users failed")
        return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


if __name__ == "__main__":
    for users in (1_000, 10_000):
        clock_s, processor_s, megabytes = measure(users)
        print(f"| {users:,} users | {clock_s:.1f} s | {processor_s:.1f} s busy | {megabytes:.0f} MB |", flush=True)
