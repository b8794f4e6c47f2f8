"""Phases in scenario files, forks, comparisons and environments."""

import sqlite3
from contextlib import closing

import attrs
import pytest
from observed import observed_run

import nullspace
from nullspace import research
from nullspace.environments import Environment
from nullspace.testing import verify
from nullspace_actors.environments.protocol import ENVIRONMENTS

DEBATE = """\
until: {rounds: 2}
entities:
  - {name: Pro, group: debaters, mind: echo}
  - {name: Voter, count: 2, group: audience, mind: echo, actions: [speak, wait]}
phases:
  - {name: argue, who: debaters, cycles: 2, prompt: Argue.}
  - {name: react, who: audience, order: together, prompt: React.}
"""
MINDS = {"minds": {"echo": lambda observation: nullspace.Speak(text=observation.phase_prompt)}}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "debate.yaml").write_text(DEBATE)
    return tmp_path / "debate.yaml"


@pytest.fixture
def debate(path):
    return nullspace.run(path, db=path.with_suffix(".db"), **MINDS)


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("who: audience", "who: audiense", 7, "unknown name or group 'audiense'; did you mean 'audience'"),
        ("who: audience", "who: []", 7, "names nobody"),
        ("prompt: React.", "actions: [leave]", 7, "does not allow 'leave'; add it to `session.enable`"),
        ("prompt: React.", "actions: [env_act]", 7, "needs an `environment`"),
        ("prompt: React.", "actions: [speek]", 7, "unknown action 'speek'"),
        ("prompt: React.", "actions: []", 7, "at least 1"),
        ("prompt: React.", "actions: [rest]", 7, "none of these is among the `actions` of 'Voter-1'"),
        ("prompt: React.", "rounds: [0]", 7, "no round 0"),
        ("prompt: React.", "rounds: 3", 7, "a count or a round; list the rounds, such as [3]"),
        ("name: react", "name: Argue", 7, "two phases"),
        ("order: together", "order: random", 7, "shuffled, listed, together"),
        ("entities:", "session: {actions: [speak]}\nentities:", 5, "add it to `session.actions`"),
        ("until: {rounds: 2}", "until: 1h\nsession: {turn_cost: 0, wake_gap: 0}", 6, "at one instant"),
        ("rounds: 2", "said: ' '", 1, "blank"),
        (DEBATE[DEBATE.index("phases:") :], "", 1, "there are none"),
    ],
)
def test_a_mistake_is_an_error_with_its_line(path, old, new, line, cause):
    path.write_text(DEBATE.replace(old, new))
    with pytest.raises(nullspace.BadInput) as error:
        nullspace.run(path, db=path.with_suffix(".db"), **MINDS)
    assert f"debate.yaml:{line}:" in str(error.value) and cause in str(error.value)


def test_a_column_of_personas_gives_their_groups(path):
    path.with_name("people.csv").write_text("name,group\nAl,audience\nBea,\nCy,audience\n")
    path.write_text(DEBATE.replace("name: Voter, count: 2, group: audience", "personas: people.csv"))
    run = nullspace.run(path, db=path.with_suffix(".db"), **MINDS)
    assert {turn.entity for turn in run.history().turns if turn.phase == "react"} == {"Al", "Cy"}


@pytest.mark.parametrize(
    ("point", "shared"), [({"round": 0}, 2), ({"round": 1}, 6), ({"round": 2, "phase": "argue"}, 6)]
)
def test_a_fork_branches_after_a_round_or_a_phase_and_may_change_a_phase(debate, point, shared):
    assert research.fork(debate.db, name="twin", **point, **MINDS).sessions[0].digest == debate.sessions[0].digest
    research.fork(debate.db, name="other", values={"phases.react.prompt": "Vote."}, **point, **MINDS)
    difference = research.diff(debate.db, "other")
    parting = difference.parting
    assert (difference.shared_turns, parting.round, parting.phase) == (shared, shared // 4 + 1, "react")
    assert difference.setup == {"phases.react.prompt": ("React.", "Vote.")}
    assert verify(debate.db).violations == []


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"round": 3}, "has rounds 1 to 2"),
        ({"round": 1, "phase": "vote"}, "had no phase 'vote'"),
        ({"round": 1, "cycle": 1}, "say where to fork"),
        ({"round": 1, "values": {"phases.react.name": "vote"}}, "part of how the session began"),
    ],
)
def test_a_fork_that_cannot_be_made_says_why(debate, keys, cause):
    with pytest.raises(nullspace.BadInput, match=cause):
        research.fork(debate.db, **keys, **MINDS)


def test_a_sweep_varies_a_phase(path):
    path.write_text(DEBATE.replace("mind: echo", "script: []") + "grid: {phases.argue.cycles: [1, 3]}")
    research.sweep(path, seeds=1, jobs=1, db=path.with_suffix(".db"))
    assert [session.turns for session in nullspace.read_run(path.with_suffix(".db")).sessions] == [6, 10]


def test_an_environment_sees_the_round_and_the_phase(tmp_path, monkeypatch):
    @attrs.frozen
    class Clock(Environment):
        def rules(self):
            return "Tell the time."

        def start(self, game, rng):
            game.state["played_in"] = []

        def view(self, game, player):
            return {"played_in": game.state["played_in"]}

        def moves(self, game, player):
            return [f"{game.phase} {game.round}"]

        def play(self, game, moves, rng):
            game.state["played_in"].append([game.phase, game.round])

    monkeypatch.setitem(ENVIRONMENTS.entries, "clock", Clock)
    _, seen = observed_run(
        tmp_path,
        {"Ada": lambda observation: nullspace.EnvAct(move=observation.environment.moves[0])},
        environment="clock",
        phases=[{"name": "night"}, {"name": "day"}],
        until={"rounds": 2},
    )
    last = seen["Ada"][-1].environment
    assert (last.moves, last.state) == (("day 2",), {"played_in": [["night", 1], ["day", 1], ["night", 2]]})


@pytest.mark.parametrize(
    ("old", "new", "invariant"),
    [
        ('"phase":"react"', '"phase":"argue"', "one-turn-per-cycle"),
        ('"members":["Pro"]', '"members":["Pro","Voter-1"]', "one-turn-per-cycle"),
        ('"t":3000,"cycle":2', '"t":2000,"cycle":2', "one-turn-per-cycle"),
        ('"t":3000', '"t":4000', "no-lost-wake-up"),
    ],
)
def test_the_checker_finds_a_cycle_that_breaks_the_protocol(debate, old, new, invariant):
    with closing(sqlite3.connect(debate.db)) as store, store:
        store.execute("UPDATE log SET body = replace(body, ?, ?)", (old, new))
    assert [violation.invariant for violation in verify(debate.db).violations] == [invariant]
