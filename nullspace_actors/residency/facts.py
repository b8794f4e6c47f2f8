"""What can happen to a residency. A rule returns facts, and `apply` folds them in, live and on restore alike.

Every field is a plain JSON scalar, so a fact is stored as its `kind` and its fields.
"""

from typing import TYPE_CHECKING, ClassVar

import attrs
from attrs import evolve

from nullspace_actors.residency.state import (
    MAX_UNREAD,
    Callback,
    CallbackKind,
    Delivery,
    InboxMessage,
    Lease,
    Publication,
    Residency,
    ResidentRun,
    Status,
)

MAX_UNSAVED = 32
FACTS: dict[str, type["Fact"]] = {}

if TYPE_CHECKING:
    from attrs import evolve as updated  # so that the fields' names and types are checked
else:

    def updated(residency: Residency, **changes: object) -> Residency:
        """Does what `evolve` does in a tenth of the time, since each step of a resident needs several."""
        copy = object.__new__(Residency)
        vars(copy).update(vars(residency), **changes)
        return copy


@attrs.frozen(slots=False)
class Fact:
    """One change to a residency."""

    kind: ClassVar[str]

    @classmethod
    def __attrs_init_subclass__(cls) -> None:
        FACTS[cls.kind] = cls

    def apply(self, residency: Residency, now_ms: int) -> Residency:
        raise NotImplementedError


@attrs.frozen(slots=False)
class Bound(Fact):
    kind = "bound"
    owner: str

    def apply(self, residency: Residency, now_ms: int) -> Residency:
        return updated(residency, owner=self.owner)


@attrs.frozen(slots=False)
class Started(Fact):
    kind = "started"

    def apply(self, residency: Residency, now_ms: int) -> Residency:
        return updated(residency, status="ready", reason="", detail="")


@attrs.frozen(slots=False)
class GenerationRaised(Fact):
    """A stop. It leaves the lease alone: only the run that holds it knows whether it has stopped acting."""

    kind = "stopped"
    generation: int
    reason: str
    detail: str

    def apply(self, residency: Residency, now_ms: int) -> Residency:
        run = residency.run
        if run is not None and run.stopped_ms is None:
            run = evolve(run, stopped_ms=now_ms)
        stopped = updated(residency, status="stopped", reason=self.reason, detail=self.detail, wake_at_ms=None)
        return updated(stopped, generation=self.generation, run=run)


@attrs.frozen(slots=False)
class Addressed(Fact):
    kind = "addressed"
    id: int
    sender: str
    text: str

    def apply(self, residency: Residency, now_ms: int) -> Residency:
        inbox = (*residency.inbox[1 - MAX_UNREAD :], InboxMessage(self.id, self.sender, self.text))
        return updated(residency, inbox=inbox, last_message_id=self.id)


@attrs.frozen(slots=False)
class RunBegan(Fact):
    kind = "run_began"
    generation: int
    token: int
    lease_until_ms: int

    def apply(self, residency: Residency, now_ms: int) -> Residency:
        running = updated(residency, status="running", reason="", detail="", wake_at_ms=None)
        run = ResidentRun(Lease(self.generation, self.token), now_ms)
        return updated(running, run=run, token=self.token, lease_until_ms=self.lease_until_ms)


@attrs.frozen(slots=False)
class RunRefused(Fact):
    kind = "run_refused"
    generation: int
    reason: str
    detail: str

    def apply(self, residency: Residency, now_ms: int) -> Residency:
        return updated(residency, status="blocked", reason=self.reason, detail=self.detail)


@attrs.frozen(slots=False)
class CallbackBegan(Fact):
    kind = "callback_began"
    token: int
    callback: CallbackKind
    lease_until_ms: int
    read_through: int
    step_json: str | None

    def apply(self, residency: Residency, now_ms: int) -> Residency:
        run = residency.run
        assert run is not None
        new = int(self.callback == "decide")
        decision = residency.decisions + new
        callback = Callback(self.callback, run.lease, decision, now_ms, self.read_through, self.step_json)
        run = ResidentRun(
            run.lease, run.started_ms, run.steps, run.decisions + new, run.decisions_since_step + new, callback
        )
        return updated(residency, run=run, decisions=decision, lease_until_ms=self.lease_until_ms)


