"""All that is durable about one resident, as one value. Fields that hold a user's data hold JSON text."""

from typing import Literal

import attrs

from nullspace_actors.residency.values import Json, from_text

Status = Literal["new", "ready", "running", "waiting", "interrupted", "stopped", "blocked"]
CallbackKind = Literal["decide", "step", "reconcile"]
Delivery = Literal["intended", "sent", "not_sent"]

MAX_UNREAD = 256


@attrs.frozen
class Lease:
    """A run's right to write, which is checked on every write."""

    generation: int
    token: int


@attrs.frozen
class InboxMessage:
    """Something said to the resident. Ids rise."""

    id: int
    sender: str
    text: str


@attrs.frozen
class Publication:
    """An effect on the outside world. A receiver drops repeats by `key`, and may fence by `generation` and `token`."""

    key: str
    receiver: str
    payload_json: str
    generation: int
    token: int
    intended_ms: int
    delivery: Delivery = "intended"
    receipt_json: str | None = None

    @property
    def payload(self) -> Json:
        """What is published."""
        return from_text(self.payload_json)

    @property
    def receipt(self) -> Json:
        """What the receiver answered, once it has been sent."""
        return from_text(self.receipt_json)


@attrs.frozen
class Callback:
    """A call into the runtime that has begun. This is enough to make the same call again."""

    kind: CallbackKind
    lease: Lease
    decision: int
    began_ms: int
    read_through: int
    step_json: str | None = None


@attrs.frozen
class ResidentRun:
    lease: Lease
    started_ms: int
    steps: int = 0
    decisions: int = 0
    decisions_since_step: int = 0
    callback: Callback | None = None
    stopped_ms: int | None = None


@attrs.frozen(slots=False)  # so that a fact can copy it quickly
class Residency:
    """A resident's durable state: owner, status, lease, agenda, inbox and unfinished publication."""

    owner: str | None = None
    generation: int = 1
    status: Status = "new"
    reason: str = ""
    detail: str = ""
    token: int = 0  # the highest one issued, and the only one that can hold the lease
    lease_until_ms: int | None = None
    wake_at_ms: int | None = None
    run: ResidentRun | None = None
    steps: int = 0
    decisions: int = 0
    interruptions: int = 0
    agenda_json: str = "{}"
    previous_json: str | None = None
    interrupted_step_json: str | None = None
    inbox: tuple[InboxMessage, ...] = ()
    last_message_id: int = 0
    unfinished: Publication | None = None  # at most one, since each is settled before the next is attempted
    late_receipt_json: str | None = None  # of the unfinished one, if the audit record holds it
    unsaved: tuple[Publication, ...] = ()  # settled since the last save, so the agenda knows nothing of them
    abandoned: tuple[Callback, ...] = ()

    @property
    def agenda(self) -> Json:
        """A copy of the saved agenda."""
        return from_text(self.agenda_json)

    @property
    def previous(self) -> Json:
        """A copy of the last completed step's result."""
        return from_text(self.previous_json)

    def lease_is_held(self, now_ms: int) -> bool:
        return self.lease_until_ms is not None and now_ms < self.lease_until_ms

    def due_ms(self) -> int | None:
        """The restart policy: when a host should next run this resident, if ever."""
        if self.status in ("new", "stopped", "blocked"):
            return None
        if self.run is not None or self.status == "interrupted":
            return self.lease_until_ms or 0
        return self.wake_at_ms if self.status == "waiting" and not self.inbox else 0
