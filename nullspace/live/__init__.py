"""Sessions on the wall clock, and what `LiveWorker` and `Session` say of them. docs/embedding.md shows their use."""

from nullspace.live.operations import PaidExecution
from nullspace.live.reading.detail import (
    EntityDetail,
    EnvironmentDetail,
    OpenPublication,
    QuestionName,
    ResidentDetail,
    SessionDetail,
    TurnUnderWay,
)
from nullspace.live.reading.obstacles import Obstacle
from nullspace.live.reading.pages import RowPage
from nullspace.live.reading.sessions import ListedMember, ListedSession, SessionList
from nullspace_actors.state.session import Caps

__all__ = [
    "Caps",
    "EntityDetail",
    "EnvironmentDetail",
    "ListedMember",
    "ListedSession",
    "Obstacle",
    "OpenPublication",
    "PaidExecution",
    "QuestionName",
    "ResidentDetail",
    "RowPage",
    "SessionDetail",
    "SessionList",
    "TurnUnderWay",
]
