"""What it takes to write an environment or an action of your own. docs/extending.md shows both."""

from nullspace_actors.actions.base import Acting, Action, OptionalAction, action
from nullspace_actors.environments.protocol import Environment, Game, RoundGame, environment
from nullspace_actors.environments.referee import EnvironmentView
from nullspace_actors.history.effects import Paid, Said, Wrote
from nullspace_actors.history.environment import Move
from nullspace_actors.history.outcomes import Outcome, Refusal
from nullspace_actors.validation import setting

__all__ = [
    "Acting",
    "Action",
    "Environment",
    "EnvironmentView",
    "Game",
    "Move",
    "OptionalAction",
    "Outcome",
    "Paid",
    "Refusal",
    "RoundGame",
    "Said",
    "Wrote",
    "action",
    "environment",
    "setting",
]
