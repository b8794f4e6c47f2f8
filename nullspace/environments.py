"""What it takes to write an environment or an action of your own. docs/extending.md shows both."""

from nullspace_actors.actions.base import Acting, Action, Changes, OptionalAction, ScenarioRules, action
from nullspace_actors.environments.game import Game, phase
from nullspace_actors.environments.moves import LegalMove, TypedMove
from nullspace_actors.environments.protocol import Environment, RoundGame, environment
from nullspace_actors.environments.records import Records
from nullspace_actors.environments.referee import EnvironmentView
from nullspace_actors.games.feed import Feed
from nullspace_actors.history.effects import Paid, Said, Wrote
from nullspace_actors.history.environment import Move
from nullspace_actors.history.outcomes import Outcome, Refusal
from nullspace_actors.state.cycles import Phase
from nullspace_actors.state.session import EntityState, SessionState
from nullspace_actors.validation import setting

__all__ = [
    "Acting",
    "Action",
    "Changes",
    "EntityState",
    "Environment",
    "EnvironmentView",
    "Feed",
    "Game",
    "LegalMove",
    "Move",
    "OptionalAction",
    "Outcome",
    "Paid",
    "Phase",
    "Records",
    "Refusal",
    "RoundGame",
    "Said",
    "ScenarioRules",
    "SessionState",
    "TypedMove",
    "Wrote",
    "action",
    "environment",
    "phase",
    "setting",
]
