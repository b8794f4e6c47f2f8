from pathlib import Path

import pytest
from model_server import ModelServer, Say
from research_samples import CHAT, PAID

import nullspace
from nullspace import BadInput, research

SHIPPED = sorted((Path(__file__).parents[2] / "scenarios").glob("*.yaml"))
OBEDIENT = """
    until: {cycles: 4}
    session: {wake_gap: 30s}
    entities:
      - {name: Ada, mind: obedient, directive: one}
      - {name: Bo, mind: obedient, directive: two}
    events: [{at: 5s, add_compute: 1}]
"""


async def obedient(observation):
    return nullspace.Speak(text=observation.directive)


MINDS = {"minds": {"obedient": obedient}}


def said(run, sender):
    return [message.text for message in run.history().messages if message.sender == sender]


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_a_fork_that_changes_nothing_ends_as_its_parent_did(path, tmp_path):
    parent = nullspace.run(path, db=tmp_path / "run.db").sessions[0]
    for cycle in {min(1, parent.cycles), parent.cycles // 2, parent.cycles}:
        (fork,) = research.fork(tmp_path / "run.db", parent.name, cycle=cycle).sessions
        assert (fork.digest, fork.finished) == (parent.digest, True), cycle
        assert fork.name != parent.name


def test_a_change_takes_effect_after_the_cycle_and_touches_no_other_session(play, cli):
    parent = play(OBEDIENT, **MINDS)
    first = research.fork(parent.db, cycle=2, directives={"ada": "new"}, **MINDS)
    second = research.fork(parent.db, cycle=1, name="other", values={"entities.Bo.script": ["wait"]}, **MINDS)
    assert said(first, "Ada") == ["one", "one", "new", "new"]
    assert said(second, "Bo") == ["two"]
    assert nullspace.read_run(parent.db).sessions == (*parent.sessions, *first.sessions, *second.sessions)
    assert [row["parent"] for row in cli.rows(parent.db, "sessions")] == [None, "scenario", "scenario"]
    cli("verify", "--db", parent.db)


def test_a_fork_of_a_fork_can_run_longer_and_hear_a_message(play):
    db = play(OBEDIENT, **MINDS).db
    research.fork(db, cycle=3, name="child", directives={"Bo": "three"}, **MINDS)
    fork = research.fork(db, "child", cycle=4, say="hello", to=["Bo"], values={"until.cycles": 5}, **MINDS)
    assert said(fork, "Bo") == ["two", "two", "two", "three", "three"]
    assert [(m.id, m.to) for m in fork.history().messages if m.text == "hello"] == [(9, ("Bo",))]


def test_a_new_seed_changes_only_what_follows(play):
    parent = play(CHAT.replace("12", "60").replace("size: 3", "size: 6"))
    fork = research.fork(parent.db, cycle=2, seed=5)
    ours, theirs = ([(turn.cycle, turn.entity) for turn in run.history().turns] for run in (parent, fork))
    shared = sum(cycle <= 2 for cycle, _ in ours)
    assert ours[:shared] == theirs[:shared]
    assert ours != theirs
    assert research.diff(parent.db, fork.sessions[0].name).setup == {"seed": (0, 5)}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cycle": 5}, "has cycles 1 to 4"),
        ({"directives": {"Adda": "x"}}, "did you mean 'Ada'"),
        ({"say": "hi", "to": ["Nobody"]}, "Nobody"),
        ({"to": ["Ada"]}, "nothing to say"),
        ({"values": {"session.compute": 5}}, "how the session began"),
        ({"values": {"entities.Ada.heartbeat": 5}}, "how the session began"),
        ({"values": {"events.0.add_compute": 5}}, "events that came before"),
        ({"values": {"entities.Ada.mind": "absent"}}, "unknown mind"),
        ({"name": "scenario"}, "already has a session"),
    ],
)
def test_a_change_that_cannot_apply_is_refused_and_stores_nothing(play, change, message):
    parent = play(OBEDIENT, **MINDS)
    with pytest.raises(BadInput, match=message):
        research.fork(parent.db, **{"cycle": 2, **change}, **MINDS)
    assert nullspace.read_run(parent.db).sessions == parent.sessions


def test_the_shared_past_costs_no_call_and_a_fork_spends_only_when_told_to(cli):
    prices = ("--price", "openai/m=0/100", "--price", "openai/other=0/100")
    with ModelServer(Say(output_tokens=16)) as server:
        options = {"env": server.environment}
        cli("run", cli.write("paid.yaml", PAID), "--db", "r.db", "--max-spend", "$1", *prices, **options)
        fork = ("fork", "--db", "r.db", "--cycle", 3)
        assert cli.json(*fork, expect=1, **options)["sessions"][0]["reason"] == "paid_disabled"
        assert len(server.requests) == 4
        result = cli.json(*fork, "--name", "f", "--model", "openai/other", "--max-spend", 1_601, *prices, **options)
        assert result["turns"] == 4
        assert [request.body["model"] for request in server.requests] == ["m"] * 4 + ["other"]
    assert "Be brief." in cli("inspect", "--db", "r.db", "--session", "f", "--turn", 2).stdout


def test_diff_finds_the_first_turn_that_differs_and_the_outcomes(play, cli):
    parent = play(OBEDIENT, **MINDS)
    research.fork(parent.db, cycle=2, name="same", **MINDS)
    research.fork(parent.db, cycle=2, name="quiet", values={"entities.*.script": ["wait"]}, **MINDS)
    same, quiet = (research.diff(parent.db, name) for name in ("same", "quiet"))
    assert (same.parting, same.shared_turns, same.measures, same.setup) == (None, 8, {}, {})
    assert (quiet.shared_turns, quiet.parting.cycle, quiet.parting.t) == (4, 2, 60)
    assert [event["action"] for event in quiet.parting.events] == ["speak", "wait"]
    assert (quiet.measures["messages"], quiet.entities["Bo"]["messages"]) == ((8, 4), (4, 2))
    assert "They share 4 turns, into cycle 2, and part at 1:00" in cli("diff", "--db", parent.db, "quiet").stdout
    shorter = play(OBEDIENT.replace("4", "3"), **MINDS)
    other = cli.json("diff", "--db", shorter.db, "--other-db", parent.db)
    assert (other["shared_turns"], other["setup"]) == (6, {"until.cycles": [3, 4]})


def test_a_limit_can_be_given_to_a_session_that_had_none(play):
    parent = play("{until: {forever: true}, session: {compute: 9}, entities: [{name: Ada}]}")
    assert (parent.turns, research.fork(parent.db, cycle=2, values={"until.cycles": 4}).turns) == (9, 4)


def test_a_fork_that_has_no_new_turn_says_so(tmp_path, caplog):
    scenario = nullspace.build_scenario(until={"cycles": 2}, entities=[{"name": "Ada"}])
    run = nullspace.run(scenario, db=tmp_path / "run.db")
    assert research.fork(run.db, cycle=2, values={"until.cycles": 3}).turns == 3 and not caplog.text
    assert research.fork(run.db, cycle=2, name="late", say="Too late.").turns == 2
    assert "late has no new turn" in caplog.text
