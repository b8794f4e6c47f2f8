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
        sites = search.latest.sites.found
        for site in sites:
            if site.struck_before >= len(faults) and site.place not in seen and len(faults) < _MOST_FAULTS:
                seen.add(site.place)
                waiting += [(*faults, fault) for fault in site.faults]
        if retry := _retry_after(faults, sites):
            place, fault = retry
            if (attempt := (place, fault.kind, len(faults))) not in seen:
                seen.add(attempt)
                waiting.append((*faults, fault))


def _retry_after(faults: tuple[Fault, ...], sites: list[Site]) -> tuple[Hashable, Fault] | None:
    """The last fault again, where its task next uses the same wire. Repeated, this uses up a loop's retries."""
    last = faults[-1]
    if len(faults) >= _MOST_RETRIES or any((each.kind, each.moment) != (last.kind, last.moment) for each in faults):
        return None
    sender = None
    for site in sites:
        if last in site.faults:
            sender = site.sender
        elif sender and site.sender is sender:
            for fault in site.faults:
                if (fault.kind, fault.moment) == (last.kind, last.moment):
                    return site.place, fault
    return None


def affordable_seeds(search: FaultSearch) -> int:
    """How many random runs fit in about half a second. It counts steps, so that every machine makes the same runs."""
    baseline = search.baseline
    steps = _TASK_STEPS if baseline.runs_tasks else _WORKER_STEPS
    return max(_FEWEST_SEEDS, min(_MOST_TASK_SEEDS, steps // max(baseline.steps, 1)))
