"""Werewolf: a hidden few kill by night, and everyone votes someone out by day."""

from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

import attrs

from nullspace_actors.environments.game import Game, phase
from nullspace_actors.environments.moves import LegalMove, TypedMove
from nullspace_actors.environments.protocol import Environment, environment
from nullspace_actors.errors import BadInput
from nullspace_actors.validation import setting

WOLF, SEER, VILLAGER = "werewolf", "seer", "villager"


@attrs.frozen(kw_only=True)
class Kill(TypedMove):
    """Choose tonight's victim."""

    kind = "kill"
    target: str = setting("A player's name.")


@attrs.frozen(kw_only=True)
class Inspect(TypedMove):
    """Learn whether a player is a werewolf."""

    kind = "inspect"
    target: str = setting("A player's name.")


@attrs.frozen(kw_only=True)
class Vote(TypedMove):
    """Vote to put a player out of the game."""

    kind = "vote"
    target: str = setting("A player's name.")


@environment("werewolf")
@attrs.frozen(kw_only=True)
class Werewolf(Environment):
    move_types = (Kill, Inspect, Vote)

    werewolves: int = setting("How many players are werewolves.", 2, least=1)
    seer: bool = setting("Whether one of the others learns each night if a player is a werewolf.", True)
    talk: int = setting("The turns that each player gets to speak before a vote.", 1, least=0)

    def rules(self) -> str:
        seer = " One player is the seer, who learns each night whether one other is a werewolf." if self.seer else ""
        return (
            f"This is a game of Werewolf. Roles are secret, and the number of werewolves is {self.werewolves}. They "
            f"know each other, and kill one player each night.{seer} Each day all vote, and the player with most "
            "votes is out; a tie is settled by lot. The role of a player who is out is made public. The village wins "
            "when no werewolf is left. The werewolves win when they are as many as the rest."
        )

    def start(self, game: Game, rng: Random) -> None:
        if len(game.players) < 2 * self.werewolves + 1:
            raise BadInput(f"with `werewolves: {self.werewolves}` there must be {2 * self.werewolves + 1} players")
        drawn = rng.sample(game.players, self.werewolves + self.seer)
        special = {name: WOLF if place < self.werewolves else SEER for place, name in enumerate(drawn)}
        roles = {name: special.get(name, VILLAGER) for name in game.players}
        game.state.update(roles=roles, alive=list(game.players), out=[], votes={}, inspected={})
        self._set_phases(game)

    def view(self, game: Game, player: str) -> str:
        state, role = game.state, game.state["roles"][player]
        lines = [f"You are a {role}.", f"Still in the game: {', '.join(state['alive'])}."]
        lines += [f"{each['name']}, a {state['roles'][each['name']]}, was {each['how']}." for each in state["out"]]
        if role == WOLF:
            lines.append(f"The werewolves are {', '.join(_alive(game, WOLF))}.")
        if role == SEER:
            lines += state["inspected"].values()
        return " ".join(lines)

    def moves(self, game: Game, player: str) -> Sequence[LegalMove]:
        role, others = game.state["roles"][player], [name for name in game.state["alive"] if name != player]
        if game.phase == "vote":
            return [Vote.where(target=others)]
        if game.phase == "night" and role == WOLF:
            return [Kill.where(target=[name for name in others if game.state["roles"][name] != WOLF])]
        return [Inspect.where(target=others)] if game.phase == "night" and role == SEER else []

    def play(self, game: Game, moves: Mapping[str, Any], rng: Random) -> None:
        for player, move in moves.items():
            if isinstance(move, Inspect):
                finding = (
                    f"You saw that {move.target} is {'a' if move.target in _alive(game, WOLF) else 'no'} werewolf."
                )
                game.state["inspected"][move.target] = finding
                game.tell(player, finding)
            else:
                game.state["votes"][player] = move.target

    def hearers(self, game: Game, speaker: str) -> Sequence[str]:
        if game.phase == "plot":
            return _alive(game, WOLF)
        return game.state["alive"] if game.phase == "talk" else []

    def after_phase(self, game: Game, rng: Random) -> None:
        if game.phase not in ("night", "vote"):
            return
        state = game.state
        votes = {name: state["votes"][name] for name in state["alive"] if name in state["votes"]}
        state["votes"] = {}
        if not votes:
            game.tell(state["alive"], "Nobody was killed." if game.phase == "night" else "Nobody voted.")
            return
        counts = Counter(votes.values())
        loser = rng.choice([name for name, count in counts.items() if count == max(counts.values())])
        how = "killed in the night" if game.phase == "night" else "voted out"
        news = f"{loser}, a {state['roles'][loser]}, was {how}."
        if game.phase == "vote":
            news += f" The votes: {', '.join(f'{name} for {target}' for name, target in votes.items())}."
        state["alive"].remove(loser)
        state["out"].append({"name": loser, "how": how, "round": game.round})
        game.remove(loser)
        game.tell(state["alive"], news)
        self._set_phases(game)
        self._end_if_won(game)

    def _set_phases(self, game: Game) -> None:
        """Only those with something to do are in a phase, so no model is called for the others."""
        wolves, talk, move = _alive(game, WOLF), ["speak", "wait"], ["env_act"]
        phases = [
            phase("plot", who=wolves, actions=talk, prompt="It is night, and only werewolves hear you. Pick a victim."),
            phase("night", who=wolves + _alive(game, SEER), order="together", actions=move, prompt="It is night."),
            phase("talk", cycles=max(1, self.talk), actions=talk, prompt="It is day. Discuss who is a werewolf."),
            phase("vote", order="together", actions=move, prompt="It is time to vote."),
        ]
        left_out = {"plot": not self.talk or len(wolves) < 2, "talk": not self.talk}
        game.set_phases(*(each for each in phases if not left_out.get(each.name)))

    def _end_if_won(self, game: Game) -> None:
        wolves = len(_alive(game, WOLF))
        if 0 < wolves < len(game.state["alive"]) - wolves:
            return
        for name, role in game.state["roles"].items():
            game.scores[name] = int((role == WOLF) == bool(wolves))
        game.measures.update(village_won=int(not wolves), rounds=game.round or 0, survivors=len(game.state["alive"]))
        game.end("werewolves_won" if wolves else "village_won")


def _alive(game: Game, role: str) -> list[str]:
    return [name for name in game.state["alive"] if game.state["roles"][name] == role]
