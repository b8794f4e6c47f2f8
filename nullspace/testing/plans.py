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
        if retry := _retry_after(faults, sites, by_any_task=baseline.runs_tasks):
            site, again = retry
            if (attempt := (site.place, again.kind, len(faults))) not in seen:
                seen.add(attempt)
                waiting += [(*faults, fault) for fault in (*_cancellations_during(site, sites), again)]


def _retry_after(faults: tuple[Fault, ...], sites: list[Site], *, by_any_task: bool) -> tuple[Site, Fault] | None:
    """The next use of the wire that has failed so far, and the same fault there. Repeated, this uses up retries.

    The failed task's own next use comes first. With `by_any_task`, another's will do if there is none.
    """
    last = faults[-1]
    if len(faults) >= _MOST_RETRIES or any((each.kind, each.moment) != (last.kind, last.moment) for each in faults):
        return None
    uses = [
        (site, fault)
        for site in sites
        for fault in site.faults
        if site.is_wire and (fault.kind, fault.moment) == (last.kind, last.moment)
    ]
    sender = next((site.task for site, fault in uses if fault == last), None)
    later = [(site, fault) for site, fault in uses if fault.occurrence > last.occurrence]
    own = [(site, fault) for site, fault in later if site.task is sender]
    candidates = own or (later if by_any_task else [])
    return candidates[0] if candidates else None


def _cancellations_during(use: Site, sites: list[Site]) -> list[Fault]:
    """Cancellations at the sender's next two points: before its message arrives, and after.

    A retry runs the same lines as the first attempt, but the failures may have left another state behind, such as a
    circuit breaker that is half open.
    """
    points = [site for site in sites[sites.index(use) :] if site.task is use.task]
    return [fault for site in points for fault in site.faults if fault.kind == "cancel"][:2]


def affordable_seeds(search: FaultSearch) -> int:
    """How many random runs fit in about half a second. It counts steps, so that every machine makes the same runs."""
    baseline = search.baseline
    steps = _TASK_STEPS if baseline.runs_tasks else _WORKER_STEPS
    return max(_FEWEST_SEEDS, min(_MOST_TASK_SEEDS, steps // max(baseline.steps, 1)))
