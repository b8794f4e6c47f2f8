"""How close runs on a slow model come to their limit: the longest chain of calls that depend on each other.

    python -m benchmarks.overlap [--concordia PYTHON] [--latency 0.5] [--rows naming pairs ring crowd]

It prints the table of docs/performance.md. Each run and the model have a process of their own.
"""

import argparse
import itertools
import json
import sys
import tempfile
from pathlib import Path

import httpx2

import nullspace
from benchmarks.processes import figures, slow_model, stopwatch

PLAYERS, GAME_ROUNDS = 24, 20
CROWD, CROWD_ROUNDS = 1_000, 5
CYCLES = 10
PAIRS = {f"P-{number}": [f"P-{number + 1}"] for number in range(1, 200, 2)}
RING = {f"P-{number}": [f"P-{number % 100 + 1}"] for number in range(1, 101)}
TITLES = {
    "naming": f"naming game, {PLAYERS} players, {GAME_ROUNDS} rounds",
    "pairs": f"100 talking pairs, {CYCLES} cycles",
    "ring": f"a ring of 100, {CYCLES} cycles",
    "crowd": f"{CROWD:,} entities `together`, {CROWD_ROUNDS} rounds",
}
TARGETS = {"naming": "90%", "pairs": "85%", "ring": "85%", "crowd": "the SDK's time"}


def scenario_of(row):
    def build(count, **more):
        return nullspace.build_scenario(entities=[{"name": "P", "count": count, "model": "openai/m"}], **more)

    def network(count, links):
        return build(count, until={"cycles": CYCLES}, environment={"name": "network", "options": {"links": links}})

    match row:
        case "naming":
            options = {"rounds": GAME_ROUNDS, "settle": GAME_ROUNDS}
            return build(PLAYERS, until="1h", environment={"name": "naming_game", "options": options})
        case "pairs":
            return network(200, PAIRS)
        case "ring":
            return network(100, RING)
    return build(CROWD, until={"rounds": CROWD_ROUNDS}, phases=[{"order": "together", "actions": ["speak"]}])


def longest_chain(turns, links):
    """A call depends on its entity's last one, and on the last one of each neighbour."""
    neighbours, chains = {}, {}
    for one, (other,) in links.items():
        neighbours.setdefault(one, []).append(other)
        neighbours.setdefault(other, []).append(one)
    for turn in turns:
        chains[turn.entity] = 1 + max(chains.get(name, 0) for name in (turn.entity, *neighbours.get(turn.entity, ())))
    return max(chains.values())


def run_ours(row):
    scenario, links = scenario_of(row), {"pairs": PAIRS, "ring": RING}.get(row, {})
    with tempfile.TemporaryDirectory() as folder:
        with stopwatch() as measured:
            run = nullspace.run(scenario, db=Path(folder, "run.db"), max_spend="$1000", prices="openai/m=1/1")
        turns = run.history().turns
    assert run.ok and all(turn.status == "executed" for turn in turns)
    # Who is in a cycle, and so its order, depends on every reply of the one before.
    chain = sum(longest_chain(cycle, links) for _, cycle in itertools.groupby(turns, lambda turn: turn.cycle))
    return measured | {"turns": len(turns), "chain": chain, "chain_by_hearing": longest_chain(turns, links)}


def measure(url, module, *arguments, python=sys.executable):
    """The clock runs from the first request's arrival until the run returns."""
    run = figures(module, *arguments, python=python)
    served = httpx2.get(url, trust_env=False).json()
    return run | {"calls": served["calls"], "wall_s": run["ended_at"] - served["first_at"]}


def print_row(title, runtime, target, run, limit_s):
    cells = [title, runtime, target, f"{limit_s:.1f} s", f"{run['wall_s']:.2f} s", f"{limit_s / run['wall_s']:.0%}"]
    cells += [f"{run['calls']:,}", f"{run['turns']:,}", f"{1000 * run['cpu_s'] / run['calls']:.2f} ms"]
    print(f"| {' | '.join(cells)} |", flush=True)


def print_table(url, options):
    print("| workload | runtime | target | limit | time | of the limit | calls | turns | CPU a call |")
    print("|---" * 9 + "|")
    peers = {"crowd": ("OpenAI SDK", sys.executable, "peers.sdk", "crowd", CROWD, CROWD_ROUNDS)}
    if options.concordia:
        peers["naming"] = ("Concordia", options.concordia, "peers.concordia_naming", PLAYERS, GAME_ROUNDS)
    notes = []
    for row in options.rows:
        ours = measure(url, "overlap", "--only", row)
        limit_s = ours["chain"] * options.latency
        print_row(TITLES[row], "ours", TARGETS[row], ours, limit_s)
        if ours["chain_by_hearing"] < ours["chain"]:
            shorter_s = ours["chain_by_hearing"] * options.latency
            share = shorter_s / ours["wall_s"]
            notes.append(f"{TITLES[row]}: by hearing alone the limit is {shorter_s:.1f} s, and ours is {share:.0%}")
        if row in peers:
            name, python, *command = peers[row]
            theirs = measure(url, *command, python=python)
            assert theirs["turns"] == ours["turns"]
            print_row("", name, "", theirs, limit_s)
            notes.append(f"{TITLES[row]}: {name} takes {theirs['wall_s'] / ours['wall_s']:.2f} times as long as ours")
    print("".join(f"\n- {note}." for note in notes))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--concordia", metavar="PYTHON", help="an interpreter that has gdm-concordia and openai")
    parser.add_argument("--latency", type=float, default=0.5, help="of the model, in seconds")
    parser.add_argument("--rows", nargs="+", choices=TITLES, default=TITLES)
    parser.add_argument("--only", choices=TITLES, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.only:
        print(json.dumps(run_ours(options.only)))
        return
    with slow_model(options.latency) as url:
        print_table(url, options)


if __name__ == "__main__":
    main()
