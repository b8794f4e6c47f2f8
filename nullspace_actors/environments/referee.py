"""Runs an environment's code on a document, keeps sealed moves out of its reach, and turns its changes into patches.

The document is one JSON object, so that a stored run can be read without the environment's code:

    kind, players, state, scores, measures, ended     the game
    asked, sealed                                     the sealed round that is open, if any
    plays, missed                                     how often `play` ran; the rounds that each player let pass
    round, phase                                      where the scenario's `phases` stand, if it has any
"""

import math
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

import attrs
import orjson

from nullspace_actors.environments.protocol import Environment, Game
from nullspace_actors.history.environment import EnvironmentChanged, Move
from nullspace_actors.history.patches import Document, difference
from nullspace_actors.units import quote

MAX_DOCUMENT_BYTES = 8_000_000
_MOVES_LISTED = 100


@attrs.frozen
class EnvironmentView:
    """What one player sees of the environment."""

    kind: str
    rules: str
    state: dict[str, Any]
    moves: Sequence[Move]
    score: float
    sealed: Move | None  # its own move, while the round waits for others


@attrs.frozen
class Referee:
    kind: str
    environment: Environment

    def set_up(self, players: Sequence[str], rng: Random) -> EnvironmentChanged:
        """Nobody is woken at the start: each entity's `first_turn` holds."""
        game = Game(list(players), {}, dict.fromkeys(players, 0), {})
        self.environment.start(game, rng)
        game.woken.clear()
        return _change({}, game, {"kind": self.kind, "players": list(players), "plays": 0, "missed": {}})

    def view(self, document: Document, player: str) -> EnvironmentView:
        game, environment = read_game(document), self.environment
        return EnvironmentView(
            self.kind,
            environment.rules(),
            _copy(environment.view(game, player)),
            self._legal_moves(document, game, player),
            document["scores"][player],
            document["sealed"].get(player),
        )

    def refusal_reason(self, document: Document, player: str, move: Move) -> str | None:
        if player in document["sealed"]:
            return "your move for this round is already in"
        if not (legal := self._legal_moves(document, read_game(document), player)):
            return "you have no move to make now"
        return None if move in legal else f"{quote(move)} is not a legal move; choose {describe(legal)}"

    def play(
        self, document: Document, moves: Mapping[str, Move], rng: Random, *, format_1: bool = False
    ) -> EnvironmentChanged:
        """A sealed round's moves go in the order of asking, which does not tell who was quickest."""
        game = read_game(_copy(document))
        ordered = {name: moves[name] for name in document["asked"] or moves if name in moves}
        missed = {name: document["missed"].get(name, 0) + 1 for name in document["asked"] if name not in moves}
        missed = document["missed"] | missed
        game.missed, game.format_1 = sum(missed.values()), format_1
        self.environment.play(game, ordered, rng)
        if document["asked"] and game.news is None:
            game.narrate(", ".join(f"{name} {move}" for name, move in ordered.items()))
        # The last mover's move is sealed just before this change, which must clear it if that player can move next.
        # Otherwise the next play clears it, and an edit here would alter released digests.
        moves_next = game.ended is None and (not game.asked or any(name in game.asked for name in moves))
        if document["asked"] and moves_next and not format_1:
            document = document | {"sealed": dict(moves)}
        return _change(document, game, {"plays": document["plays"] + 1, "missed": missed})

    def has_legal_move(self, document: Document, player: str) -> bool:
        return bool(self._legal_moves(document, read_game(document), player))

    def _legal_moves(self, document: Document, game: Game, player: str) -> Sequence[Move]:
        left_out = document["asked"] and player not in document["asked"]
        if left_out or document["ended"] is not None or player in document["sealed"]:
            return ()
        moves = self.environment.moves(game, player)
        if isinstance(moves, range):
            return moves
        return tuple(move if isinstance(move, int | str) else _plain(move) for move in moves)


def read_game(document: Document) -> Game:
    game = Game(document["players"], document["state"], document["scores"], document["measures"], document["ended"])
    game.round, game.phase = document.get("round"), document.get("phase")
    return game


def private_copy(document: Document) -> Document:
    """The parts of a document that an environment's code is handed, copied."""
    return _copy({key: document[key] for key in ("players", "state", "scores", "measures")})


def describe(moves: Sequence[Move]) -> str:
    if isinstance(moves, range) and moves.step == 1 and len(moves) > 1:
        return f"a whole number from {moves[0]} to {moves[-1]}"
    more = f" and {len(moves) - _MOVES_LISTED} more" if len(moves) > _MOVES_LISTED else ""
    return f"one of {orjson.dumps(list(moves[:_MOVES_LISTED])).decode()}{more}"


def _change(document: Document, game: Game, bookkeeping: Document) -> EnvironmentChanged:
    after = document | bookkeeping
    _check(game, after["players"])
    over = game.ended is not None
    after.update(state=game.state, scores=game.scores, measures=game.measures, ended=game.ended)
    after.update(asked=[] if over else game.asked, sealed={})
    # Sorted, since an environment may well have drawn the names from a set.
    woken = () if over else tuple(sorted(set(game.woken)))
    news = None if game.news is None else str(game.news)
    return EnvironmentChanged(difference(document, _copy(after)), woken, news)


def _check(game: Game, players: Sequence[str]) -> None:
    if strangers := {*game.asked, *game.woken, *game.scores}.difference(players):
        raise ValueError(f"the environment named {min(strangers)!r}, who is not a player")
    if len(game.scores) != len(players):
        raise ValueError("the environment must keep a score for every player")
    if not all(map(math.isfinite, (*game.scores.values(), *game.measures.values()))):
        raise ValueError("the environment's scores and measures must be finite numbers")


def _copy(data: Mapping[str, Any]) -> Document:
    """Through JSON, so that a live run holds exactly what a resumed one reads back."""
    encoded = orjson.dumps(data, default=_plain)
    if len(encoded) > MAX_DOCUMENT_BYTES:
        raise ValueError(f"the environment's state is past the limit of {MAX_DOCUMENT_BYTES:,} bytes")
    copy: Document = orjson.loads(encoded)
    return copy


def _plain(value: Any) -> Any:
    """A NumPy number or array as Python's own."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"{quote(value)} is not JSON data")
    return value.tolist()
