"""The events with which a fork leaves its parent's history."""

from attrs import frozen

from nullspace_actors.history.base import Event, recorded
from nullspace_actors.history.cycles import ScheduleSet
from nullspace_actors.state.cycles import Order, Phase
from nullspace_actors.state.rows import Happening
from nullspace_actors.state.session import SessionState


@recorded
@frozen
class Forked(Event):
    """Starts a fork. It is out of the digest, so a fork that changes nothing ends with its parent's."""

    kind = "forked"
    historic = False
    name: str
    parent: str

    def apply(self, state: SessionState) -> None:
        state.alias, state.halt = self.name, None
        state.report(Happening(self.t_ms, "forked", detail=f"from {self.parent} after cycle {state.cycle}"))


@recorded
@frozen
class Reseeded(Event):
    kind = "reseeded"
    seed: int

    def apply(self, state: SessionState) -> None:
        state.seed = self.seed
        state.report(Happening(self.t_ms, "reseeded", detail=str(self.seed)))


@recorded
@frozen
class DirectiveReplaced(Event):
    kind = "redirected"
    entity: str
    directive: str

    def apply(self, state: SessionState) -> None:
        state.entities[self.entity].directive = self.directive
        state.report(Happening(self.t_ms, "redirected", self.entity, detail=self.directive))


@recorded
@frozen
class MindReplaced(Event):
    """An entity has another mind from here on. It keeps its memories."""

    kind = "recast"
    entity: str
    mind: str
    keeps_mind_state: bool = False

    def apply(self, state: SessionState) -> None:
        if not self.keeps_mind_state:
            state.entities[self.entity].mind_state = None
        state.report(Happening(self.t_ms, "recast", self.entity, detail=self.mind))


@recorded
@frozen
class ScheduleReplaced(Event):
    """The order or the phases are others from the next cycle on. The phases keep their names."""

    kind = "rescheduled"
    order: Order = "shuffled"
    phases: tuple[Phase, ...] = ()

    def apply(self, state: SessionState) -> None:
        ScheduleSet(self.order, self.phases).apply(state, "")
        state.report(Happening(self.t_ms, "rescheduled"))
