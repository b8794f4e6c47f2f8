"""A story with a game master, after Concordia (arXiv 2312.03664): players try anything, and a narrator decides."""

from collections.abc import Mapping, Sequence
from random import Random

import attrs

from nullspace_actors.environments.game import Game, phase
from nullspace_actors.environments.moves import TypedMove
from nullspace_actors.environments.protocol import Environment, environment
from nullspace_actors.errors import BadInput
from nullspace_actors.validation import setting

_TEXT_CHARS = 2_000
_EVENTS_SHOWN = 12
_INSTRUCTIONS = (
    "You narrate a story. Each player's text is only what that player attempts: you decide what comes of it. Say what "
    "happens, tell each player only what that player could see or hear, and keep the variables up to date. Keep a "
    "secret from a player until that player finds it out. Be brief."
)


@attrs.frozen(kw_only=True)
class AttemptMove(TypedMove):
    """Try to do or say something. The narrator decides what comes of it."""

    kind = "attempt"
    text: str = setting("What you try, in a sentence or two.", least=1, most=_TEXT_CHARS)


@attrs.frozen(kw_only=True)
class Perception:
    player: str
    text: str = setting("What this player sees or hears.", most=_TEXT_CHARS)


@attrs.frozen(kw_only=True)
class NewValue:
    variable: str
    value: float | str


@attrs.frozen(kw_only=True)
class Narration:
    happens: str = setting("All that happens. No player is shown it.", most=_TEXT_CHARS)
    tell: tuple[Perception, ...] = ()
    changes: tuple[NewValue, ...] = ()
    is_over: bool = setting("Whether the story has reached its end.", False)


@environment("story")
@attrs.frozen(kw_only=True)
class Story(Environment):
    move_types = (AttemptMove,)
    narration = Narration

    premise: str = setting("What every player and the narrator know.", "A story begins.")
    secrets: str = setting("What only the narrator knows.", "")
    variables: dict[str, float | str] = setting("What the narrator keeps track of, with first values.", factory=dict)
    script: tuple[Narration, ...] = setting("Without a narrator model, what it answers in each round.", ())

    def rules(self) -> str:
        how = "You are a character in a story. In each round you say what you attempt, and are told what follows."
        return f"{how}\n{self.premise}"

    def start(self, game: Game, rng: Random) -> None:
        if unknown := {each.player for step in self.script for each in step.tell} - set(game.players):
            raise BadInput(f"the `script` tells {min(unknown)!r}, who is not a player")
        if unknown := {each.variable for step in self.script for each in step.changes} - self.variables.keys():
            raise BadInput(f"the `script` changes {min(unknown)!r}, which is not among the `variables`")
        game.state.update(variables=dict(self.variables), attempts={})
        game.measures.update(narrated=0, unnarrated=0)
        game.set_phases(phase("attempt", order="together", actions=["env_act"], every=60))

    def view(self, game: Game, player: str) -> str:
        return f"It is round {game.round or 1} of the story."

    def moves(self, game: Game, player: str) -> Sequence[type[AttemptMove]]:
        return [AttemptMove]

    def play(self, game: Game, moves: Mapping[str, AttemptMove], rng: Random) -> None:
        game.state["attempts"].update({player: move.text for player, move in moves.items()})

    def after_phase(self, game: Game, rng: Random) -> None:
        if not game.state["attempts"]:
            return
        events, count = game.records("events"), int(game.measures["narrated"])
        latest = [events[str(number)]["happens"] for number in range(max(0, count - _EVENTS_SHOWN), count)]
        material: dict[str, object] = {
            "players": game.players,
            "variables": game.state["variables"],
            "the story so far": latest,
        }
        material["what each player attempts"] = game.state["attempts"]
        instructions = f"{_INSTRUCTIONS}\n\nThe premise: {self.premise}\n\nThe secrets: {self.secrets or 'none'}"
        game.ask_narrator(instructions, material, player=game.players, variable=self.variables)

    def scripted_narration(self, game: Game, rng: Random) -> Narration:
        if (count := int(game.measures["narrated"])) < len(self.script):
            return self.script[count]
        tell = tuple(Perception(player=player, text="Nothing comes of it.") for player in game.state["attempts"])
        return Narration(happens="Nothing happens.", tell=tell)

    def on_narration(self, game: Game, narration: Narration | None, rng: Random) -> None:
        attempts, game.state["attempts"] = game.state["attempts"], {}
        if narration is None:
            game.measures["unnarrated"] += 1
            game.tell(list(attempts), "Your attempt was not narrated, and had no effect.")
            return
        event = {"round": game.round, "attempts": attempts, "happens": narration.happens}
        game.records("events")[str(int(game.measures["narrated"]))] = event
        game.measures["narrated"] += 1
        game.narrate(narration.happens)
        for perception in narration.tell:
            if perception.text:
                game.tell(perception.player, perception.text)
        game.state["variables"].update({change.variable: change.value for change in narration.changes})
        for name, value in game.state["variables"].items():
            if isinstance(value, str):
                game.measures.pop(f"final_{name}", None)
            else:
                game.measures[f"final_{name}"] = value
        if narration.is_over:
            game.end("told")
