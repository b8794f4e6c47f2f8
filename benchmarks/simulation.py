"""The long fault campaign: seeded runs over random and shipped scenarios and a resident, and exhaustive sweeps.

python -m benchmarks.simulation random --first 0 --seeds 50000 --save a.json
python -m benchmarks.simulation random --first 50000 --seeds 50000 --save b.json
python -m benchmarks.simulation total a.json b.json
python -m benchmarks.simulation show 1234
python -m benchmarks.simulation sweep

A seed alone decides its trial, task order and faults, so the parts of a campaign add up to the whole.
"""

import argparse
import functools
import gc
import json
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from pathlib import Path
from random import Random

from attrs import Factory, define

import nullspace
from benchmarks.asking_agents import MINDS, MODEL
from benchmarks.random_scenarios import draw_scenario
from nullspace.residents import Context, Continue, Decision, Done, Wait
from nullspace.shipped import shipped_scenarios
from nullspace.testing import FakeBoard, FakeProvider, run_resident, run_scenario
from nullspace.testing.search import FaultSearch, Plan, Tally, failure_of
from nullspace.testing.simulator.faults import EXTRA_KINDS, KINDS, Fault
from nullspace.testing.stress import CLOCKS, StressedScenario

SHIPPED = [*shipped_scenarios().values()]
CROWDED = sorted((Path(__file__).parents[1] / "tests" / "testkit").glob("*.yaml"))
SMALL_POINTS = 700
SEEDS_A_TRIAL = 20
SHARES = {
    "random on models, virtual": 40,
    "random on models, wall": 10,
    "random scripted, virtual": 22,
    "random scripted, wall": 8,
    "resident": 19,
    "shipped": 1,
}
"""The families of trials, and how many of each hundred seeds each gets."""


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


@functools.cache
def resident_search(can_say: bool) -> FaultSearch:
    return FaultSearch(functools.partial(posts_each_once, can_say))


@functools.cache
def file_search(path: Path, clock: str) -> FaultSearch:
    return StressedScenario(nullspace.load_scenario(path), clock).search


def random_search(written: dict, clock: str, settings: dict) -> FaultSearch:
    scenario = nullspace.build_scenario(**written)
    settings = {"minds": MINDS, "prices": [f"{MODEL['name']}=1/1"], **settings}
    return FaultSearch(lambda: run_scenario(scenario, clock=clock, model_provider=FakeProvider(rough=True), **settings))


def trial_of(seed: int) -> tuple[str, str, FaultSearch]:
    """The family of the seed's trial, a description of it, and its search. Neighbouring seeds share a trial."""
    random = Random(f"trial {seed // SEEDS_A_TRIAL}")
    (family,) = random.choices(list(SHARES), list(SHARES.values()))
    if family == "resident":
        can_say = random.random() < 0.5
        return family, f"a board that {'can' if can_say else 'cannot'} say", resident_search(can_say)
    if family == "shipped":
        path, clock = random.choice(SHIPPED + CROWDED), random.choice(CLOCKS)
        return family, f"{path.stem}, {clock}", file_search(path, clock)
    clock, on_models = family.rpartition(" ")[2], "models" in family
    written, settings = draw_scenario(random, on_models=on_models), {}
    if on_models and clock == "wall" and "narrator" not in written and random.random() < 0.25:
        settings["max_spend"] = random.randrange(15_000)
    return family, f"{json.dumps(written)} {settings}", random_search(written, clock, settings)


def plans_of(search: FaultSearch, seeds: Iterable[int]) -> Iterator[Plan]:
    """Random faults, and two coincidences that chance alone would seldom bring about.

    The operator acts during the very call that the provider spoils, and a process ends as soon as it has obeyed.
    """
    calls, is_scenario = search.baseline.reached["model_call"], search not in map(resident_search, (True, False))
    for seed, faults in search.random(seeds, also=EXTRA_KINDS if is_scenario else ()):
        random = Random(f"coincidences {seed}")
        if calls and random.random() < 0.1:
            kinds = random.choice(("stop", "command")), random.choice(("error", "hang", "deaf", "outage"))
            call = random.randint(1, calls)
            faults += tuple(Fault(kind, "model_call", call, random.choice(KINDS[kind].amounts)) for kind in kinds)
        if any(fault.kind in ("stop", "command") for fault in faults) and random.random() < 1 / 3:
            faults += (Fault(random.choice(("crash", "cancel")), "obeyed"),)
        yield seed, faults


