"""The events of a turn. Its action, note, charge and wake-ups are one event, so they commit together."""

from functools import cache
from typing import Any

from attrs import define

from nullspace_actors.clocks import END_OF_TIME
from nullspace_actors.history.base import Effect, Event, recorded
from nullspace_actors.history.environment import OpenRound
from nullspace_actors.rules import ledger, schedule
from nullspace_actors.state.rows import Happening, Turn, TurnStatus
from nullspace_actors.state.session import EntityState, LastTurn, OpenTurn, SessionState

FAILURES_TO_SUSPEND = 5
REJECTIONS_TO_HALT = 30
NOTES_AT_HAND = 20


@recorded
@define
class TurnStarted(Event):
    """A turn's start. It is logged only before an outside call, or when another event lands during the turn."""

    kind = "turn_started"
    historic = False
    entity: str
    cycle: int
    followers: tuple[str, ...] = ()
    hold: int = 0
    answer: dict[str, Any] | None = None
    """What a free mind has answered, if the turn only waits for its time to pass, and so can go on after a resume."""
    repeatable: bool = False
    """Whether a resume asks its mind again, as it does for a turn whose start was never logged."""

    def apply(self, state: SessionState) -> None:
        schedule.take_slot(state, self.entity, self.cycle, self.followers)
        state.turn = OpenTurn(
            self.entity, self.cycle, self.t_ms, state.message_count, self.followers, answer=self.answer
        )
        if self.repeatable:
            state.turn.hold, state.turn.observed_seq = self.hold, state.seq - 1


@recorded
@define
class TurnEnded(Event):
    """A whole turn. On the turn that opens a cycle, `followers` is the rest of the cycle's order."""

    kind = "turn"
    entity: str
    cycle: int
    followers: tuple[str, ...] = ()
    took_ms: int = 0
    status: TurnStatus = "executed"
    action: str | None = None
    charge: int = 0
    effects: tuple[Effect, ...] = ()
    note: str | None = None
    reason: str | None = None
    raw: str | None = None
    mind_state: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    top_up: int = 0
    unasked: bool = False  # a wait for which no mind was asked, as there was nothing else to choose
    tidied: tuple[str, ...] = ()  # what had to be put right before the reply could be read
    inner_charge: int = (
        0  # the part of `charge` for calls that a user's own mind made, which is all that a failure pays
    )
    excused: bool = False  # a failure with a cause outside the session, which does not count towards a suspension

    def apply(self, state: SessionState) -> None:
        entity, opened, cycle = state.entities[self.entity], state.turn, state.open_cycle
        if opened is None:
            schedule.take_slot(state, self.entity, self.cycle, self.followers)
        state.turn = None
        state.turns += 1
        entity.turns += 1
        executed = self.action if self.status == "executed" else None
        seen, kept_wake_ms = (opened.seen, opened.kept_wake_ms) if opened else (state.message_count, END_OF_TIME)
        if cycle and cycle.start:  # it has observed nothing since the cycle began
            seen, kept_wake_ms = cycle.start.message_count, min(kept_wake_ms, entity.due_ms)
        if cycle and not cycle.rules.allows("env_act") and state.environment:
            state.part(OpenRound).excuse_turn(entity.name)
        schedule.schedule_next_turn(state, entity, self.t_ms, executed, kept_wake_ms, self.excused)
        entity.input_tokens += self.input_tokens
        entity.output_tokens += self.output_tokens
        ledger.charge(state, entity.name, entity.account, self.charge, self.top_up)
        if self.status != "failed":
            self._take_effect(state, entity, seen)
        elif not self.excused:
            self._count_failure(state, entity)
        if cycle:
            schedule.end_turn_in_cycle(state, cycle, entity, rejected=self.status == "rejected")
        if state.rows is not None:
            state.rows.insert(0, self._row(state, entity))

    def _count_failure(self, state: SessionState, entity: EntityState) -> None:
        entity.failures += 1
        if entity.failures >= FAILURES_TO_SUSPEND and entity.status == "ACTIVE":
            reason = f"{entity.failures} failed turns in a row; the last: {self.reason}"
            schedule.deactivate(state, entity, "SUSPENDED", reason)
            schedule.end_back_off(entity)  # so that, once it is resumed, it acts on what woke it
            state.report(Happening(self.t_ms, "suspended", entity.name, reason))

    def _take_effect(self, state: SessionState, entity: EntityState, seen: int) -> None:
        entity.failures = 0
        if self.status == "rejected":
            entity.last = LastTurn("rejected", self.action, self.reason)
            state.last_rejected = entity.name
            cycle = state.open_cycle
            # Those who try again in a `together` cycle come in a row, however well the rest of a crowd has done.
            if not (cycle and cycle.start and entity.name in cycle.rejections):
                entity.rejected_turns = (*entity.rejected_turns, state.turns)[-REJECTIONS_TO_HALT:]
            return
        if not self.unasked:  # or else what it has not been shown is still new to it
            self._take_in(state, entity, seen)
        for effect in self.effects:
            effect.apply(state, entity.name)

    def _take_in(self, state: SessionState, entity: EntityState, seen: int) -> None:
        entity.executed_turn, entity.rejected_turns = state.turns, ()
        entity.last, entity.seen, entity.reading, entity.web = _executed(self.action), seen, None, None
        if entity.inbox:
            entity.inbox = [each for each in entity.inbox if each.id > seen or each.audience is not None]
        if self.note is not None:
            entity.notes = (*entity.notes, self.note)[-NOTES_AT_HAND:]
        if self.mind_state is not None:
            entity.mind_state = self.mind_state

    def _row(self, state: SessionState, entity: EntityState) -> Turn:
        return Turn(
            number=state.turns,
            cycle=self.cycle,
            t_ms=self.t_ms - self.took_ms,
            entity=self.entity,
            status=self.status,
            action=self.action,
            reason=self.reason,
            charge=self.charge,
            ended_ms=self.t_ms,
            next_ms=entity.due_ms if entity.due_ms < END_OF_TIME else None,
            input_tokens=self.input_tokens,
            output_tokens=self.output_tokens,
            raw=self.raw,
            tidied=self.tidied,
            round=state.round,
            phase=state.phase,
        )


@cache
def _executed(action: str | None) -> LastTurn:
    return LastTurn("executed", action)
