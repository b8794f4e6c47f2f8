"""Descendants. A child is a new actor, and its compute comes out of its parent's."""

from attrs import frozen

from nullspace_actors import limits, names
from nullspace_actors.actions.base import Acting, Changes, OptionalAction, ScenarioRules, action
from nullspace_actors.history.economy import Spawned
from nullspace_actors.history.outcomes import Outcome, Refusal
from nullspace_actors.rules.ledger import OPERATOR
from nullspace_actors.state.session import EntityState, SessionState
from nullspace_actors.units import Credits, quote
from nullspace_actors.validation import setting


@action
@frozen(kw_only=True)
class Spawn(OptionalAction):
    """Create a new entity, your child, which lives on credits that you give it."""

    kind = "spawn"
    changes = Changes.ENTITIES
    name: str = setting("A name that nobody has.", most=limits.NAME_CHARS)
    directive: str = setting("Its private objective.", "", most=limits.TEXT_CHARS)
    compute: Credits = setting("The credits that it gets from you.", least=0, most=limits.CREDITS)
    inherit_memory: bool = setting("Whether it starts with a copy of your memory.", False)

    @classmethod
    def can_succeed(cls, scenario: ScenarioRules, state: SessionState, entity: EntityState) -> bool:
        return _cap_reached(scenario, state, entity) is None

    def perform(self, acting: Acting) -> Outcome:
        cap_reached = _cap_reached(acting.scenario, acting.state, acting.entity)
        if refusal_reason := self._why_name_is_unusable(acting) or cap_reached:
            return Refusal(refusal_reason)
        return acting.shortfall(self.compute) or (
            Spawned(self.name, self.directive, self.compute, self.inherit_memory),
        )

    def _why_name_is_unusable(self, acting: Acting) -> str | None:
        """Why the name cannot be used. The operator's is taken, since its bearer could pass for the operator."""
        speakers = {OPERATOR, *acting.scenario.speakers}
        taken = acting.state.find(self.name) or names.fold(self.name) in speakers
        return f"the name {quote(self.name)} is taken" if taken else names.why_invalid(self.name)


def _cap_reached(scenario: ScenarioRules, state: SessionState, entity: EntityState) -> str | None:
    session = scenario.session
    if len(state.ancestry(entity.name)) > session.max_depth:
        return f"the limit on the depth of descendants is {session.max_depth}"
    if len(state.entities) - len(scenario.entities) >= session.max_descendants:
        return f"the session has reached its limit of {session.max_descendants} descendants"
    return None
