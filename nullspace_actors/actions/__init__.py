"""What an entity can do in a turn. Each action is one class, which gives its parser, schema and policy."""

from nullspace_actors.actions.artifacts import ReadArtifact, WriteArtifact
from nullspace_actors.actions.base import (
    ACTIONS,
    Acting,
    Action,
    OptionalAction,
    OutsideRequest,
    action,
    allowed_actions,
)
from nullspace_actors.actions.env_act import EnvAct
from nullspace_actors.actions.idle import Rest, Wait
from nullspace_actors.actions.money import BuyCompute, Fund
from nullspace_actors.actions.spawn import Spawn
from nullspace_actors.actions.speak import Speak
from nullspace_actors.actions.web import Browse, Search

__all__ = [
    "ACTIONS",
    "Acting",
    "Action",
    "Browse",
    "BuyCompute",
    "EnvAct",
    "Fund",
    "OptionalAction",
    "OutsideRequest",
    "ReadArtifact",
    "Rest",
    "Search",
    "Spawn",
    "Speak",
    "Wait",
    "WriteArtifact",
    "action",
    "allowed_actions",
]
