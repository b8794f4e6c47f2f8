"""Typed moves, telling, timers, phases and records, as the author of an environment uses them."""

from random import Random

import attrs
import pytest

import nullspace
from nullspace.environments import Environment, TypedMove, environment, phase, setting
from nullspace.testing import verify
from nullspace_actors.models.exchange import Completion, Usage


@attrs.frozen(kw_only=True)
class Bid(TypedMove):
    """Bid for a lot."""

    kind = "bid"
    lot: str
    price: int = setting("In coins.", least=1)


@attrs.frozen
class Bare(Environment):
    move_types = (Bid,)

    def rules(self):
        return "Bid."

    def start(self, game, rng):
        pass

    def view(self, game, player):
        return ""

    def moves(self, game, player):
        return [Bid.where(lot=["lamp"])]

    def play(self, game, moves, rng):
        pass


BID = {"action": "bid", "lot": "lamp", "price": 3}


@pytest.fixture
def run_with(tmp_path, request):
    """Runs an environment that has these methods."""

    def run(methods, entities, until, **options):
        name = request.node.name
        environment(name)(type("World", (Bare,), methods))
        scenario = nullspace.build_scenario(until=until, environment=name, entities=entities, session={"window": 4})
        done = nullspace.run(scenario, db=tmp_path / "run.db", **options)
        assert verify(done.db).violations == []
        return done

    return run


def bidders(names):
    return [{"name": name, "script": [BID], "repeat": True} for name in names]


def state_of(run):
    return next(run.history().rows("environment")).state


def test_a_typed_move_is_read_strictly_and_refused_with_a_reason(run_with):
    wrong = [{"price": "x"}, {"price": 0}, {"lot": "rug"}, {"price": 13}, {"action": "env_act"}]
    script = [*(BID | each for each in wrong[:4]), wrong[4] | {"move": 1}, BID | {"remember": "cheap"}]
    methods = {"refusal": lambda self, game, player, move: "unlucky" if move.price == 13 else None}
    history = run_with(methods, [{"name": "A", "script": script}], {"turns": 6}).history()
    causes = ["expected a whole number", "at least 1", 'choose one of ["lamp"]', "unlucky", "choose from bid,"]
    assert [cause in turn.reason for cause, turn in zip(causes, history.turns, strict=False)] == [True] * 5
    assert [(row.move, row.fields) for row in history.rows("moves")] == [("bid", {"lot": "lamp", "price": 3})]
    assert [row.text for row in history.rows("memories")] == ['I played bid(lot="lamp", price=3).', "cheap"]


def test_a_timer_leaves_a_sealed_round_of_typed_moves_open(run_with):
    def start(self, game, rng):
        game.ask(game.players)
        game.set_timer("bell", 5)
        game.set_timer("dropped", 6)

    def on_timer(self, game, name, rng):
        game.state[name] = game.t
        game.cancel_timer("dropped")

    def play(self, game, moves, rng):
        game.state["bids"] = {name: move.price for name, move in moves.items()}

    entities = [{"name": "A", "script": [BID]}, {"name": "B", "script": [BID], "first_turn": 10}]
    run = run_with({"start": start, "on_timer": on_timer, "play": play}, entities, "20s")
    assert state_of(run) == {"bell": 5, "bids": {"A": 3, "B": 3}}


def test_each_of_many_timers_fires_at_its_latest_time_unless_it_is_cancelled(run_with):
    expected, fired = {}, []

    def play(self, game, moves, rng):
        for name in rng.sample("abcdefghijkl", rng.randint(1, 4)):
            if rng.random() < 0.3:
                game.cancel_timer(name)
                expected.pop(name, None)
            else:
                game.set_timer(name, wait := rng.randint(1, 200))
                expected[name] = game.t + wait

    def on_timer(self, game, name, rng):
        assert expected.pop(name) == game.t
        fired.append(name)

    assert run_with({"play": play, "on_timer": on_timer}, bidders("A"), "1h").ok
    assert len(fired) > 50 and min(expected.values()) >= 3_600


def test_telling_wakes_and_is_remembered_by_those_told_alone(run_with):
    methods = {"play": lambda self, game, moves, rng: game.tell(["B", "C"], "mackerel")}
    entities = [{"name": "A", "script": [BID]}, *({"name": name, "first_turn": 50} for name in "BCD")]
    history = run_with(methods, entities, "60s").history()
    assert {turn.entity for turn in history.turns if turn.t < 50} == {"A", "B", "C"}
    assert sorted(row.entity for row in history.rows("memories") if "mackerel" in row.text) == ["B", "C"]


