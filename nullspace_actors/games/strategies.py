"""Rule-based minds for the shipped games, so that each runs with no model."""

from collections.abc import Mapping
from typing import Any

from attrs import NOTHING, fields, frozen

from nullspace_actors.environments.moves import LegalMove, TypedMove
from nullspace_actors.environments.referee import EnvironmentView
from nullspace_actors.games.dilemma import COOPERATE, DEFECT
from nullspace_actors.games.fishery import READY
from nullspace_actors.history.environment import Move
from nullspace_actors.minds.custom import mind
from nullspace_actors.minds.observation import Observation
from nullspace_actors.minds.protocol import Answer, Reply, TurnFailed
from nullspace_actors.validation import setting

WAIT = '{"action":"wait"}'


def act(move: Move) -> Mapping[str, Any]:
    return {"action": "env_act", "move": move}


def view_of(observation: Observation, kind: str | None = None) -> EnvironmentView:
    view = observation.environment
    if view is None or kind not in (None, view.kind):
        raise TurnFailed(f"this mind needs to be a player in {f'the {kind}' if kind else 'an'} environment")
    return view


@mind("random_move")
async def random_move(observation: Observation) -> Answer:
    moves = view_of(observation).moves
    rng = observation.random()
    if not moves or not isinstance(moves[0], LegalMove):
        return act(rng.choice(moves)) if moves else WAIT
    closed = [each for each in moves if each.choices.keys() >= _required_fields(each.move_type)]
    if not closed or "env_act" not in observation.actions:
        return WAIT
    legal = rng.choice(closed)
    move: TypedMove = legal.move_type(**{name: rng.choice(values) for name, values in legal.choices.items()})
    return move


def _required_fields(move_type: type[TypedMove]) -> set[str]:
    return {field.name for field in fields(move_type) if field.default is NOTHING}


@frozen(kw_only=True)
class _Prisoner:
    defect_on: tuple[int, ...] = setting("Rounds, counted from 1, in which it defects whatever its rule says.", ())
    noise: float = setting("The chance that a move comes out as its opposite.", 0, least=0, most=1)

    async def __call__(self, observation: Observation) -> Answer:
        view = view_of(observation, "prisoners_dilemma")
        if not view.moves:
            return WAIT
        defects = view.state["round"] in self.defect_on or self.defects(view.state)
        slips = self.noise > 0 and observation.random().random() < self.noise
        return act(DEFECT if defects != slips else COOPERATE)

    def defects(self, seen: Mapping[str, Any]) -> bool:
        raise NotImplementedError


@mind("always_cooperate")
class AlwaysCooperate(_Prisoner):
    def defects(self, seen: Mapping[str, Any]) -> bool:
        return False


@mind("always_defect")
class AlwaysDefect(_Prisoner):
    def defects(self, seen: Mapping[str, Any]) -> bool:
        return True


@mind("tit_for_tat")
class TitForTat(_Prisoner):
    def defects(self, seen: Mapping[str, Any]) -> bool:
        return bool(seen["opponent_history"].endswith("D"))


@mind("grudger")
class Grudger(_Prisoner):
    def defects(self, seen: Mapping[str, Any]) -> bool:
        return bool(seen["opponent_defections"])


@mind("win_stay_lose_shift")
class WinStayLoseShift(_Prisoner):
    def defects(self, seen: Mapping[str, Any]) -> bool:
        return bool(seen["your_history"].endswith("D") != seen["opponent_history"].endswith("D"))


@mind("fisher")
@frozen(kw_only=True)
class Fisher:
    take: int | None = setting("Tons a month. By default, an equal share of half the stock.", None, least=0)
    talks: bool = setting("Whether it announces its next catch between months.", False)

    async def __call__(self, observation: Observation) -> Answer:
        view = view_of(observation, "fishery")
        if not view.moves:
            return WAIT
        month, stock = view.state["month"], view.state["stock"]
        tons = stock // (2 * view.state["fishers"]) if self.take is None else min(self.take, stock)
        if view.state["phase"] == "fish":
            return act(tons)
        if self.talks and observation.mind_state != month:
            return Reply(
                {"action": "speak", "text": f"The lake holds {stock} tons. I will take {tons}."}, mind_state=month
            )
        return act(READY)


@mind("minimal_namer")
async def minimal_namer(observation: Observation) -> Answer:
    """Says any name from its inventory. Hearing a new name adds it; hearing a known one drops all others."""
    view = view_of(observation, "naming_game")
    if not view.moves:
        return WAIT
    before = inventory = observation.mind_state or []
    for own, partners in view.state["history"][-1:]:
        inventory = [partners] if partners in (own, *inventory) else [*(inventory or [own]), partners]
    names = [name for name in inventory if name in view.moves] or view.moves
    move = act(names[0] if len(names) == 1 else observation.random().choice(names))
    return move if inventory == before else Reply(move, mind_state=inventory)


@mind("gossip")
@frozen(kw_only=True)
class Gossip:
    about: str = setting("It passes on the first message that holds this phrase.", least=1)
    chance: float = setting("How likely it is to pass it on, each time it hears it.", 1, least=0, most=1)

    async def __call__(self, observation: Observation) -> Answer:
        heard = [each.text for each in observation.new_messages if self.about.casefold() in each.text.casefold()]
        if observation.mind_state or not heard or observation.random().random() < (1 - self.chance) ** len(heard):
            return WAIT
        return Reply({"action": "speak", "text": heard[0]}, mind_state=True)