@define
class Figures:
    """What a campaign, or a part of one, has covered. Every figure is a count, so parts can be added."""

    seeds: list[list[int]] = Factory(list)  # the start and the end of each range
    failures: list[str] = Factory(list)
    runs: Counter[str] = Factory(Counter)  # by family, as is the next
    cpu_ms: Counter[str] = Factory(Counter)
    faults: Counter[str] = Factory(Counter)
    features: Counter[str] = Factory(Counter)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps({name: getattr(self, name) for name in self.__match_args__}), encoding="utf-8")

    def add(self, path: Path) -> None:
        for name, part in json.loads(path.read_text(encoding="utf-8")).items():
            total = getattr(self, name)
            setattr(self, name, total + type(total)(part))
        if any(earlier[1] > later[0] for earlier, later in pairwise(sorted(self.seeds))):
            sys.exit(f"{path} repeats seeds of another part")

    def run(self, family: str, search: FaultSearch, plans: Iterable[Plan]) -> None:
        search.tally = tally = Tally()
        for plan in plans:
            if failure := failure_of(search.baseline) or search.attempt(plan):
                self.failures.append(f"{family}, seed {plan[0]}, {failure.written_faults}: {failure.violation}")
                print("FAILED", self.failures[-1], flush=True)
            if search.baseline.violation:
                break
        self.runs[family] += tally.runs
        self.faults += tally.faults
        self.features += tally.features

    def lines(self) -> Iterator[str]:
        yield f"{'trials':<52}{'runs':>9}{'runs/CPU-s':>12}"
        for family, runs in sorted(self.runs.items()):
            yield f"{family:<52}{runs:>9,}{1000 * runs / max(self.cpu_ms[family], 1):>12.0f}"
        for heading, counts in (
            (f"{'fault':<52}{'struck':>9}", self.faults),
            (f"{'feature':<52}{'runs':>9}", self.features),
        ):
            yield f"\n{heading}"
            yield from (f"{name:<52}{count:>9,}" for name, count in sorted(counts.items()))
        yield (
            f"\n{self.runs.total():,} runs, {self.faults.total():,} faults, {len(self.failures)} violations, "
            f"{self.cpu_ms.total() / 1000:.0f} CPU-s"
        )


def run_seeds(seeds: range) -> Figures:
    figures = Figures(seeds=[[seeds.start, seeds.stop]])
    for number, sharing in groupby(seeds, lambda seed: seed // SEEDS_A_TRIAL):
        began = time.process_time()
        family, _, search = trial_of(number * SEEDS_A_TRIAL)
        figures.run(family, search, plans_of(search, sharing))
        figures.cpu_ms[family] += round(1000 * (time.process_time() - began))
    return figures


def run_sweeps() -> Figures:
    searches = {f"{path.stem}, {clock}": file_search(path, clock) for path in SHIPPED for clock in CLOCKS}
    searches |= {"resident": resident_search(True), "resident, silent board": resident_search(False)}
    figures = Figures()
    for name, search in searches.items():
        if search.baseline.reached["point"] <= SMALL_POINTS:
            began = time.process_time()
            figures.run(name, search, search.sweep())
            figures.cpu_ms[name] += round(1000 * (time.process_time() - began))
    return figures


def show(seed: int) -> None:
    family, description, search = trial_of(seed)
    (plan,) = plans_of(search, [seed])
    print(f"{family}: {description}")
    failure = failure_of(search.baseline) or search.attempt(plan)
    run = search.run(failure.seed, failure.faults) if failure else search.run(*plan)
    print(*run.timeline.lines(whole=True), run.violation or "Every invariant holds", sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="what", required=True)
    random = commands.add_parser("random", help="runs a range of seeds")
    random.add_argument("--seeds", type=int, default=100_000)
    random.add_argument("--first", type=int, default=0)
    random.add_argument("--save", type=Path, help="a file for this part's figures")
    commands.add_parser("total", help="adds up saved parts").add_argument("parts", type=Path, nargs="+")
    commands.add_parser("show", help="prints one seed's trial and timeline").add_argument("seed", type=int)
    commands.add_parser("sweep", help="strikes every point of the small shipped scenarios")
    given = parser.parse_args()
    gc.freeze()
    gc.set_threshold(50_000)
    if given.what == "show":
        return show(given.seed)
    if given.what == "random":
        figures = run_seeds(range(given.first, given.first + given.seeds))
        if given.save:
            figures.save(given.save)
    elif given.what == "sweep":
        figures = run_sweeps()
    else:
        figures = Figures()
        for part in given.parts:
            figures.add(part)
        print(*(f"FAILED {failure}\n" for failure in figures.failures), sep="", end="")
    print(*figures.lines(), sep="\n")
    sys.exit(1 if figures.failures else 0)


if __name__ == "__main__":
    main()
