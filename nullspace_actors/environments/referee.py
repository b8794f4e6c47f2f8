"""Runs an environment's code on a document, keeps sealed moves out of its reach, and turns its changes into patches.

The document is one JSON object, so that a stored run can be read without the environment's code:

    kind, players, state, scores, measures, ended     the game
    asked, sealed                                     the sealed round that is open, if any
    plays, missed                                     how often `play` ran; the rounds that each player let pass
    round, phase                                      where the session's phases stand, if it has any
    sets_phases                                       only if the phases are the environment's own
    narrator_request, narrations                      what the narrator has been asked; how many replies it has given
    narrations_rejected                               how many of its latest replies in a row, once one has been
    records, timers, cycle_followed_up                only if used: collections; due times; for `after_phase`
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import filterfalse, islice
from random import Random
from typing import Any

import attrs

from nullspace_actors.environments.game import Game
from nullspace_actors.environments.json_data import copied, copied_whole, plain
from nullspace_actors.environments.moves import LegalMove, TypedMove, describe, read_move
from nullspace_actors.environments.protocol import Environment
from nullspace_actors.history.environment import EnvironmentChanged, Move, move_in_words
from nullspace_actors.history.patches import Document, Patch, difference
from nullspace_actors.units import quote

NARRATOR_TRIES = 3


@attrs.frozen
class EnvironmentView:
    """What one player sees of the environment."""

    kind: str
    rules: str
    state: Any  # JSON data, or prose
    moves: Sequence[Any]  # each a `Move` or, where moves are typed, a `LegalMove`
    score: float
    sealed: Move | Document | None  # its own move, while the round waits for others


@attrs.frozen
class Referee:
    """The methods that only read are handed the `Game` of their document, whose copies the caller may keep."""

    kind: str
    environment: Environment

    @cached_property
    def move_types(self) -> dict[str, type[TypedMove]]:
        return {each.kind: each for each in self.environment.move_types}

    @cached_property
    def _unlimited_moves(self) -> dict[type[TypedMove], LegalMove]:
        return {each: LegalMove(each) for each in self.environment.move_types}

    def set_up(self, players: Sequence[str], rng: Random) -> EnvironmentChanged:
        """Nobody is woken at the start: each entity's `first_turn` holds."""
        document: Document = {"kind": self.kind, "players": list(players), "plays": 0, "missed": {}}
        document |= {"state": {}, "scores": dict.fromkeys(players, 0), "measures": {}}
        game = Game(document, 0)
        self.environment.start(game, rng)
        game.woken.clear()
        if game.new_phases:
            document["sets_phases"] = True
        if type(self.environment).after_phase is not Environment.after_phase:
            document["cycle_followed_up"] = 0
        return _change({}, document, game)

    def view(self, document: Document, game: Game, player: str, moves: Sequence[Any]) -> EnvironmentView:
        seen = copied(self.environment.view(game, player), "view")
        score, sealed = document["scores"][player], document["sealed"].get(player)
        return EnvironmentView(self.kind, self.environment.rules(), seen, moves, score, copied(sealed))

    def legal_moves(self, document: Document, game: Game, player: str) -> Sequence[Any]:
        left_out = document["asked"] and player not in document["asked"]
        if left_out or document["ended"] is not None or player in document["sealed"]:
            return ()
        moves = self.environment.moves(game, player)
        if self.move_types:
            return self._legal_typed_moves(moves)
        if isinstance(moves, range):
            return moves
        return tuple(move if isinstance(move, int | str) else plain(move) for move in moves)

    def refusal_reason(self, document: Document, game: Game, player: str, move: Move | TypedMove) -> str | None:
        if player in document["sealed"]:
            return "your move for this round is already in"
        if not (legal := self.legal_moves(document, game, player)):
            return "you have no move to make now"
        if self.move_types:
            if (same_kind := next((each for each in legal if each.move_type is type(move)), None)) is None:
                return f"that is not a move that you can make now; choose {describe([each.kind for each in legal])}"
            if reason := same_kind.why_not(move):
                return str(reason)
        elif move not in legal:
            return f"{quote(move)} is not a legal move; choose {describe(legal)}"
        reason = self.environment.refusal(game, player, move)
        return str(reason) if reason else None

    def play(
        self, document: Document, moves: Document, rng: Random, t_ms: int, *, format_1: bool = False
    ) -> EnvironmentChanged:
        """A sealed round's moves go in the order of asking, which does not tell who was quickest."""
        game = Game(document, t_ms)
        ordered = {name: moves[name] for name in document["asked"] or moves if name in moves}
        missed = {name: document["missed"].get(name, 0) + 1 for name in document["asked"] if name not in moves}
        missed = document["missed"] | missed
        game.missed, game.format_1 = sum(missed.values()), format_1
        read = {
            name: read_move(self.move_types, move) if type(move) is dict else move for name, move in ordered.items()
        }
        self.environment.play(game, read, rng)
        if document["asked"] and game.news is None:
            game.narrate(", ".join(f"{name} {move_in_words(move)}" for name, move in ordered.items()))
        # The last mover's move is sealed just before this change, which must clear it if that player can move next.
        # Otherwise the next play clears it, and an edit here would alter released digests.
        moves_next = game.ended is None and (not game.asked or any(name in game.asked for name in moves))
        if document["asked"] and moves_next and not format_1:
            document = document | {"sealed": dict(moves)}
        return _change(document, document | {"plays": document["plays"] + 1, "missed": missed}, game)

    def fire_timer(self, document: Document, name: str, rng: Random, t_ms: int) -> EnvironmentChanged:
        game = Game(document, t_ms)
        game.cancel_timer(name)
        self.environment.on_timer(game, name, rng)
        return _change(document, document, game, keeps_round=True)

    def end_phase(self, document: Document, position: Document, rng: Random, t_ms: int) -> EnvironmentChanged:
        """`position` has the round, the phase, and the cycle that is being followed up."""
        game = Game(document | position, t_ms)
        self.environment.after_phase(game, rng)
        return _change(document, document | position, game, keeps_round=True)

    def narrated(
        self, document: Document, narration: Any, rejection: str | None, rng: Random, t_ms: int
    ) -> EnvironmentChanged:
        """A rejected reply leaves the request open, until it has had its tries."""
        request = document["narrator_request"]
        after = document | {"narrator_request": None, "narrations": request["number"]}
        rejected = 0 if rejection is None else document.get("narrations_rejected", 0) + 1
        if rejected or "narrations_rejected" in document:
            after["narrations_rejected"] = rejected
        game = Game(after, t_ms)
        if rejection is not None:
            game.narrate(f"the narrator's reply was rejected: {rejection}")
        if rejection is not None and len(request["rejections"]) + 1 < NARRATOR_TRIES:
            game.request = request | {"rejections": [*request["rejections"], rejection]}
        else:
            self.environment.on_narration(game, narration if rejection is None else None, rng)
        return _change(document, after, game, keeps_round=True)

    def _legal_typed_moves(self, moves: Iterable[Any]) -> tuple[LegalMove, ...]:
        """Leaves out any that has a field with nothing to choose from."""
        legal, unlimited = [], self._unlimited_moves
        for move in moves:
            move_type = move.move_type if isinstance(move, LegalMove) else move
            if not (isinstance(move_type, type) and move_type in unlimited):
                raise TypeError(f"`moves` gave {quote(move_type)}, which is not among the environment's `move_types`")
            if move is move_type:
                legal.append(unlimited[move_type])
            elif all(move.choices.values()):
                legal.append(move)
        return tuple(legal)


