"""The tables of a session that has an environment."""

from collections.abc import Iterable
from typing import Any

from attrs import frozen

from nullspace_actors.history.base import Event
from nullspace_actors.history.environment import Move, Moved
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.state.rows import Timed
from nullspace_actors.state.session import SessionState
from nullspace_actors.tables.base import Table, table
from nullspace_actors.units import Millis


@frozen
class PlayedMove(Timed):
    t_ms: Millis
    entity: str
    move: Move
    sealed: bool


@frozen
class Score:
    entity: str
    score: float
    missed: int  # sealed rounds that were played without its move


@frozen
class Measure:
    name: str
    value: float


@frozen
class Standing:
    name: str
    ended: str | None
    plays: int
    state: dict[str, Any]


@table("moves")
class Moves(Table):
    row = PlayedMove

    def feed(self, event: Event, rows: list[Any], state: SessionState) -> Iterable[PlayedMove]:
        if not isinstance(event, TurnEnded):
            return ()
        moves = (each for each in event.effects if isinstance(each, Moved))
        return [PlayedMove(event.t_ms, event.entity, each.move, each.sealed) for each in moves]


@table("scores")
class Scores(Table):
    row = Score

    def finish(self, state: SessionState) -> Iterable[Score]:
        game = state.environment
        return [Score(name, game["scores"][name], game["missed"].get(name, 0)) for name in game.get("players", ())]


@table("outcomes")
class Outcomes(Table):
    row = Measure

    def finish(self, state: SessionState) -> Iterable[Measure]:
        return [Measure(name, value) for name, value in state.environment.get("measures", {}).items()]


@table("environment")
class Standings(Table):
    row = Standing

    def finish(self, state: SessionState) -> Iterable[Standing]:
        game = state.environment
        return [Standing(game["kind"], game["ended"], game["plays"], game["state"])] if game else []
