"""The rule-based mind for the maze. It learns from others only through what they say aloud."""

from collections.abc import Sequence
from functools import lru_cache
from random import Random

from attrs import frozen

from nullspace_actors.games import grid
from nullspace_actors.games.strategies import WAIT, act, view_of
from nullspace_actors.minds.custom import mind
from nullspace_actors.minds.observation import Observation
from nullspace_actors.minds.protocol import Answer, Reply
from nullspace_actors.validation import setting

_OPENING = "This is what I have seen:\n"
_MARKS = {grid.WALL, grid.FLOOR, grid.START, grid.EXIT, grid.FOG}


@mind("explorer")
@frozen(kw_only=True)
class Explorer:
    """Heads for an exit if it knows a way to one, and otherwise for the nearest fog."""

    share: bool = setting("Whether it tells the others its map.", True)
    share_every: int = setting("It speaks on finding an exit, and when it has seen this many new cells.", 30, least=1)

    async def __call__(self, observation: Observation) -> Answer:
        view = view_of(observation, "maze")
        own: list[str] = view.state["map"]
        before = observation.mind_state
        heard = before or [grid.FOG * len(row) for row in own]
        for message in observation.new_messages:
            heard = _overlay(heard, _map_in(message.text, own) or heard)
        known = _overlay(own, heard)
        if self.share and self._has_news(known, heard):
            return Reply({"action": "speak", "text": _OPENING + "\n".join(known)}, mind_state=known)
        x, y = view.state["position"]
        rng = observation.random()
        # A false map from someone else can close every way, and then its own is all that it has.
        step = view.moves and (_next_step(known, (x, y), rng) or _next_step(own, (x, y), rng))
        return Reply(act(step) if isinstance(step, str) else WAIT, mind_state=None if heard == before else heard)

    def _has_news(self, known: Sequence[str], heard: Sequence[str]) -> bool:
        if _count(heard, grid.EXIT) < _count(known, grid.EXIT):
            return True
        return _count(heard, grid.FOG) - _count(known, grid.FOG) >= self.share_every


def _next_step(rows: Sequence[str], position: grid.Cell, rng: Random) -> str | None:
    to_fog, knows_exit = None, _count(rows, grid.EXIT)
    for (x, y), step in grid.walk(rows, [position], rng.sample(list(grid.STEPS), len(grid.STEPS))):
        if rows[y][x] == grid.EXIT or (rows[y][x] == grid.FOG and not knows_exit):
            return step
        if rows[y][x] == grid.FOG:
            to_fog = to_fog or step
    return to_fog


def _map_in(text: str, like: Sequence[str]) -> list[str] | None:
    rows = text.removeprefix(_OPENING).split("\n")
    return rows if list(map(len, rows)) == list(map(len, like)) and _MARKS.issuperset("".join(rows)) else None


def _overlay(top: Sequence[str], beneath: Sequence[str]) -> list[str]:
    return list(map(_overlay_row, top, beneath))


@lru_cache(4096)  # most rows are the same from one turn to the next
def _overlay_row(top: str, beneath: str) -> str:
    return "".join(lower if upper == grid.FOG else upper for upper, lower in zip(top, beneath, strict=True))


def _count(rows: Sequence[str], mark: str) -> int:
    return "".join(rows).count(mark)
