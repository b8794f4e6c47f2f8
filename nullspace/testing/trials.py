"""What a test calls. Each function returns if all is well, and raises `TrialFailed` if not."""

import functools
import inspect
import os
import shlex
import sys
from collections.abc import Awaitable, Callable, Iterable, Iterator
from typing import ParamSpec

from nullspace.testing.plans import affordable_seeds, guided_sweep
from nullspace.testing.search import Failure, FaultSearch, Plan, Tally, failure_of
from nullspace.testing.simulator.faults import Fault, listed, parse_faults
from nullspace.testing.simulator.simulation import Trial
from nullspace_actors.errors import BadInput

P = ParamSpec("P")
REPLAY = "NULLSPACE_REPLAY"
"""An environment variable, `SEED/FAULTS`. It replaces every search by that one run."""


class TrialFailed(AssertionError):
    """The error of a test that broke an invariant. Its message has the command that replays the run."""

    def __init__(self, failure: Failure) -> None:
        test = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" ")[0]
        command = shlex.join(["pytest", test] if test else ["python", *sys.argv])
        super().__init__(failure.describe(f"{REPLAY}={failure.seed}/{failure.written_faults} {command}"))
        self.failure = failure


def simulate(trial: Trial, faults: str | Iterable[str | Fault] = (), *, seed: int = 0) -> Tally:
    """One run, with the given faults, such as `"cancel@model_call"`. It is an error if one of them never strikes."""
    __tracebackhide__ = True
    chosen = parse_faults(faults)
    tally = _explore(trial, seed, lambda search: [(seed, chosen)])
    if tally.faults.total() < len(chosen) and REPLAY not in os.environ:
        search = FaultSearch(trial, seed=seed)
        missed = next(fault for fault in chosen if fault not in search.run(seed, chosen).struck)
        search.require_reached(missed.moment)
        search.require_possible(missed)
        if missed.kind == "double" and missed.occurrence <= search.baseline.reached[missed.moment]:
            raise BadInput(f"{missed} never strikes: only `wire(name, deliver)` has a request to deliver twice")
        raise BadInput(f"{missed} never strikes: the run reaches {missed.moment} too few times")
    return tally


def sweep(trial: Trial, faults: str | Iterable[str] | None = None, *, at: str = "point", seed: int = 0) -> Tally:
    """One run for each kind of fault at each occurrence of the moment: by default, at every scheduling point."""
    __tracebackhide__ = True
    return _explore(trial, seed, lambda search: search.sweep(_kinds(faults), at))


def fuzz(
    trial: Trial, seeds: int | Iterable[int] = 200, *, without: str | Iterable[str] = (), also: str | Iterable[str] = ()
) -> Tally:
    """One run for each seed, with its own task order and random faults.

    `without` leaves kinds of fault out, and `also` adds those that strike only when asked for, such as `outage`.
    """
    __tracebackhide__ = True
    chosen = range(seeds) if isinstance(seeds, int) else seeds
    return _explore(trial, 0, lambda search: search.random(chosen, listed(without), listed(also)))


def under_faults(
    faults: str | Iterable[str] | None = None,
    *,
    at: str = "point",
    seeds: int | None = None,
    without: str | Iterable[str] = (),
) -> Callable[[Callable[P, Awaitable[object]]], Callable[P, None]]:
    """Turns an async test into a plain one that is swept and then fuzzed. Its fixtures are shared by all its runs.

    By default the sweep is guided, and the seeds are as many as fit in about half a second. With `faults` or `at`, it
    is a plain `sweep`. Kinds of fault in `without` are left out of the guided sweep and of the random runs.
    """
    if callable(faults):
        raise TypeError("write @under_faults(), with the brackets")

    left_out, is_guided = listed(without), faults is None and at == "point"

    def plans(search: FaultSearch) -> Iterator[Plan]:
        search.require_reached(at)
        random_plans = search.random(range(affordable_seeds(search) if seeds is None else seeds), left_out)
        yield from guided_sweep(search, left_out) if is_guided else search.sweep(_kinds(faults), at)
        search.notes_sites = False
        yield from random_plans

    def decorate(test: Callable[P, Awaitable[object]]) -> Callable[P, None]:
        @functools.wraps(test)
        def run(*arguments: P.args, **fixtures: P.kwargs) -> None:
            __tracebackhide__ = True
            trial = functools.partial(test, *arguments, **fixtures)
            _explore(trial, 0, plans, notes_sites=is_guided)

        run.__signature__ = inspect.signature(test)  # type: ignore[attr-defined]
        del run.__wrapped__  # or an async plug-in would take it for its own
        return run

    return decorate


def _kinds(faults: str | Iterable[str] | None) -> list[str] | None:
    return None if faults is None else listed(faults)


def _explore(
    trial: Trial, seed: int, plans: Callable[[FaultSearch], Iterable[Plan]], *, notes_sites: bool = False
) -> Tally:
    __tracebackhide__ = True
    search = FaultSearch(trial, seed=seed, notes_sites=notes_sites)
    if failure := failure_of(search.baseline):
        raise TrialFailed(failure)
    for plan in _replayed() or plans(search):
        if failure := search.attempt(plan):
            raise TrialFailed(failure)
    return search.tally


def _replayed() -> list[Plan]:
    if not (written := os.environ.get(REPLAY)):
        return []
    seed, _, faults = written.partition("/")
    if not seed.removeprefix("-").isdecimal():
        raise BadInput(f"{REPLAY} holds a seed and faults, as in 7/crash@point:12, not {written!r}")
    return [(int(seed), parse_faults(faults))]
