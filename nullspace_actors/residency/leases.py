"""The rules of a run: who may begin one, what it may write, and what its end leaves behind.

A rule reads a residency and the time, and returns facts or raises `Refused`. An adapter runs it inside the
transaction that stores those facts, which is what makes every check here a fence.
"""

from attrs import evolve

from nullspace_actors.residency import facts
from nullspace_actors.residency.facts import Fact
from nullspace_actors.residency.limits import to_ms
from nullspace_actors.residency.results import (
    Blocked,
    Interrupted,
    Refused,
    ResidencyStopped,
    Result,
    Stopped,
    Waiting,
    Yielded,
)
from nullspace_actors.residency.state import CallbackKind, Lease, Residency, Status
from nullspace_actors.residency.values import printable

LEASE_LOST = Stopped("lease_lost", "the run is over, or its lease expired before it could be renewed")
ABORTED = Stopped("aborted", "the operator cancelled the run")
_STATUS_AFTER: dict[str, Status] = {
    "yielded": "ready",
    "waiting": "waiting",
    "stopped": "stopped",
    "blocked": "blocked",
    "interrupted": "interrupted",
}


def begin(residency: Residency, now_ms: int, owner: str, generation: int, lease_ms: int) -> list[Fact]:
    _require_authority(residency, owner, generation)
    if residency.lease_is_held(now_ms):
        held = Blocked("lease_held", describe_lease(residency, now_ms))
        if residency.run is None and residency.status == "ready":
            return [facts.RunRefused(generation, held.reason, held.detail)]
        raise Refused(held)  # a rival's attempt must not block the run that holds the lease
    died = Interrupted("process_died", "its lease expired with no word from it", uncertain=True)
    closing = [] if residency.run is None else end(residency, now_ms, residency.run.lease, died)
    return [*closing, facts.RunBegan(generation, residency.token + 1, now_ms + lease_ms)]


def _require_authority(residency: Residency, owner: str, generation: int) -> None:
    if residency.status == "new":
        raise Refused(Blocked("not_started", "the operator has not started this resident"))
    if owner != residency.owner:
        raise Refused(Blocked("wrong_owner", f"it is bound to {residency.owner!r}; the operator can rebind it"))
    if generation != residency.generation:
        raise Refused(Stopped("stale_generation", f"the generation is {residency.generation}, not {generation}"))
    if residency.status == "stopped":
        raise Refused(Stopped(residency.reason, residency.detail))
    if residency.status == "blocked":
        raise Refused(Blocked(residency.reason, residency.detail))


def describe_lease(residency: Residency, now_ms: int) -> str:
    holder = "is still open" if residency.run else "ended uncertain, so it may still be acting"
    seconds = ((residency.lease_until_ms or now_ms) - now_ms) / 1000
    return f"run {residency.token} {holder}, and holds the lease for another {seconds:g} s"


def is_live(residency: Residency, now_ms: int, lease: Lease) -> bool:
    run = residency.run
    current = run is not None and run.lease == lease and lease.generation == residency.generation
    return current and residency.lease_is_held(now_ms)


def check(residency: Residency, now_ms: int, lease: Lease) -> list[Fact]:
    if lease.generation != residency.generation:
        raise ResidencyStopped
    if not is_live(residency, now_ms, lease):
        raise Refused(LEASE_LOST)
    return []


def renew(
    residency: Residency,
    now_ms: int,
    lease: Lease,
    lease_ms: int,
    callback: CallbackKind,
    read_through: int,
    step_json: str | None,
) -> list[Fact]:
    check(residency, now_ms, lease)
    return [facts.CallbackBegan(lease.token, callback, now_ms + lease_ms, read_through, step_json)]


def save(
    residency: Residency, now_ms: int, lease: Lease, agenda_json: str | None, previous_json: str | None
) -> list[Fact]:
    check(residency, now_ms, lease)
    return [facts.Saved(lease.token, None if agenda_json == residency.agenda_json else agenda_json, previous_json)]


def abort(residency: Residency, now_ms: int, lease: Lease) -> list[Fact]:
    """A cancelled abort scope is a stop, unless it belongs to a run that was superseded."""
    if (residency.generation, residency.token) != (lease.generation, lease.token):
        return []
    return [facts.GenerationRaised(lease.generation + 1, ABORTED.reason, ABORTED.detail)]


def verdict(residency: Residency, now_ms: int, lease: Lease, result: Result) -> Result:
    """The result to record: `result`, unless a stop, a lost lease or an unsettled publication overrides it."""
    unfinished = residency.unfinished
    unsettled = unfinished is not None and unfinished.token == lease.token
    uncertain = result.uncertain or unsettled
    if not isinstance(result, Stopped):
        try:
            check(residency, now_ms, lease)
        except Refused as refusal:
            result = refusal.result
    if isinstance(result, Yielded | Waiting):
        return Blocked("unreconciled", "a publication may or may not have gone out", True) if unsettled else result
    return evolve(result, uncertain=uncertain)


def end(
    residency: Residency, now_ms: int, lease: Lease, result: Result | Interrupted, keeps_callback: bool = False
) -> list[Fact]:
    run = residency.run
    if run is None or run.lease != lease:
        return []  # a successor has closed this run, and the lease is the successor's
    if isinstance(result, Interrupted):
        result = evolve(result, uncertain=result.uncertain or residency.unfinished is not None)
    else:
        result = verdict(residency, now_ms, lease, result)
    wake_at = result.wake_at if isinstance(result, Waiting) else None
    ended = facts.RunEnded(
        token=lease.token,
        result=result.kind,
        reason=printable(str(result.reason)),  # a runtime may have made this result itself
        detail=printable(str(result.detail)),
        uncertain=result.uncertain,
        wake_at_ms=None if wake_at is None else to_ms(wake_at),
        lease_until_ms=residency.lease_until_ms if result.uncertain else None,
        status=_STATUS_AFTER[result.kind] if lease.generation == residency.generation else None,
        keeps_callback=keeps_callback,
    )
    return [ended]
