"""The events between turns: a session's start and end, the operator's commands and the gate's refusals."""

from attrs import frozen

from nullspace_actors import names
from nullspace_actors.clocks import END_OF_TIME
from nullspace_actors.history.base import Effect, Event, recorded
from nullspace_actors.history.effects import Said
from nullspace_actors.rules import ledger, schedule
from nullspace_actors.state.reasons import NO_VALID_REPLY
from nullspace_actors.state.rows import Happening
from nullspace_actors.state.session import COMPUTE, TREASURY, Caps, SessionState, Switch


@recorded
@frozen
class Opened(Event):
    """A session's first event. `others` can be addressed but take no turns."""

    kind = "opened"
    name: str
    seed: int
    wake_gap_ms: int
    window: int
    caps: Caps = Caps()
    others: tuple[str, ...] = ()
    effects: tuple[Effect, ...] = ()
    paired_as: str | None = None

    def apply(self, state: SessionState) -> None:
        state.paired_as = self.paired_as
        state.name, state.seed, state.caps = self.name, self.seed, self.caps
        state.wake_gap_ms, state.window = self.wake_gap_ms, self.window
        state.balances = {COMPUTE: 0, TREASURY: 0}
        state.known = {names.fold(name): name for name in self.others}
        state.report(Happening(self.t_ms, "opened", self.name))
        for effect in self.effects:
            effect.apply(state, ledger.OPERATOR)


@recorded
@frozen
class Ended(Event):
    kind = "ended"
    why: str

    def apply(self, state: SessionState) -> None:
        state.ended, state.halt = self.why, None
        state.report(Happening(self.t_ms, "ended", detail=self.why))


@recorded
@frozen
class Deposited(Event):
    kind = "deposited"
    account: str
    amount: int

    def apply(self, state: SessionState) -> None:
        state.report(Happening(self.t_ms, "deposited", self.account, detail=f"{self.amount} credits"))
        ledger.deposit(state, ledger.OPERATOR, self.account, self.amount, "deposit")


@recorded
@frozen
class PersonSpoke(Event):
    kind = "person_spoke"
    sender: str
    speech: Said

    def apply(self, state: SessionState) -> None:
        is_new = state.find(self.sender) is None
        state.hearing.introduce(self.sender, self.speech.audience, is_new=is_new)
        if is_new:
            state.known[names.fold(self.sender)] = self.sender
            state.people.append(self.sender)
        self.speech.apply(state, self.sender)


@recorded
@frozen
class Switched(Event):
    """The operator paused, stopped or restarted the session or, if one is named, an entity."""

    kind = "switched"
    to: Switch
    entity: str | None = None

    def apply(self, state: SessionState) -> None:
        if self.entity is None:
            state.switch = self.to
        elif self.to == "ACTIVE":
            state.entities[self.entity].failures = 0
            schedule.reactivate(state, state.entities[self.entity])
        else:
            schedule.deactivate(state, state.entities[self.entity], self.to, "not_active")
        happening = {"ACTIVE": "resumed", "PAUSED": "paused", "STOPPED": "stopped"}[self.to]
        state.report(Happening(self.t_ms, happening, self.entity, None if self.to == "ACTIVE" else "not_active"))


@recorded
@frozen
class CapsSet(Event):
    kind = "caps_set"
    caps: Caps

    def apply(self, state: SessionState) -> None:
        state.caps = self.caps
        state.report(Happening(self.t_ms, "caps_set", detail=str(self.caps)))
        for entity in state.entities.values():
            if entity.reason == "cap_reached":
                schedule.reactivate(state, entity)


@recorded
@frozen
class TurnRefused(Event):
    """The gate refused an entity. It is not asked again until the cause is lifted, or until the given time."""

    kind = "barred"
    entity: str
    reason: str
    detail: str
    until_ms: int | None = None
    outside: bool = False

    def apply(self, state: SessionState) -> None:
        entity, dormant = state.entities[self.entity], self.reason == "out_of_compute"
        schedule.deactivate(state, entity, "DORMANT" if dormant else "ACTIVE", self.reason)
        schedule.set_due(state, entity, END_OF_TIME if self.until_ms is None else self.until_ms)
        entity.refused_outside = self.outside
        state.report(Happening(self.t_ms, "dormant" if dormant else "barred", self.entity, self.reason, self.detail))


@recorded
@frozen
class RefusalsLifted(Event):
    """Lets entities that the spending cap or a provider had kept out face the gate again."""

    kind = "unbarred"

    def apply(self, state: SessionState) -> None:
        for entity in state.entities.values():
            if entity.refused_outside:
                schedule.reactivate(state, entity)
                state.report(Happening(self.t_ms, "unbarred", entity.name))


@recorded
@frozen
class Halted(Event):
    """Something outside the session keeps it from going on. It waits, so that its history stays the same."""

    kind = "halted"
    historic = False
    reason: str
    detail: str

    def apply(self, state: SessionState) -> None:
        state.halt = self.reason, self.detail
        if self.reason == NO_VALID_REPLY:  # so that `resume` gives the models as many tries again
            for entity in state.entities.values():
                entity.rejected_turns = ()
        state.report(Happening(self.t_ms, "halted", None, self.reason, self.detail))


@recorded
@frozen
class ScheduledCommandDone(Event):
    """The next of the scenario's own events has been carried out, or refused for the given cause."""

    kind = "cued"
    historic = False
    refusal: str | None = None

    def apply(self, state: SessionState) -> None:
        state.scheduled_done += 1
        if self.refusal:
            state.report(Happening(self.t_ms, "refused", detail=self.refusal))
