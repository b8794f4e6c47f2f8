"""The plans that `@under_faults()` tries when it is given no list of faults."""

from collections import deque
from collections.abc import Collection, Hashable, Iterator

from nullspace.testing.search import SWEPT, FaultSearch, Plan
from nullspace.testing.simulator.faults import Fault
from nullspace.testing.simulator.sites import Site

_MOST_FAULTS = 3
_MOST_RETRIES = 12
_FEWEST_SEEDS = 20
_MOST_TASK_SEEDS, _TASK_STEPS = 200, 8_000
_WORKER_STEPS = 2_500


def guided_sweep(search: FaultSearch, without: Collection[str]) -> Iterator[Plan]:
    """Each fault at each site of the baseline run, and then one more wherever a fault has led to new code.

    Handlers, clean-ups and retries run only after a fault, so the baseline cannot show them. Each plan must be
    attempted before the next is asked for, since that run's sites decide what follows.
    """
    baseline = search.baseline
    firsts = [fault for site in baseline.sites.found for fault in site.faults]
    # A failure is easiest to understand by the plainest fault that causes it.
    waiting: deque[tuple[Fault, ...]] = deque(
        (each,) for each in sorted(firsts, key=lambda each: each.kind not in SWEPT)
    )
    seen: set[Hashable] = {site.place for site in baseline.sites.found}
    while waiting:
        faults = waiting.popleft()
        if faults[-1].kind in without:
            continue
        yield baseline.seed, faults
        later = [site for site in search.latest.sites.found if site.struck_before >= len(faults)]
        for site in later:
            if site.place not in seen and len(faults) < _MOST_FAULTS:
                seen.add(site.place)
                waiting += [(*faults, fault) for fault in site.faults]
        waiting += [(*faults, fault) for fault in _next_attempt(faults, later, seen)]


def _next_attempt(faults: tuple[Fault, ...], later: list[Site], seen: set[Hashable]) -> list[Fault]:
    """The last fault again, at the next use of the same wire. Repeated, this uses up a loop's retries."""
    last = faults[-1]
    if len(faults) >= _MOST_RETRIES or any((each.kind, each.moment) != (last.kind, last.moment) for each in faults):
        return []
    for site in later:
        for fault in site.faults:
            if site.is_wire and (fault.kind, fault.moment) == (last.kind, last.moment):
                attempt = (site.place, fault.kind, len(faults))
                is_new = attempt not in seen
                seen.add(attempt)
                return [fault] if is_new else []
    return []


def affordable_seeds(search: FaultSearch) -> int:
    """How many random runs fit in about half a second. It counts steps, so that every machine makes the same runs."""
    baseline = search.baseline
    steps = _TASK_STEPS if baseline.runs_tasks else _WORKER_STEPS
    return max(_FEWEST_SEEDS, min(_MOST_TASK_SEEDS, steps // max(baseline.steps, 1)))