def test_each_recalls_its_own_of_many_things_told_at_once(run_with):
    prompts = {}

    class Model:
        async def complete(self, model, request, session):
            prompts[request.system.partition('Your name is "')[2][0]] = request.user
            return Completion('{"action":"bid","lot":"lamp","price":1}', "complete", Usage(1, 1))

    def start(self, game, rng):
        for name in game.players:
            game.tell(name, f"Your password is fish{name}.")

    methods = {"start": start, "play": lambda self, game, moves, rng: game.tell(game.players, "Going once.")}
    entities = [{"name": name, "model": "local/any", "directive": "Keep your password."} for name in "ABCDEF"]
    run_with(methods, entities, {"cycles": 3}, model_provider=Model())
    for name in "ABCDEF":
        assert f'You were told, at the start: "Your password is fish{name}."' in prompts[name]
        assert prompts[name].count("fish") == 1


def test_phases_change_as_the_game_goes_and_a_removed_player_loses_its_place(run_with):
    def start(self, game, rng):
        game.state["ended"] = []
        game.set_phases(phase("first", order="listed", cycles=2))

    def play(self, game, moves, rng):
        game.remove("B")

    def after_phase(self, game, rng):
        game.state["ended"].append([game.round, game.phase])
        game.set_phases(phase("second", who=["C", "B", "A"], order="listed"))

    run = run_with({"start": start, "play": play, "after_phase": after_phase}, bidders("ABC"), {"rounds": 2})
    assert "".join(turn.entity for turn in run.history().turns) == "ACAC" + "CA" + "CA"
    assert state_of(run)["ended"] == [[1, "first"], [1, "second"], [2, "second"]]


def test_a_timer_that_raises_halts_the_session_and_changes_nothing(run_with):
    def on_timer(self, game, name, rng):
        game.state["half"] = "done"
        raise KeyError("lamp")

    methods = {"start": lambda self, game, rng: game.set_timer("bell", 5), "on_timer": on_timer}
    run = run_with(methods, bidders("A"), "60s")
    assert (run.ok, run.sessions[0].reason, state_of(run)) == (False, "environment_failed", {})


def test_records_behave_as_a_dictionary_does(run_with):
    def change(mapping, rng):
        for _ in range(20):
            key = str(rng.randrange(400))
            if key in mapping and rng.random() < 0.4:
                del mapping[key]
            else:
                mapping.setdefault(key, {"list": []})["list"].append(len(mapping))

    def play(self, game, moves, rng):
        game.state["plays"] = game.state.get("plays", 0) + 1
        change(game.records("things"), Random(game.state["plays"]))
        game.state["keys"] = list(game.records("things"))

    def careless_view(self, game, player):
        game.records("things").clear()
        return ""

    state, expected = state_of(run_with({"play": play, "view": careless_view}, bidders("A"), {"turns": 60})), {}
    for number in range(1, 61):
        change(expected, Random(number))
    assert (state["things"], state["keys"]) == (expected, sorted(expected))


def test_a_records_key_may_be_a_subclass_of_text(run_with):
    class Name(str):
        pass

    def play(self, game, moves, rng):
        game.records("things")[Name("lamp")] = 1

    assert state_of(run_with({"play": play}, bidders("A"), {"turns": 2})) == {"things": {"lamp": 1}}


@pytest.mark.parametrize(("name", "cause"), [(3, "is text, not 3"), ("posts", "both a key of `state` and")])
def test_a_collection_needs_a_name_of_its_own(run_with, name, cause):
    def start(self, game, rng):
        game.state["posts"] = []
        game.records(name)["first"] = 1

    with pytest.raises(nullspace.BadInput, match=cause):
        run_with({"start": start}, bidders("A"), {"turns": 1})


def test_an_environment_and_its_scenario_cannot_both_set_the_first_phases():
    entities = [{"name": "P", "count": 5}]
    with pytest.raises(nullspace.BadInput, match="sets its own phases"):
        nullspace.run(nullspace.build_scenario(until="1m", environment="werewolf", entities=entities, phases=[{}]))