def _change(before: Document, document: Document, game: Game, *, keeps_round: bool = False) -> EnvironmentChanged:
    """What the game has made of `document`, as a change from `before`.

    With `keeps_round`, an open sealed round goes on unless the game has asked for another.
    """
    used: Document = {key: copied(vars(game)[key], key) for key in ("scores", "measures") if key in vars(game)}
    if "state" in vars(game):  # release 0.1.0 stored NaN as None, and its sessions go on as they began
        used["state"] = copied(game.state, "state") if game.format_1 else copied_whole(game.state, "state")
    _check(game, document["scores"])
    if game.new_phases and "sets_phases" not in document:
        raise ValueError("only an environment that sets phases in `start` can set them later")
    over = game.ended is not None
    after = document | used | {"ended": copied(game.ended)}
    for name in (*document.get("records", ()), *game.collections):
        if name in after["state"]:  # exports show both under that name
            raise ValueError(f"{name!r} is both a key of `state` and a collection of records; rename one")
    keeps_round = keeps_round and not game.asked and not over
    if not keeps_round:
        after |= {"asked": [] if over else game.asked, "sealed": {}}
    if game.request:
        after["narrator_request"] = {"rejections": [], **game.request, "number": document.get("narrations", 0) + 1}
    if game.new_timers:
        timers = _timers_to_compare(before.get("timers", {}), game.new_timers)
        before = before | {"timers": timers} if "timers" in before else before
        after["timers"] = {name: due_ms for name, due_ms in (timers | game.new_timers).items() if due_ms is not None}
    # Sorted, since an environment may well have drawn the names from a set.
    woken = () if over else tuple(sorted(set(game.woken)))
    news = None if game.news is None else str(game.news)
    patch = difference(before, after) + _record_edits(document, game)
    removed = tuple(sorted(set(game.removed)))
    is_same_round = keeps_round and bool(document["asked"])
    return EnvironmentChanged(patch, woken, news, tuple(game.told), removed, game.new_phases, is_same_round)


def _timers_to_compare(timers: dict[str, int], changed: Collection[str]) -> dict[str, int]:
    """Those that change, so that a patch does not cost a walk through thousands of others.

    One of the others stands for them all. Without it, the patch would replace the whole mapping.
    """
    other = islice(filterfalse(changed.__contains__, timers), 1)
    known = [name for name in changed if name in timers]
    in_order = filter(changed.__contains__, timers) if len(known) > 1 else known
    return {name: timers[name] for name in (*other, *in_order)}


def _record_edits(document: Document, game: Game) -> Patch:
    patch: Patch = []
    for name, records in game.collections.items():
        if edits := records.edits(name):
            patch += edits if name in document.get("records", ()) else [[["records", name], {}], *edits]
    return [[["records"], {}], *patch] if patch and "records" not in document else patch


def _check(game: Game, players: Mapping[str, float]) -> None:
    scores, measures = vars(game).get("scores"), vars(game).get("measures", {})
    named = [*game.asked, *game.woken, *game.removed, *(scores or ())]
    named += (name for telling in game.told for name in telling.to)
    named += (name for phase in game.new_phases for name in phase.who or ())
    if strangers := [name for name in named if name not in players]:
        raise ValueError(f"the environment named {min(strangers)!r}, who is not a player")
    if scores is not None and len(scores) != len(players):
        raise ValueError("the environment must keep a score for every player")
    if not all(map(math.isfinite, (*(scores or {}).values(), *measures.values()))):
        raise ValueError("the environment's scores and measures must be finite numbers")
