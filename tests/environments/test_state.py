"""What an environment's code leaves in its state is what the store gives back."""

import math

import attrs
import numpy as np
import pytest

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


def holding_itself():
    loop = []
    loop += [loop, loop]
    return loop


VALUES = {
    "nan": lambda: {"prices": [1, None, math.nan]},
    "infinity": lambda: {"best": -math.inf},
    "array": lambda: {"grid": np.array([[0, 1], [np.nan, 2]])},
    "float32": lambda: (np.float32("inf"),),
    "set": lambda: {"seen": {1}},
    "number key": lambda: {"by": {np.int64(1): 0}},
    "loop": holding_itself,
    "sound": lambda: {np.str_("a"): {np.str_("b"): (None, np.zeros(2), "null")}},
}


@environment("keeper")
@attrs.frozen(kw_only=True)
class Keeper(OneButton):
    value: str
    in_records: bool

    def view(self, game, player):
        return {"mean": math.nan}

    def play(self, game, moves, rng):
        holder = game.records("shelf") if self.in_records else game.state.setdefault("shelf", {})
        holder[np.str_("box")] = VALUES[self.value]()


def history_of_keeping(tmp_path, value, in_records):
    world = {"name": "keeper", "options": {"value": value, "in_records": in_records}}
    entities = [{"name": "Ada", "mind": "random_move"}]
    scenario = nullspace.build_scenario(until={"turns": 1}, environment=world, entities=entities)
    return nullspace.run(scenario, db=tmp_path / "run.db").history()


@pytest.mark.parametrize("in_records", [False, True])
@pytest.mark.parametrize(
    ("value", "complaint"),
    [
        ("nan", "['prices'][2] is nan, which JSON cannot hold"),
        ("infinity", "['best'] is -inf"),
        ("array", "['grid'][1][0] is nan"),
        ("float32", "[0] is inf"),
        ("set", "['seen'] is not JSON data"),
        ("number key", "['by'] has the key np.int64(1), and a key must be text"),
        ("loop", "[0][0][0]"),
    ],
)
def test_what_json_cannot_hold_fails_the_move_and_is_named(tmp_path, value, complaint, in_records):
    history = history_of_keeping(tmp_path, value, in_records)
    (turn,) = history.turns
    holder = "records('shelf')" if in_records else "state['shelf']"
    assert turn.status == "failed" and f"{holder}['box']{complaint}" in turn.reason
    assert "shelf" not in next(history.rows("environment")).state


@pytest.mark.parametrize("in_records", [False, True])
def test_numpy_text_is_a_key_and_none_is_a_value(tmp_path, in_records):
    state = next(history_of_keeping(tmp_path, "sound", in_records).rows("environment")).state
    assert state["shelf"] == {"box": {"a": {"b": [None, [0, 0], "null"]}}}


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
