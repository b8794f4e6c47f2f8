"""The long fault campaign: seeded runs and exhaustive sweeps over the shipped scenarios and a stand-alone resident.

python -m benchmarks.simulation random --seeds 100000
python -m benchmarks.simulation sweep
"""

import argparse
import functools
import gc
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path
from random import Random

import nullspace
from nullspace.residents import Context, Continue, Decision, Done, Wait
from nullspace.shipped import shipped_scenarios
from nullspace.testing import FakeBoard, run_resident
from nullspace.testing.search import FaultSearch, Plan, failure_of
from nullspace.testing.stress import CLOCKS, StressedScenario

CROWDED = sorted((Path(__file__).parents[1] / "tests" / "testkit").glob("*.yaml"))
SMALL_POINTS = 700


class Poster:
    async def decide(self, context: Context) -> Decision:
        return Wait(reason="done") if context.agenda.get("posted") == 2 else Continue(context.agenda.get("posted", 0))

    async def execute_step(self, context: Context, number: int) -> Done:
        await context.guard.publish(number)
        await context.sleep(2)
        return Done(agenda={"posted": number + 1})


async def posts_each_once(can_say: bool) -> None:
    board = FakeBoard(can_say=can_say)
    await run_resident(Poster, receivers={"board": board})
    assert board.payloads == [0, 1]


def make_searches(*, small_only: bool) -> Iterator[tuple[str, FaultSearch]]:
    for path in [*shipped_scenarios().values(), *([] if small_only else CROWDED)]:
        scenario = nullspace.load_scenario(path)
        for clock in CLOCKS:
            target = StressedScenario(scenario, clock)
            is_small = target.search.baseline.reached["point"] <= SMALL_POINTS
            if is_small or not small_only:
                yield f"{path.stem}, {clock}", target.search
    for name, can_say in (("resident", True), ("resident, silent board", False)):
        yield name, FaultSearch(functools.partial(posts_each_once, can_say))


def share_out(seeds: range, searches: dict[str, FaultSearch]) -> dict[str, list[int]]:
    """Gives each seed to one search. The shorter its run, the more seeds it gets."""
    names = list(searches)
    weights = list(accumulate(searches[name].baseline.reached["point"] ** -2 for name in names))
    shares: dict[str, list[int]] = {name: [] for name in names}
    for seed in seeds:
        shares[Random(seed).choices(names, cum_weights=weights)[0]].append(seed)
    return shares


def run_all(name: str, search: FaultSearch, plans: Iterable[Plan]) -> int:
    """Prints a line of the table, and each failure. Returns how many there were."""
    began, failures = time.process_time(), 0
    for failure in filter(
        None, [failure_of(search.baseline)] if search.baseline.violation else map(search.attempt, plans)
    ):
        failures += 1
        print(
            f"FAILED {name}: --seed {failure.seed} --faults {failure.written_faults}: {failure.violation}", flush=True
        )
    runs, points, cpu_s = search.tally.runs, search.baseline.reached["point"], time.process_time() - began
    print(f"{name:<32}{points:>8,}{runs:>9,}{runs / cpu_s:>12.0f}{failures:>12}", flush=True)
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["random", "sweep"])
    parser.add_argument("--seeds", type=int, default=100_000)
    parser.add_argument("--first", type=int, default=0)
    given = parser.parse_args()
    searches = dict(make_searches(small_only=given.what == "sweep"))
    gc.freeze()
    gc.set_threshold(20_000)
    shares = share_out(range(given.first, given.first + given.seeds), searches) if given.what == "random" else None
    print(f"{'trial':<32}{'points':>8}{'runs':>9}{'runs/CPU-s':>12}{'violations':>12}")
    began = time.process_time()
    failures = sum(
        run_all(name, search, search.random(shares[name]) if shares else search.sweep())
        for name, search in searches.items()
    )
    runs, cpu_s = sum(search.tally.runs for search in searches.values()), time.process_time() - began
    struck = sum((search.tally.faults for search in searches.values()), Counter())
    print(f"{runs:,} runs, {struck.total():,} faults, {failures} violations, {cpu_s:.0f} CPU-s: {dict(struck)}")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
