"""The processor time of a model call over HTTP, with its prompt, recall and record, beside the bare OpenAI SDK's.

    python -m benchmarks.models [--peers] [--sessions 300] [--turns 10] [--repeats 3]

Each run has a process of its own, and so has the model. Only the run's own processor time is counted.
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

import nullspace
from benchmarks.peers.installing import install_peer
from benchmarks.processes import figures, slow_model, stopwatch
from benchmarks.workload import AGENTS

LATENCY_S = 0.2
PAID = {"max_spend": "$100000", "prices": "openai/m=1/1"}


def chat(sessions, turns):
    entities = [{"name": name, "model": "openai/m"} for name in AGENTS]
    return nullspace.build_scenario(until={"turns": turns}, copies=sessions, entities=entities)


def timed(scenario, db, **settings):
    with stopwatch() as measured:
        run = nullspace.run(scenario, db=db, **settings)
    assert run.ok and sum(session.messages for session in run.sessions) == run.turns
    return run, measured | {"turns": run.turns, "bytes": db.stat().st_size}


def run_ours(sessions, turns):
    scenario = chat(sessions, turns)
    with tempfile.TemporaryDirectory() as folder:
        timed(chat(1, 1), Path(folder, "warm-up.db"), **PAID)
        live, live_figures = timed(scenario, Path(folder, "live.db"), model_concurrency=sessions, **PAID)
        replayed, replayed_figures = timed(scenario, Path(folder, "replay.db"), replay=live.db)
    assert replayed.sessions == live.sessions
    return {"ours": live_figures, "ours, replayed": replayed_figures}


def print_table(options):
    size, rounds = (options.sessions, options.turns), []
    python = install_peer("sdk") if options.peers else None
    for _ in range(options.repeats):  # they take turns, so that a change in the machine's speed touches all alike
        rounds.append(runs := figures("models", "--only-ours", "--sessions", size[0], "--turns", size[1]))
        if python:
            runs["OpenAI SDK"] = figures("peers.sdk", "chat", *size, "--warm-up", python=python)
            runs["OpenAI SDK on aiohttp"] = figures("peers.sdk", "chat", *size, "--warm-up", "--aiohttp", python=python)
    cpu_ms = {name: statistics.median(1000 * r[name]["cpu_s"] / r[name]["turns"] for r in rounds) for name in rounds[0]}
    print("| runtime | CPU a call | ours against it | store a call |\n|---|---|---|---|")
    for name, run in rounds[0].items():
        assert run["turns"] == options.sessions * options.turns
        ratio = "" if "bytes" in run else f"{cpu_ms['ours'] / cpu_ms[name]:.2f}x"
        stored = f"{run['bytes'] / run['turns']:,.0f} bytes" if "bytes" in run else "nothing"
        print(f"| {name} | {cpu_ms[name]:.2f} ms | {ratio} | {stored} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", action="store_true", help="install the SDK and aiohttp in .peers/, and compare")
    parser.add_argument("--sessions", type=int, default=300)
    parser.add_argument("--turns", type=int, default=10)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only-ours", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.only_ours:
        return print(json.dumps(run_ours(options.sessions, options.turns)))
    with slow_model(LATENCY_S):
        print_table(options)


if __name__ == "__main__":
    main()
