"""Runs a trial under many plans of faults, and makes the first failure as small as it can."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import combinations, product, zip_longest

from attrs import Factory, define, frozen

from nullspace.testing.checker.invariants import INVARIANTS, Violation
from nullspace.testing.checker.store import in_digest
from nullspace.testing.simulator.faults import (
    KINDS,
    TASK_KINDS,
    WIRE_KINDS,
    Fault,
    random_choice_of,
    random_faults,
    require_kind,
)
from nullspace.testing.simulator.simulation import Simulation, Trial
from nullspace.testing.simulator.timeline import describe_record
from nullspace_actors.errors import BadInput
from nullspace_actors.registry import suggest
from nullspace_actors.units import quote

Plan = tuple[int, tuple[Fault, ...]]
"""A seed and faults. With the trial, they decide a run entirely."""

MOST_POINTS = 200_000
SWEPT = ("cancel", "stop", "crash")
_MOST_GUESSES = 4


@frozen
class Failure:
    """A broken invariant, with the seed and the fewest faults that break it, and the timeline of that run."""

    violation: Violation
    seed: int
    faults: tuple[Fault, ...]
    timeline: tuple[str, ...]

    @property
    def written_faults(self) -> str:
        """The faults as `simulate` takes them."""
        return ",".join(map(str, self.faults)) or "none"

    def describe(self, command: str) -> str:
        invariant = self.violation.invariant
        faults = [f"  {fault}: {fault.meaning}" for fault in self.faults]
        return "\n".join(
            [
                f"Broken: {invariant} ({INVARIANTS[invariant]})",
                f"  {self.violation.detail}",
                f"The fewest faults that cause it, with seed {self.seed}:" if faults else "It takes no fault at all.",
                *faults,
                "Timeline:",
                *self.timeline,
                f"Reproduce it:\n  {command}",
            ]
        )


@define
class Tally:
    """How much a search tried: its runs, their scheduling points, and the faults that struck."""

    runs: int = 0
    points: int = 0
    faults: Counter[str] = Factory(Counter)  # those that struck, by kind
    features: Counter[str] = Factory(Counter)  # the runs that used each feature of the runtime


class FaultSearch:
    def __init__(
        self, trial: Trial, *, seed: int = 0, most_points: int = MOST_POINTS, notes_sites: bool = False
    ) -> None:
        """Makes the baseline run, with no faults. It shows where they can strike, and how all should end."""
        self.tally = Tally()
        self._trial = trial
        self.notes_sites = notes_sites
        self.baseline = self.latest = Simulation(seed, (), most_points, notes_sites=notes_sites).run(trial)
        # Waiting out a fault takes points too: a worker polls, and its rival keeps trying.
        self._most_points = 20 * self.baseline.steps + 15_000

    def sweep(self, kinds: Iterable[str] | None = None, at: str = "point") -> list[Plan]:
        """One plan for each kind of fault and each time that the baseline run reaches the moment."""
        self.require_reached(at)
        if kinds is None:
            kinds = ["cancel"] if self.baseline.runs_tasks else SWEPT
        firsts = [Fault.parse(f"{kind}@{at}") for kind in kinds]
        for fault in firsts:
            self.require_possible(fault)
        occurrences = range(1, self.baseline.reached[at] + 1)
        return [(self.baseline.seed, (Fault(f.kind, at, n, f.amount),)) for n in occurrences for f in firsts]

    def random(self, seeds: Iterable[int], without: Collection[str] = (), also: Collection[str] = ()) -> Iterator[Plan]:
        for kind in (*without, *also):
            require_kind(kind)
        tasks = self.baseline.runs_tasks
        sites = [site for site in self.baseline.sites.found if tasks or site.is_wire]
        at_sites = [fault for site in sites for fault in site.faults if fault.kind not in without]

        def faults_for(seed: int) -> tuple[Fault, ...]:
            others = () if tasks else random_faults(seed, self.baseline.reached, without, also)
            return others + random_choice_of(seed, at_sites)

        return ((seed, faults_for(seed)) for seed in seeds)

    def require_possible(self, fault: Fault) -> None:
        if self.baseline.runs_tasks and fault.kind not in (*TASK_KINDS, *WIRE_KINDS):
            raise BadInput(f"{fault.kind} strikes a resident or a scenario, and this trial calls run_task")
        wires = {site.faults[0].moment for site in self.baseline.sites.found if site.is_wire}
        moments = KINDS[fault.kind].moments
        if moments and fault.moment not in (*moments, *wires):
            raise BadInput(f"{fault.kind} cannot strike at {fault.moment}, which is not a wire")

    def require_reached(self, moment: str) -> None:
        if not self.baseline.machine.processes:
            raise BadInput("faults strike only code that the trial gives to run_task, run_resident or run_scenario")
        if moment not in self.baseline.reached:
            raise BadInput(f"the run never reaches {quote(moment)}; {suggest(moment, sorted(self.baseline.reached))}")

    def run(self, seed: int, faults: Sequence[Fault]) -> Simulation:
        first = self._run_guessing(seed, faults, ())
        if first.violation:
            for guesses in product((False, True), repeat=min(first.guesses_made, _MOST_GUESSES)):
                if not all(guesses) and not (other := self._run_guessing(seed, faults, guesses)).violation:
                    return other
        return first

    def _run_guessing(self, seed: int, faults: Sequence[Fault], guesses: Sequence[bool]) -> Simulation:
        # Under a tight cap, a call waits for a slow one's hold, and looks at the store ten times a second.
        is_tight = any(fault.kind == "cap" for fault in faults)
        most_points = self._most_points * (4 if is_tight else 1)
        simulation = Simulation(seed, faults, most_points, notes_sites=self.notes_sites, guesses=guesses)
        simulation.run(self._trial)
        simulation.violation = simulation.violation or self._compare_with_baseline(simulation)
        return simulation

    def attempt(self, plan: Plan) -> Failure | None:
        simulation = self.latest = self.run(*plan)
        self.tally.runs += 1
        self.tally.points += simulation.reached["point"]
        self.tally.faults.update(fault.kind for fault in simulation.struck)
        self.tally.features.update(simulation.features)
        return failure_of(self._shrink(simulation)) if simulation.violation else None

    def _shrink(self, failed: Simulation) -> Simulation:
        """The run with the fewest of its faults that breaks the same invariant. Plans are short, so all are tried."""
        assert failed.violation is not None
        for size in range(len(failed.struck)):
            for faults in combinations(failed.struck, size):
                smaller = self.run(failed.seed, faults)
                if smaller.violation and smaller.violation.invariant == failed.violation.invariant:
                    return smaller
        return failed

    def _compare_with_baseline(self, simulation: Simulation) -> Violation | None:
        if simulation.unfinished and not self.baseline.unfinished:
            return Violation("work-finishes", simulation.unfinished)
        expected, found = self.baseline.histories, simulation.histories
        keeps_history = all(KINDS[each.kind].keeps_history or each in simulation.harmless for each in simulation.struck)
        if expected is None or found is None or not keeps_history:
            return None
        simulation.features.add("the history is compared" + (" after a provider's fault" * bool(simulation.harmless)))
        for name, log in found.items():
            if log == expected[name]:
                continue
            for baseline, other in zip_longest(filter(in_digest, expected[name]), filter(in_digest, log)):
                if baseline != other:
                    difference = f"{_show(other, baseline)} where the first run had {_show(baseline, other)}"
                    return Violation("same-history", f"session {name} has {difference}")
        return None


def _show(body: bytes | None, other: bytes | None) -> str:
    if body is None:
        return "nothing"
    looks_alike = other is not None and describe_record(body) == describe_record(other)
    return f"[{body.decode()[:300] if looks_alike else describe_record(body)}]"


def failure_of(simulation: Simulation, *, whole: bool = False) -> Failure | None:
    if simulation.violation is None:
        return None
    timeline = tuple(simulation.timeline.lines(whole=whole))
    return Failure(simulation.violation, simulation.seed, tuple(simulation.struck), timeline)