@attrs.frozen(slots=False)
class Saved(Fact):
    """A callback's outcome was saved. Only a step has a `previous_json`; an `agenda_json` of None keeps the agenda."""

    kind = "saved"
    token: int
    agenda_json: str | None
    previous_json: str | None

    def apply(self, residency: Residency, now_ms: int) -> Residency:
        run = residency.run
        assert run is not None
        read_through = run.callback.read_through if run.callback else 0
        step = int(self.previous_json is not None)
        since_step = 0 if step else run.decisions_since_step
        return updated(
            residency,
            run=ResidentRun(run.lease, run.started_ms, run.steps + step, run.decisions, since_step),
            steps=residency.steps + step,
            agenda_json=self.agenda_json or residency.agenda_json,
            previous_json=self.previous_json or residency.previous_json,
            inbox=tuple(message for message in residency.inbox if message.id > read_through),
            interrupted_step_json=None,
            unsaved=(),
        )


@attrs.frozen(slots=False)
class RunEnded(Fact):
    """A run is over. `status` is None if the operator has stopped the resident meanwhile, which then stands."""

    kind = "run_ended"
    token: int
    result: str
    reason: str
    detail: str
    uncertain: bool
    wake_at_ms: int | None
    lease_until_ms: int | None
    status: Status | None
    keeps_callback: bool

    def apply(self, residency: Residency, now_ms: int) -> Residency:
        assert residency.run is not None
        callback = residency.run.callback
        if callback is not None and callback.step_json is not None:
            residency = updated(residency, interrupted_step_json=callback.step_json)
        if callback is not None and callback.kind != "reconcile" and self.result == "interrupted":
            residency = updated(residency, interruptions=residency.interruptions + 1)
        if callback is not None and self.keeps_callback:
            residency = updated(residency, abandoned=(*residency.abandoned, callback))
        if self.status is not None:
            residency = updated(residency, status=self.status, reason=self.reason, detail=self.detail)
        return updated(residency, run=None, lease_until_ms=self.lease_until_ms, wake_at_ms=self.wake_at_ms)


@attrs.frozen(slots=False)
class Intended(Fact):
    kind = "intended"
    key: str
    receiver: str
    payload_json: str
    generation: int
    token: int

    def apply(self, residency: Residency, now_ms: int) -> Residency:
        publication = Publication(self.key, self.receiver, self.payload_json, self.generation, self.token, now_ms)
        return updated(residency, unfinished=publication)


@attrs.frozen(slots=False)
class Settled(Fact):
    """A publication's outcome became known. `by` says from whom: the sender, a reconciliation or the operator."""

    kind = "settled"
    key: str
    delivery: Delivery
    receipt_json: str | None
    by: str

    def apply(self, residency: Residency, now_ms: int) -> Residency:
        assert residency.unfinished is not None
        settled = evolve(residency.unfinished, delivery=self.delivery, receipt_json=self.receipt_json)
        unsaved = (*residency.unsaved[1 - MAX_UNSAVED :], settled)
        return updated(residency, unfinished=None, late_receipt_json=None, unsaved=unsaved)


@attrs.frozen(slots=False)
class Audited(Fact):
    """A late outcome of a run that is over: a receipt, which has a `key`, or the end of an abandoned callback."""

    kind = "audited"
    generation: int
    token: int
    what: str
    detail: str
    key: str | None = None

    def apply(self, residency: Residency, now_ms: int) -> Residency:
        if self.key is None:
            return updated(residency, abandoned=tuple(c for c in residency.abandoned if c.lease.token != self.token))
        if residency.unfinished is not None and residency.unfinished.key == self.key:
            return updated(residency, late_receipt_json=self.detail)
        return residency
