"""Where a session stands, and why."""

from typing import Any

from attrs import frozen

from nullspace_actors.clocks import END_OF_TIME
from nullspace_actors.state.residents import ResidentEntry, residents_of
from nullspace_actors.state.rows import Timed
from nullspace_actors.state.session import COMPUTE, TREASURY, EntityState, EntityStatus, SessionState, SessionStatus
from nullspace_actors.units import Credits, Millis

HALTED_RESIDENTS = ("blocked", "stopped")


@frozen
class EntitySummary:
    """Where one entity stands, and what it has used. A row of the table `entities`."""

    name: str
    state: EntityStatus = "ACTIVE"
    reason: str | None = None
    """Why it takes no turns, if it takes none."""
    turns: int = 0
    spent: Credits = 0
    balance: Credits | None = None  # of its own account, if it has one
    input_tokens: int = 0
    output_tokens: int = 0
    next_ms: Millis | None = None
    """When its next turn is due, if one is."""


@frozen
class ResidentSummary:
    """Where one resident of a session stands, and what it has used. A row of the table `residents`."""

    name: str
    state: str
    reason: str | None = None
    detail: str | None = None
    generation: int = 1
    steps: int = 0
    decisions: int = 0
    spent: Credits = 0
    input_tokens: int = 0
    output_tokens: int = 0
    next_ms: Millis | None = None
    lease_until_ms: Millis | None = None
    unfinished: str | None = None  # the key of a publication that may or may not have gone out
    agenda: Any = None


@frozen
class SessionSummary(Timed):
    """Where one session stands, with its entities and residents. A row of the table `sessions`."""

    name: str
    state: SessionStatus
    reason: str | None
    """Why no turn starts, if none does, such as `out_of_compute` or `cap_reached`."""
    turns: int
    compute: Credits
    treasury: Credits
    digest: str
    """A hash of its history, by which two runs can be compared."""
    finished: bool
    detail: str | None  # why it ended, or what the operator can do about a halt
    seed: int
    t_ms: Millis
    """The time of its last event."""
    cycles: int
    messages: int
    spent: Credits
    entities: tuple[EntitySummary, ...]
    residents: tuple[ResidentSummary, ...] = ()
    round: int | None = None  # with `phase`, that of the latest cycle
    phase: str | None = None


def summarize(state: SessionState) -> SessionSummary:
    residents = summarize_residents(state)
    return SessionSummary(
        name=state.alias or state.name,
        state=state.status,
        reason=state.reason or _gate_reason(residents),
        turns=state.turns,
        compute=state.balances[COMPUTE],
        treasury=state.balances[TREASURY],
        digest=state.digest,
        finished=state.ended is not None,
        detail=state.halt[1] if state.halt else state.ended,
        seed=state.seed,
        t_ms=state.now_ms,
        cycles=state.cycle,
        messages=state.message_count,
        spent=state.spent,
        entities=tuple(_summarize_entity(state, entity) for entity in state.entities.values()),
        residents=residents,
        round=state.round,
        phase=state.phase,
    )


def is_stuck(summary: SessionSummary) -> bool:
    """Whether no member can act, although the session has not ended."""
    entity_can = any(each.state == "ACTIVE" and each.reason is None for each in summary.entities)
    resident_can = any(each.state not in HALTED_RESIDENTS for each in summary.residents)
    return not (summary.finished or entity_can or resident_can)


def _summarize_entity(state: SessionState, entity: EntityState) -> EntitySummary:
    return EntitySummary(
        name=entity.name,
        state=entity.status,
        reason=entity.reason,
        turns=entity.turns,
        spent=state.spent_by.get(entity.name, 0),
        balance=None if entity.account == COMPUTE else state.balances[entity.account],
        input_tokens=entity.input_tokens,
        output_tokens=entity.output_tokens,
        next_ms=entity.due_ms if entity.due_ms < END_OF_TIME else None,
    )


def summarize_residents(state: SessionState) -> tuple[ResidentSummary, ...]:
    return tuple(_summarize_resident(state, name, member) for name, member in residents_of(state).items())


def _gate_reason(residents: tuple[ResidentSummary, ...]) -> str | None:
    """The reason for which the session's gate has blocked one of them, if it has."""
    reasons = {resident.reason for resident in residents if resident.state == "blocked"}
    return next((reason for reason in ("paid_disabled", "cap_reached", "out_of_compute") if reason in reasons), None)


def _summarize_resident(state: SessionState, name: str, member: ResidentEntry) -> ResidentSummary:
    residency = member.residency
    due_ms = None if member.remote else residency.due_ms()
    return ResidentSummary(
        name=name,
        state=residency.status,
        reason=residency.reason or None,
        detail=residency.detail or None,
        generation=residency.generation,
        steps=residency.steps,
        decisions=residency.decisions,
        spent=state.spent_by.get(name, 0),
        input_tokens=member.input_tokens,
        output_tokens=member.output_tokens,
        next_ms=None if due_ms is None else max(due_ms, state.now_ms),
        lease_until_ms=residency.lease_until_ms,
        unfinished=residency.unfinished.key if residency.unfinished else None,
        agenda=residency.agenda,
    )
