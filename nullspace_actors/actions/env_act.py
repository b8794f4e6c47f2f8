"""A move in the session's environment."""

from collections.abc import Mapping

from attrs import frozen

from nullspace_actors.actions.base import Acting, Action, Changes, ScenarioRules, action
from nullspace_actors.environments.moves import TypedMove
from nullspace_actors.history.outcomes import Outcome
from nullspace_actors.state.session import EntityState
from nullspace_actors.validation import setting


@action
@frozen(kw_only=True)
class EnvAct(Action):
    """Make a move in the environment."""

    kind = "env_act"
    changes = Changes.GAME
    move: int | str = setting("One of your legal moves.")

    @classmethod
    def allowed(cls, scenario: ScenarioRules, entity: EntityState) -> bool:
        return scenario.environment is not None and entity.parent is None

    def perform(self, acting: Acting) -> Outcome:
        assert acting.scenario.environment
        return acting.scenario.environment.in_session.move(acting.state, acting.entity.name, self.move, acting.now_ms)


@frozen(kw_only=True)
class TypedAct(EnvAct):
    """An `env_act` with a typed move. A mind writes it as an action of the move's own kind."""

    move: TypedMove  # type: ignore[assignment]


def move_types_of(scenario: ScenarioRules) -> Mapping[str, type[TypedMove]]:
    return scenario.environment.in_session.referee.move_types if scenario.environment else {}
