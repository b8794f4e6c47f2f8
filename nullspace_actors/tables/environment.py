"""The tables of a session that has an environment."""

from collections.abc import Iterable
from typing import Any

from attrs import frozen

from nullspace_actors.environments.records import state_with_records
from nullspace_actors.history.base import Event
from nullspace_actors.history.environment import Move, Moved
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.state.rows import Timed
from nullspace_actors.state.session import SessionState
from nullspace_actors.tables.base import TABLES, Table
from nullspace_actors.units import Millis


@frozen
class PlayedMove(Timed):
    """A move that an entity made in the environment. A row of the table `moves`."""

    t_ms: Millis
    entity: str
    move: Move  # of a typed move, its kind
    sealed: bool
    fields: dict[str, Any] | None = None  # of a typed move


@frozen
class Score:
    """A player's score in the environment. A row of the table `scores`."""

    entity: str
    score: float
    missed: int  # sealed rounds that were played without its move


@frozen
class GameOutcome:
    """One of the environment's measures of the whole session. A row of the table `outcomes`."""

    name: str
    value: float


@frozen
class GameSummary:
    """The environment as it stands. The one row of the table `environment`."""

    name: str
    ended: str | None
    plays: int
    state: dict[str, Any]


def _moves(event: Event, state: SessionState) -> Iterable[PlayedMove]:
    if not isinstance(event, TurnEnded):
        return ()
    moves = (each for each in event.effects if isinstance(each, Moved))
    return [_played(event, each) for each in moves]


def _played(turn: TurnEnded, moved: Moved) -> PlayedMove:
    if not isinstance(moved.move, dict):
        return PlayedMove(turn.t_ms, turn.entity, moved.move, moved.sealed)
    fields = dict(moved.move)
    return PlayedMove(turn.t_ms, turn.entity, fields.pop("action"), moved.sealed, fields)


def _scores(state: SessionState) -> Iterable[Score]:
    game = state.environment
    return [Score(name, game["scores"][name], game["missed"].get(name, 0)) for name in game.get("players", ())]


def _outcomes(state: SessionState) -> Iterable[GameOutcome]:
    return [GameOutcome(name, value) for name, value in state.environment.get("measures", {}).items()]


def _environment(state: SessionState) -> Iterable[GameSummary]:
    game = state.environment
    return [GameSummary(game["kind"], game["ended"], game["plays"], state_with_records(game))] if game else []


TABLES.entries.update(
    moves=Table(PlayedMove, derive=_moves),
    scores=Table(Score, finish=_scores),
    outcomes=Table(GameOutcome, finish=_outcomes),
    environment=Table(GameSummary, finish=_environment),
)
