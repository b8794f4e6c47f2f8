"""A small town, after Generative Agents (arXiv 2304.03442): places, walks between them, and a party to hear of."""

import math
from collections.abc import Mapping, Sequence
from random import Random

import attrs

from nullspace_actors.environments.game import Game
from nullspace_actors.environments.moves import LegalMove, TypedMove
from nullspace_actors.environments.protocol import Environment, environment
from nullspace_actors.errors import BadInput
from nullspace_actors.games import crowds
from nullspace_actors.validation import setting

_PLACES = {"square": (0.0, 0.0), "cafe": (8.0, 3.0), "market": (-7.0, 5.0), "park": (-4.0, -8.0), "school": (9.0, -7.0)}


@attrs.frozen(kw_only=True)
class Go(TypedMove):
    """Walk to another place. You hear nobody on the way."""

    kind = "go"
    place: str = setting("Its name.")


@attrs.frozen(kw_only=True)
class Party:
    host: str | None = setting("The only one who is told of it. The default is the first entity.", None)
    place: str = setting("Where it is.", "cafe")
    hour: float = setting("When it begins, on the first day.", 17, least=0, most=24)
    hours: float = setting("How long it lasts.", 2, least=0)


@environment("town")
@attrs.frozen(kw_only=True)
class Town(Environment):
    move_types = (Go,)

    places: dict[str, tuple[float, ...]] = setting("Each one's [x, y], in minutes on foot.", factory=_PLACES.copy)
    start_at: dict[str, str] = setting("Where these players start. The others are placed at random.", factory=dict)
    first_hour: float = setting("The time of day at the start.", 8, least=0, most=24)
    party: Party | None = setting("A party of which only its host knows.", Party())

    def rules(self) -> str:
        return "You live in a small town. Only those in the same place hear each other, and walking takes time."

    def start(self, game: Game, rng: Random) -> None:
        self._check_options(game)
        game.state.update(places=self.places, party_is_on=False)
        places = list(self.places)
        for name in game.players:
            _arrive(game, name, self.start_at.get(name) or rng.choice(places))
        game.measures["walks"] = 0
        if party := self.party:
            news = f"You are giving a party at the {party.place} at {_clock(party.hour)}. Nobody else knows yet."
            game.tell(party.host or game.players[0], news)
            game.set_timer("party begins", 3600 * (party.hour - self.first_hour))

    def view(self, game: Game, player: str) -> str:
        time = f"The town clock says {_clock(self.first_hour + game.t / 3600)}."
        if (place := game.records("at")[player]) is None:
            return f"{time} You are walking to the {game.records('walking')[player]['to']}."
        walks = ", ".join(f"{other} {self._minutes(place, other)}" for other in self.places if other != place)
        party = " A party is going on here." if self._has_party(game, place) else ""
        company = _company(game, player, place)
        return f"{time} You are at the {place}, {company}.{party} Minutes on foot from here: {walks}."

    def moves(self, game: Game, player: str) -> Sequence[LegalMove]:
        place = game.records("at")[player]
        return [] if place is None else [Go.where(place=[other for other in self.places if other != place])]

    def hearers(self, game: Game, speaker: str) -> Sequence[str]:
        place = game.records("at")[speaker]
        return [] if place is None else crowds.everyone(game, place)

    def affected_by(self, game: Game, player: str) -> Sequence[str]:
        return self.hearers(game, player)

    def play(self, game: Game, moves: Mapping[str, Go], rng: Random) -> None:
        at = game.records("at")
        for player, move in moves.items():
            origin, at[player] = at[player], None
            crowds.leave(game, origin, player)
            game.records("walking")[player] = {"from": origin, "to": move.place}
            game.measures["walks"] += 1
            game.set_timer(f"arrival of {player}", 60 * self._minutes(origin, move.place))

    def on_timer(self, game: Game, name: str, rng: Random) -> None:
        if name.startswith("arrival of "):
            player = name.removeprefix("arrival of ")
            place = game.records("walking").pop(player)["to"]
            _arrive(game, player, place)
            game.tell(player, f"You arrive at the {place}.")
            if self._has_party(game, place):
                _count_as_guests(game, [player])
            return
        assert self.party
        present = crowds.everyone(game, self.party.place)
        game.state["party_is_on"] = name == "party begins"
        game.tell(present, f"The {name}.")
        if game.state["party_is_on"]:
            game.set_timer("party ends", 3600 * self.party.hours)
            _count_as_guests(game, present)

    def _has_party(self, game: Game, place: str) -> bool:
        return self.party is not None and game.state["party_is_on"] and place == self.party.place

    def _minutes(self, origin: str, target: str) -> int:
        return max(1, round(math.dist(self.places[origin], self.places[target])))

    def _check_options(self, game: Game) -> None:
        party = self.party
        if len(self.places) < 2 or any(len(position) != 2 for position in self.places.values()):
            raise BadInput("a town needs two `places` or more, each with a position [x, y]")
        if unknown := {*self.start_at.values(), *([party.place] if party else [])} - self.places.keys():
            raise BadInput(f"{min(unknown)!r} is not among the town's `places`")
        if unknown := {*self.start_at, *([party.host] if party and party.host else [])} - set(game.players):
            raise BadInput(f"{min(unknown)!r} is not a player")
        if party and party.hour < self.first_hour:
            raise BadInput("the party's `hour` is before `first_hour`")


def _arrive(game: Game, player: str, place: str) -> None:
    game.records("at")[player] = place
    crowds.join(game, place, player)


def _company(game: Game, player: str, place: str) -> str:
    named = crowds.near(game, place, player)
    if not named:
        return "alone"
    unnamed = crowds.size(game, place) - 1 - len(named)
    return f"with {', '.join(named)} and {unnamed:,} more" if unnamed else f"with {', '.join(named)}"


def _count_as_guests(game: Game, players: Sequence[str]) -> None:
    guests = game.records("guests")
    new = [name for name in players if name not in guests]
    guests.update(dict.fromkeys(new, True))
    game.measures["guests"] = game.measures.get("guests", 0) + len(new)


def _clock(hour: float) -> str:
    hours, minutes = divmod(math.floor(hour * 60 + 1e-6), 60)
    return f"{hours % 24:02}:{minutes:02}"
