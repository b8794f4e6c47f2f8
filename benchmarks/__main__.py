"""Measures every target and prints the table of docs/performance.md. It needs Linux and a quiet machine."""

import argparse
import statistics
import tempfile

from benchmarks.peers.installing import install_peer
from benchmarks.processes import figures, seconds_for

SHAPES = [(1, 1_000), (100, 50), (1_000, 10)]


def chat(peers, repeats, *arguments):
    """Each runtime's median run. They take turns, so that a change in the machine's speed touches all alike."""
    runs = {name: [] for name in ("ours", *peers)}
    for _ in range(repeats):
        runs["ours"].append(figures("chat", *arguments))
        for name, python in peers.items():
            runs[name].append(figures(f"peers.{name}_chat", *arguments, python=python))
    return {name: sorted(each, key=lambda run: run["turns_per_s"])[repeats // 2] for name, each in runs.items()}


def against_peers(runs):
    ours = runs["ours"]["turns_per_s"]
    titles = {"langgraph": "LangGraph", "autogen": "autogen-core"}
    rates = {titles[name]: run["turns_per_s"] for name, run in runs.items() if name in titles}
    return f"{ours:,} turns/s" + "".join(f"; {ours / rate:.1f}x {name} ({rate:,})" for name, rate in rates.items())


def rows(peers, repeats):
    plain = {}
    for sessions, turns in SHAPES:
        runs = plain[sessions, turns] = chat(peers, repeats, sessions, turns)
        yield f"chat, {sessions:,} x {turns:,} turns", "10x LangGraph, 2x autogen-core", against_peers(runs)
    for turns in (10, 30):
        runs = chat(peers if turns == 10 else {}, repeats, 1_000, turns, "--latency", 0.2)
        share = f"{runs['ours']['turns_per_s'] / 5_000:.0%}: {against_peers(runs)}"
        yield f"chat, 1,000 x {turns} turns, a 200 ms model", "90% of 5,000 turns/s", share
    many, few = figures("chat", 10_000, 20), plain[100, 50]["ours"]
    share = f"{many['peak_mb']} MB; {many['turns_per_s'] / few['turns_per_s']:.0%} of that rate"
    yield "10,000 live sessions x 20 turns", "600 MB; half the rate of 100", share
    sizes = [runs["ours"]["bytes_per_turn"] for runs in plain.values()]
    theirs = f"; LangGraph {plain[100, 50]['langgraph']['bytes_per_turn']:,}" if peers else ""
    yield "store size on chat", "400 bytes a turn", f"{min(sizes)} to {max(sizes)}{theirs}"
    aged = "time {time_ratio}x, memory {memory_ratio}x; {restore_ms:.0f} ms".format(**figures("ageing"))
    yield "turn 100,000 against turn 1,000; restoring it", "within 20%; 100 ms", aged
    idle = "{mb:.0f} MB, {cpu_percent}% CPU, serving in {serving_s} s".format(**figures("idle_worker"))
    yield "100,000 idle sessions in a worker", "200 MB, no CPU, serving in 2 s", idle
    late = "p50 {p50_ms:.0f} ms, p99 {p99_ms:.0f} ms".format(**figures("lateness"))
    yield "wake-up lateness, 1,000 talking sessions", "p99 of 50 ms", late
    app = figures("embedding")
    yield "10,000 sessions with a listener each, from asyncio", "700 MB", f"{app['paced']['peak_mb']} MB"
    replies = "p50 {p50_ms:.0f} ms, p99 {p99_ms:.0f} ms".format(**app["paced"])
    untuned = "; p99 {p99_ms:.0f} ms with the default collector".format(**app["paced_with_default_gc"])
    yield "from `say` to the reply, 500 messages a second", "p99 of 50 ms", replies + untuned
    rate = f"{app['share_of_trio']:.0%}: {app['asyncio']['messages_per_s']:,} messages/s"
    yield "that program under asyncio", "80% of its rate under trio", rate
    with tempfile.TemporaryDirectory() as folder:
        whole_s = statistics.median(seconds_for(folder, "run", "greeting") for _ in range(7))
    yield "`nullspace run greeting`, whole process", "0.5 s", f"{whole_s:.2f} s"
    yield (
        "a sweep on 2 cores",
        "1.8x one core",
        "{speedup}x; two separate sweeps get {ceiling}x".format(**figures("research", "--sweep-only")["sweep"]),
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--peers", action="store_true", help="install LangGraph and autogen-core in .peers/, and compare")
parser.add_argument("--repeats", type=int, default=3, help="of each chat run")
options = parser.parse_args()
print("| what | target | measured |\n|---|---|---|")
for row in rows({name: install_peer(name) for name in ("langgraph", "autogen") if options.peers}, options.repeats):
    print("| " + " | ".join(row) + " |", flush=True)
