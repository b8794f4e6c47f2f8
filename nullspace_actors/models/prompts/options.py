"""What a scenario decides about a model's prompts, beside what the model observes."""

from datetime import datetime

from attrs import frozen

from nullspace_actors.models.prompts.credits import shows_balance
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.state.session import EntityState


@frozen
class PromptOptions:
    context_bytes: int
    reasoning: bool
    starts: datetime | None
    with_balance: bool

    @classmethod
    def of(cls, scenario: Scenario, spec: ModelSpec, entity: EntityState | None = None) -> "PromptOptions":
        """Those of an entity or, with none, of a resident."""
        with_balance = shows_balance(scenario, entity) if entity else scenario.states_compute
        return cls(spec.context_bytes, spec.reasoning, scenario.session.start_time, with_balance)
