"""Sealed rounds, legal moves and waking."""

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from observed import observed_run, reasons

from nullspace import EnvAct, Speak, Wait
from nullspace.environments import Environment, environment

COOPERATE, DEFECT = EnvAct(move="cooperate"), EnvAct(move="defect")


def dilemma(**options):
    return {"name": "prisoners_dilemma", "options": options}


def standings(run):
    return [(row.score, row.missed) for row in run.history().rows("scores")]


@settings(max_examples=25)
@given(st.data(), st.sampled_from(["fishery", "naming_game", "prisoners_dilemma"]), st.integers(0, 99))
def test_nothing_that_others_see_depends_on_a_sealed_move_or_a_note(tmp_path_factory, data, name, seed):
    """Two runs differ in Ada's last move and her notes. Until the reveal, no one else can tell them apart."""
    choices = data.draw(st.lists(st.integers(0, 9), min_size=12, max_size=12))
    open_rounds = data.draw(st.integers(0, 3))

    def others_observations(secret):
        def player(observation):
            view, is_ada = observation.environment, observation.name == "Ada"
            made = sum(each.startswith("moved") for each in observation.notes)
            if not view.moves or (observation.name == "Di" and made == open_rounds):
                return Wait(remember=f"idle {secret * is_ada}")
            index = choices[made * 3 + "ABCD".index(observation.name[0]) % 3] + secret * (
                is_ada and made == open_rounds
            )
            return EnvAct(move=view.moves[index % len(view.moves)], remember=f"moved {secret * is_ada}")

        options = {"patience": 99} | (
            {"talk": False} if name == "fishery" else {"settle": 9} if "naming" in name else {}
        )
        players = dict.fromkeys(["Ada", "Bo", "Cy", "Di"], player)
        folder = tmp_path_factory.mktemp("sealed")
        _, seen = observed_run(folder, players, environment={"name": name, "options": options}, seed=seed, until="3m")
        return seen.pop("Ada")[-1].environment.sealed, seen

    (one_move, one), (other_move, other) = others_observations(0), others_observations(1)
    assert None is not one_move != other_move
    assert one == other


def test_a_reveal_wakes_every_player_after_one_gap(tmp_path):
    plans = {"Ada": [COOPERATE] * 2, "Bo": [DEFECT] * 2}
    run, seen = observed_run(tmp_path, plans, environment=dilemma(rounds=2), entity_keys={"Bo": {"first_turn": 10}})
    assert [[each.t for each in seen[name]] for name in plans] == [[0, 13], [10, 13]]
    assert seen["Ada"][1].environment.state["opponent_history"] == "D"
    assert run.sessions[0].detail == "reached the end of its game: finished"


def test_a_move_must_be_legal_and_cannot_be_taken_back(tmp_path):
    plans = {"Ada": [EnvAct(move=101), EnvAct(move="5"), {"action": "env_act", "move": True}, *[EnvAct(move=5)] * 2]}
    run, seen = observed_run(tmp_path, plans | {"Bo": []}, environment="fishery", until="3m")
    assert [reason.split(";")[0] for reason in reasons(run)] == [
        "101 is not a legal move",
        "'5' is not a legal move",
        "env_act: move: expected text, got true",
        "your move for this round is already in",
    ]
    assert seen["Ada"][1].last.reason.endswith("choose a whole number from 0 to 100")
    assert ["env_act" in each.actions for each in seen["Ada"][3:5]] == [True, False]


def test_there_is_no_move_without_an_environment(tmp_path):
    run, _ = observed_run(tmp_path, {"Ada": [COOPERATE]})
    assert "'env_act' is not allowed here" in reasons(run)[0]


def test_a_round_goes_on_without_a_player_that_has_used_up_its_patience(tmp_path):
    run, seen = observed_run(tmp_path, {"Ada": [DEFECT], "Bo": []}, environment=dilemma(rounds=1, patience=3))
    assert (standings(run), len(seen["Bo"])) == ([(0, 0), (0, 1)], 3)


def test_a_quick_player_cannot_run_down_a_slow_ones_patience(tmp_path):
    keys = {"Ada": {"heartbeat": 1}, "Bo": {"first_turn": "5m"}}
    plans = {"Ada": [DEFECT], "Bo": [DEFECT]}
    run, _ = observed_run(tmp_path, plans, environment=dilemma(rounds=1, patience=1), entity_keys=keys)
    assert standings(run) == [(1, 0), (1, 0)]


@pytest.mark.parametrize(("verb", "expected"), [("stop", [(0, 0), (0, 1)]), ("pause", [(0, 0), (0, 0)])])
def test_a_paused_player_is_waited_for_and_a_stopped_one_is_not(tmp_path, verb, expected):
    events = [{"at": 0, verb: "Bo"}]
    run, _ = observed_run(tmp_path, {"Ada": [DEFECT], "Bo": []}, environment=dilemma(rounds=1), events=events)
    assert standings(run) == expected


def test_a_game_sleeps_with_its_session_and_goes_on_when_compute_arrives(tmp_path):
    keys = {"session": {"compute": 3}, "events": [{"at": "5m", "add_compute": 10}]}
    run, _ = observed_run(tmp_path, dict.fromkeys("AB", [COOPERATE] * 3), environment=dilemma(rounds=3), **keys)
    assert standings(run) == [(9, 0), (9, 0)]


def test_fishers_talk_only_between_months(tmp_path):
    plan = [Speak(text="early"), EnvAct(move=1), Speak(text="in the meeting")]
    run, _ = observed_run(tmp_path, {"Ada": plan, "Bo": [EnvAct(move=1)]}, environment="fishery", until="2m")
    assert reasons(run) == ["nobody can hear you now"]
    assert [message.text for message in run.history().messages] == ["in the meeting"]


def test_the_fog_lifts_only_where_a_player_has_been(tmp_path):
    maze = {"name": "maze", "options": {"map": "S....E..S"}}
    run, seen = observed_run(tmp_path, {"Ada": [EnvAct(move="east")], "Bo": [EnvAct(move="east")]}, environment=maze)
    assert [seen[name][-1].environment.state["map"] for name in ("Ada", "Bo")] == [["S..??????"], ["???????.S"]]
    assert reasons(run) == ["'east' is not a legal move; choose one of [\"west\"]"]


@environment("brittle")
@attrs.frozen
class Brittle(Environment):
    def rules(self):
        return "Count."

    def start(self, game, rng):
        game.state["counted"] = []

    def view(self, game, player):
        return game.state

    def moves(self, game, player):
        return "count", "crash", "nan"

    def play(self, game, moves, rng):
        game.state["counted"].append(moves["Ada"])
        game.scores["Ada"] = {"count": 1, "nan": float("nan")}[moves["Ada"]]


def test_neither_a_faulty_environment_nor_a_mind_can_leave_a_change_that_is_not_recorded(tmp_path):
    def meddler(observation):
        observation.environment.state["counted"].append("meddled")
        return EnvAct(move=["crash", "nan", "count", "count"][observation.turn])

    run, seen = observed_run(tmp_path, {"Ada": meddler}, environment="brittle", until={"turns": 4})
    assert [turn.status for turn in run.history().turns] == ["failed", "failed", "executed", "executed"]
    assert seen["Ada"][-1].environment.state == {"counted": ["count", "meddled"]}
    assert next(run.history().rows("environment")).state == {"counted": ["count", "count"]}
