"""A move that a player did not make is never counted as its choice."""

import pytest
from observed import observed_run

from nullspace import EnvAct

UNREADABLE = "Let me think about that."


def always(move):
    return lambda observation: EnvAct(move=move) if observation.environment.moves else {"action": "wait"}


def outcomes(tmp_path, game, plans, **options):
    environment = {"name": game, "options": {"patience": 1, **options}}
    plans = {name: plan or (lambda _: UNREADABLE) for name, plan in plans.items()}
    run, seen = observed_run(tmp_path, plans, environment=environment, until="2h")
    assert "end of its game" in run.sessions[0].detail
    return {row.name: row.value for row in run.history().rows("outcomes")}, seen


@pytest.mark.parametrize(("move", "cooperation"), [("defect", 0), ("cooperate", 1)])
def test_cooperation_is_a_share_of_the_moves_that_were_made(tmp_path, move, cooperation):
    found, seen = outcomes(tmp_path, "prisoners_dilemma", {"Ada": always(move), "Bo": None}, rounds=3)
    assert found == {"rounds": 3, "cooperation": cooperation}
    view = seen["Ada"][-1].environment
    assert (view.state["opponent_history"], view.score, view.state["opponent_score"]) == ("--", 0, 0)


@pytest.mark.parametrize("game", ["prisoners_dilemma", "naming_game", "fishery"])
def test_a_game_that_nobody_played_has_no_outcome_of_play(tmp_path, game):
    """Its rounds go on because the players wait."""
    length = {"months" if game == "fishery" else "rounds": 2}
    found, _ = outcomes(tmp_path, game, dict.fromkeys("AB", lambda _: {"action": "wait"}), **length)
    assert found == ({"total_catch": 0} if game == "fishery" else {"rounds": 2})


def test_a_missed_request_is_not_restraint(tmp_path):
    found, seen = outcomes(tmp_path, "fishery", {"Ada": always(30), "Bo": None}, months=2, talk=False)
    assert found == {"total_catch": 60}
    assert seen["Ada"][-1].environment.state["history"][0]["catches"] == {"Ada": 30}


def test_a_missed_name_is_neither_agreement_nor_dissent(tmp_path):
    found, _ = outcomes(tmp_path, "naming_game", {"A": always("Q"), "B": always("Q"), "C": None}, rounds=4)
    assert found == {"rounds": 4, "agreement": 1, "success": 1}
    found, _ = outcomes(tmp_path, "naming_game", {"A": always("Q"), "B": always("M"), "C": None}, rounds=4)
    assert found == {"rounds": 4, "consensus": 0, "flipped": 0, "agreement": 0.5, "success": 0}


def test_the_only_move_of_a_round_is_not_played_again_in_the_next(tmp_path):
    plans = {"Ada": [EnvAct(move=move) for move in ("defect", "cooperate", "defect")], "Bo": []}
    environment = {"name": "prisoners_dilemma", "options": {"rounds": 3}}
    run, _ = observed_run(tmp_path, plans, environment=environment, events=[{"at": 0, "stop": "Bo"}])
    assert next(run.history().rows("environment")).state["history"] == {"Ada": "DCD", "Bo": "---"}
