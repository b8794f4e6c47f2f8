"""A result says how good it is."""

import json

import pytest

import nullspace
from nullspace import research
from nullspace.models import Completion, Usage

GAME = """
    until: 3h
    environment: {name: prisoners_dilemma, options: {rounds: 4, patience: 1}}
    entities:
      - {name: Ada, mind: always_defect}
      - {name: Bo, repeat: true, script: [{action: env_act, move: defect}]}
"""
SLOPPY = [{"action": "env_act", "move": "defect"}, {"raw": "Hmm."}, {"action": "wait"}]


class Rambler:
    async def complete(self, model, request, session):
        return Completion("Let me think about that.", "complete", Usage(10, 10))


def columns(study, measure):
    keys = ("n", "missing", "unfinished", "short", "rejected", "missed")
    return [tuple(getattr(each, key) for key in keys) for each in study.summary if each.measure == measure]


def test_rejected_turns_and_missed_moves_are_in_every_form_of_the_result(cli):
    path = cli.write("game.yaml", GAME)
    grid = {"entities.Bo.script": [SLOPPY[:1], SLOPPY]}
    study = research.sweep(path, grid=grid, jobs=1, db=cli.folder / "s.db")
    history = study.history(study.sessions[1].name)
    rejected = sum(turn.status == "rejected" for turn in history.turns) / len(history.turns)
    missed = sum(row.missed for row in history.rows("scores")) / 8
    assert rejected > 0 and missed > 0
    assert columns(study, "cooperation") == [(1, 0, 0, 0, 0, 0), (1, 0, 0, 0, rejected, missed)]
    assert set(research.frame(study, "summary")["missed"]) == {0, missed}

    axis = "entities.Bo.script=" + ",".join(map(json.dumps, grid["entities.Bo.script"]))
    header, _, second = cli("sweep", path, "--grid", axis, "--jobs", 1).stdout.splitlines()[:3]
    assert header.split()[1:4] == ["n", "rejected", "missed"]
    assert f"{rejected:.0%}" in second and f"{missed:.0%}" in second
    names = [each.name for each in study.sessions]
    cli("report", "--db", "s.db", "--figure", "f.svg", "--measure", "score", "--session", names[1])
    assert f"{rejected:.0%} rejected, {missed:.0%} missed" in (cli.folder / "f.svg").read_text()
    page = (cli.folder / "s.html").read_text()
    assert '<th scope="col">missed</th>' in page and f"{missed:.0%} of its moves were missed" in page
    assert f"{missed:.0%} of its moves were missed" in cli("diff", "--db", "s.db", *names).stdout


@pytest.mark.parametrize(
    ("scenario", "key", "values"),
    [
        (GAME, "session.compute", [1_000, 3]),
        ("{until: 10m, entities: [{name: Ada}]}", "session.compute", [1_000, 2]),
        ("{until: {rounds: 5}, phases: [{name: talk}], entities: [{name: Ada}]}", "session.compute", [1_000, 2]),
        ("{until: {turns: 9}, entities: [{name: Ada}]}", "session.caps.entity", [1_000, 2]),
        (
            "{until: 1h, entities: [{name: A, repeat: true, script: [wait]}]}",
            "entities.A.script",
            [["wait"], [{"crash": "x"}]],
        ),
    ],
    ids=["game", "dormant", "phases", "capped", "suspended"],
)
def test_a_cell_that_ended_early_is_short(cli, scenario, key, values):
    study = research.sweep(cli.write("a.yaml", scenario), grid={key: values}, seeds=2, jobs=1, db=cli.folder / "s.db")
    assert [each.short for each in study.summary if each.measure == "turns"] == [0, 2]


def test_a_session_that_the_operator_stopped_is_short(cli):
    path = cli.write("a.yaml", "{until: 1h, entities: [{name: Ada}]}")
    halted = nullspace.run(path, db=cli.folder / "a.db", max_spend=2)
    cli("session", "stop", "a", "--db", "a.db")
    nullspace.resume(halted.db, max_spend="$1")
    assert {each.short for each in research.read_study(halted.db).summary} == {1}


def test_a_paused_run_halts_and_loses_no_turn(cli):
    path = cli.write("a.yaml", "{until: 1h, entities: [{name: Ada}]}")
    halted = nullspace.run(path, db=cli.folder / "a.db", max_spend=2)
    cli("session", "pause", "a", "--db", "a.db")
    (paused,) = nullspace.resume(halted.db, max_spend="$1").sessions
    assert (paused.finished, paused.reason) == (False, "not_active")
    cli("session", "resume", "a", "--db", "a.db")
    whole = nullspace.run(path, db=cli.folder / "whole.db")
    assert nullspace.resume(halted.db, max_spend="$1").history().turns == whole.history().turns


def test_a_sweep_in_which_no_reply_could_be_read_has_rows_and_no_means(cli):
    path = cli.write("a.yaml", "{until: 1d, entities: [{name: Ada, model: local/m}]}")
    study = research.sweep(path, seeds=2, jobs=1, db=cli.folder / "s.db", model_provider=Rambler())
    assert columns(study, "turns") == [(0, 2, 2, 0, 1, 0)]
    assert {each.mean for each in study.summary} == {None}


@pytest.mark.parametrize(
    ("step", "why"), [("{raw: Hmm.}", "rejected: the reply is not valid JSON"), ("{crash: x}", "failed: the mind")]
)
def test_a_run_in_which_no_turn_was_executed_is_not_ok(cli, play, step, why):
    scenario = "{until: {turns: 2}, entities: [{name: Ada, script: [%s, %s]}]}"
    assert play(scenario % ("wait", step)).ok and play(scenario % (step, "wait")).ok
    path = cli.write("a.yaml", scenario % (step, step))
    assert f"no turn was executed; the last was {why}" in cli("run", path, "--db", "a.db", expect=1).stderr
    assert not nullspace.read_run(cli.folder / "a.db").ok
    assert research.sweep(path, jobs=1, db=cli.folder / "s.db").failed == ["a-1"]


def test_naming_a_model_keeps_its_options(cli):
    temperatures = {}

    class Listener:
        async def complete(self, model, request, session):
            temperatures[str(model)] = request.temperature
            return Completion('{"action": "wait"}', "complete", Usage(10, 10))

    path = cli.write("a.yaml", "{until: {turns: 2}, entities: [{name: A, model: {name: local/a, temperature: 0.25}}]}")
    options = {"model_provider": Listener()}
    research.sweep(path, grid={"entities.*.model": ["local/b"]}, jobs=1, db=cli.folder / "s.db", **options)
    nullspace.run(nullspace.load_scenario(path, {"entities.A.model": "local/c"}), db=cli.folder / "r.db", **options)
    research.fork(cli.folder / "r.db", cycle=1, values={"entities.*.model": "local/d"}, **options)
    research.fork(cli.folder / "r.db", cycle=1, values={"entities.*.model": {"name": "local/e"}}, **options)
    assert list(temperatures.values()) == [0.25, 0.25, 0.25, None]
