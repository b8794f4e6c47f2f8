"""What `nullspace stress` runs: a scenario cut to a short length, under a sweep and under random faults."""

import functools
import time
from collections.abc import Callable, Iterable
from random import Random
from typing import Any

import attrs
import orjson

from nullspace.testing.harness.scenario import ClockName, run_scenario
from nullspace.testing.search import Failure, FaultSearch, Plan, Tally, failure_of
from nullspace.testing.simulator.faults import EXTRA_KINDS
from nullspace.testing.simulator.simulation import Simulation, Trial
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.scenario.templates.assignments import assign
from nullspace_actors.state.reasons import FailureReason
from stores import sessions

CLOCKS: tuple[ClockName, ...] = ("virtual", "wall")
SHORT_POINTS = 2_000
"""Many short runs find more than a few long ones, so a scenario is cut to about this many scheduling points."""
_MOST_COPIES = 2
_LONGEST_ON_THE_WALL_MS = 15 * 60_000
_WHOLE_POINTS = 5_000_000


class StressedScenario:
    """A scenario on one clock, cut down to size unless it is to be run `whole`."""

    def __init__(self, scenario: Scenario, clock: ClockName, *, whole: bool = False) -> None:
        self.clock = clock
        self.scenario = scenario if whole else self._shorten(scenario)
        self.search = FaultSearch(self._trial(self.scenario), most_points=_WHOLE_POINTS if whole else 10 * SHORT_POINTS)

    def failures(self) -> list[str]:
        """Why turns and runs failed with no fault at all. Code that never works passes every check."""
        reasons = []
        for _, _, body in self.search.baseline.db.events_after(0):
            if (event := orjson.loads(body)).get("status") == "failed":
                reasons.append(event["reason"])
            elif event.get("fact", {}).get("reason") == "error":
                reasons.append(event["fact"]["detail"])
        return [each for each in dict.fromkeys(reasons) if FailureReason.of(each) is not FailureReason.SCRIPTED_CRASH]

    def _trial(self, scenario: Scenario) -> Trial:
        return functools.partial(run_scenario, scenario, clock=self.clock)

    def _shorten(self, scenario: Scenario) -> Scenario:
        scenario = attrs.evolve(scenario, copies=min(scenario.copies, _MOST_COPIES))
        if self.clock == "wall" or scenario.until.forever:
            longest_ms = _LONGEST_ON_THE_WALL_MS if self.clock == "wall" else 2**50
            if scenario.until.time_ms is not None:
                longest_ms = min(scenario.until.time_ms, longest_ms)
            scenario = _until(scenario, time_ms=longest_ms)
        for _ in range(8):
            probe = Simulation(0, (), SHORT_POINTS).run(self._trial(scenario))
            if not probe.ran_out or probe.violation is None or probe.violation.invariant != "work-finishes":
                break
            scenario = _cut_to(scenario, probe)
        return scenario


def _until(scenario: Scenario, **limits: Any) -> Scenario:
    return attrs.evolve(scenario, until=attrs.evolve(scenario.until, forever=False, **limits))


def _cut_to(scenario: Scenario, probe: Simulation) -> Scenario:
    """Cuts it to a little less than the probe got through. Only money stops residents that work in no time."""
    turns = (probe.reached["think"] + probe.reached["model_call"]) * 3 // 4 // scenario.copies
    decisions = probe.reached["decide"] * 3 // 4 // scenario.copies
    if scenario.entities and turns > decisions and (scenario.until.turns is None or turns < scenario.until.turns):
        return _until(scenario, turns=turns)
    events = [orjson.loads(body) for body in sessions.log(probe.db, 1)]
    kept = events[: len(events) * 3 // 4 + 1]
    if 0 < kept[-1]["t"] < events[-1]["t"]:
        return _until(scenario, time_ms=kept[-1]["t"])
    turn_cost = scenario.session.turn_cost or 1
    compute = max(sum(event.get("charge", 0) for event in kept), decisions * turn_cost)
    session = attrs.evolve(scenario.session, compute=compute, turn_cost=turn_cost)
    written = assign(Scenario, scenario.written, "session.compute", compute)  # or it would be topped up
    return _until(attrs.evolve(scenario, session=session, written=written), time_ms=events[-1]["t"] + 1)


@attrs.define
class StressStage:
    """One search on one clock. `possible` is how many runs would cover it all."""

    name: str
    target: StressedScenario
    plans: Iterable[Plan]
    planned: int
    possible: int
    tally: Tally = attrs.Factory(Tally)

    def run(self, on_run: Callable[[], object], most_s: float | None = None) -> Failure | None:
        search = self.target.search
        search.tally, began = self.tally, time.monotonic()
        if failure := failure_of(search.baseline):
            return failure
        for plan in self.plans:
            if failure := search.attempt(plan):
                return failure
            on_run()
            if most_s is not None and time.monotonic() - began > most_s:
                break
        return None


def sweep_stage(target: StressedScenario, most_points: int | None) -> StressStage:
    """A fault at every scheduling point or, with a limit on its work, at an even sample of them."""
    search = target.search
    plans = [] if search.baseline.violation else search.sweep()
    affordable = len(plans) if most_points is None else max(most_points // search.baseline.reached["point"], 30)
    chosen = Random(0).sample(plans, min(affordable, len(plans)))
    return StressStage("sweep", target, chosen, len(chosen), len(plans))


def random_stage(target: StressedScenario, seeds: range) -> StressStage:
    return StressStage("random", target, target.search.random(seeds, also=EXTRA_KINDS), len(seeds), len(seeds))
