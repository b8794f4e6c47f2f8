"""What phases, orders and leaving put in the log."""

from attrs import frozen

from nullspace_actors.history.base import Effect, Event, recorded
from nullspace_actors.rules import schedule
from nullspace_actors.state.cycles import CycleRules, Order, Phase
from nullspace_actors.state.rows import Happening
from nullspace_actors.state.session import SessionState


@recorded
@frozen
class ScheduleSet(Effect):
    """Replaces shuffled cycles of heartbeats with another order, or with phases."""

    kind = "schedule"
    order: Order = "shuffled"
    phases: tuple[Phase, ...] = ()

    def apply(self, state: SessionState, actor: str) -> None:
        state.order = self.order
        schedule.set_phases(state, self.phases)


@recorded
@frozen
class CycleOpened(Event):
    """Opens a cycle, with its members in the order of their turns. It holds all that they are bound by."""

    kind = "cycle_opened"
    cycle: int
    members: tuple[str, ...]
    rules: CycleRules
    round: int | None = None
    phase: str | None = None

    def apply(self, state: SessionState) -> None:
        if self.phase is not None and (self.round, self.phase) != (state.round, state.phase):
            state.report(Happening(self.t_ms, "phase_began", self.phase, detail=f"round {self.round}"))
        if self.phase is not None and state.environment:
            state.environment = {**state.environment, "round": self.round, "phase": self.phase}
        schedule.open_cycle(state, self.cycle, schedule.NextCycle(self.members, self.rules, self.round, self.phase))


@recorded
@frozen
class Left(Effect):
    kind = "left"

    def apply(self, state: SessionState, actor: str) -> None:
        schedule.deactivate(state, state.entities[actor], "LEFT", "left")
        state.left += 1

    def recollection(self) -> str:
        return "I left."


@recorded
@frozen
class ClosingPhraseSaid(Effect):
    """The turn's speech held the scenario's `until.said`."""

    kind = "closing_phrase"
    phrase: str

    def apply(self, state: SessionState, actor: str) -> None:
        state.phrase_said = self.phrase
