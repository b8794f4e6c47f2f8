"""What an environment's code leaves in its state is what the store gives back."""

import attrs
import numpy as np

import nullspace
from nullspace.environments import Environment, environment
from nullspace.testing import verify


@attrs.frozen
class OneButton(Environment):
    def rules(self):
        return "Press it."

    def start(self, game, rng):
        game.state.update(queue=dict.fromkeys("abc", 0), served="")

    def view(self, game, player):
        return {}

    def moves(self, game, player):
        return [0]


@environment("rotating_queue")
class RotatingQueue(OneButton):
    def play(self, game, moves, rng):
        queue = game.state["queue"]
        first = next(iter(queue))
        queue[first] = queue.pop(first)
        game.state["served"] += first


@environment("numpy_counter")
class NumpyCounter(OneButton):
    def view(self, game, player):
        return {"grid": np.zeros(2)}

    def moves(self, game, player):
        return np.arange(2)

    def play(self, game, moves, rng):
        game.state.update(count=game.state.get("count", 0) + np.int64(1), grid=np.eye(2, dtype=int))
        game.scores["Ada"] += np.float32(0.5)
        game.measures["any"] = np.bool_(True)
        game.narrate(np.int64(7))


@environment("careless_view")
class CarelessView(OneButton):
    def view(self, game, player):
        game.state.setdefault("cache", {"kept": 1, "count": np.int64(0)})
        return {}

    def play(self, game, moves, rng):
        game.state.setdefault("cache", {"kept": 1, "count": 0})["count"] += 1


def state_after_four_moves(tmp_path, name):
    entities = [{"name": "Ada", "mind": "random_move"}]
    scenario = nullspace.build_scenario(until={"turns": 4}, environment=name, entities=entities)
    run = nullspace.run(scenario, db=tmp_path / "run.db")
    assert [turn.status for turn in run.history().turns] == ["executed"] * 4
    assert verify(run.db).violations == []
    return next(run.history().rows("environment")).state


def test_the_order_of_keys_is_kept(tmp_path):
    assert state_after_four_moves(tmp_path, "rotating_queue")["served"] == "abca"


def test_numpy_values_are_stored_as_plain_ones(tmp_path):
    state = state_after_four_moves(tmp_path, "numpy_counter")
    assert (state["count"], state["grid"]) == (4, [[1, 0], [0, 1]])


def test_a_method_that_should_only_read_cannot_damage_the_record(tmp_path):
    assert state_after_four_moves(tmp_path, "careless_view")["cache"] == {"kept": 1, "count": 4}
