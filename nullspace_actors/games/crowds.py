"""Who is at each place of a game, kept so that a step or a glance costs the same in a crowd of any size.

A crowd stands in circles, each of which is one record. All but the last are full, since whoever came last takes the
spot of one who leaves.
"""

import math

from nullspace_actors.environments.game import Game

_NEAR = 20
_CIRCLE = _NEAR + 1


def size(game: Game, place: str) -> int:
    return int(game.records("crowds").get(place, 0))


def join(game: Game, place: str, player: str) -> None:
    present = size(game, place)
    number = present // _CIRCLE
    game.records("circles").setdefault(_key(place, number), []).append(player)
    game.records("circle_of")[player] = number
    game.records("crowds")[place] = present + 1


def leave(game: Game, place: str, player: str) -> None:
    remaining = size(game, place) - 1
    number = game.records("circle_of").pop(player)
    latest = _circle(game, place, remaining // _CIRCLE).pop()
    if latest != player:
        circle = _circle(game, place, number)
        circle[circle.index(player)] = latest
        game.records("circle_of")[latest] = number
    game.records("crowds")[place] = remaining


def near(game: Game, place: str, player: str) -> list[str]:
    """Up to twenty others: those in the player's circle, and then some of the one before it."""
    number = game.records("circle_of")[player]
    others = [name for name in _circle(game, place, number) if name != player]
    if number and len(others) < _NEAR:
        others += _circle(game, place, number - 1)
    return others[:_NEAR]


def everyone(game: Game, place: str) -> list[str]:
    circles = math.ceil(size(game, place) / _CIRCLE)
    return [name for number in range(circles) for name in _circle(game, place, number)]


def _circle(game: Game, place: str, number: int) -> list[str]:
    circle: list[str] = game.records("circles")[_key(place, number)]
    return circle


def _key(place: str, number: int) -> str:
    return f"{place} {number}"
