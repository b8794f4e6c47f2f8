"""Who acts when, in a session with phases."""

import pytest
from observed import observed_run, reasons

import nullspace
from nullspace import Leave, Reply, Spawn, Speak, Wait
from nullspace.testing import verify


def talk(observation):
    return Speak(text=f"{observation.name} {observation.turn}")


def run_checked(folder, decisions, **keys):
    run, seen = observed_run(folder, decisions, **keys)
    assert verify(run.db).violations == []
    return run, seen


def schedule_of(run):
    return [(turn.t, turn.round, turn.phase, turn.entity) for turn in run.history().turns]


def test_phases_alone_make_entities_due_round_after_round(tmp_path):
    run, seen = run_checked(
        tmp_path,
        dict.fromkeys(["Host", "Con", "Pro"], talk),
        entity_keys={"Pro": {"group": "debaters", "heartbeat": 1}, "Con": {"group": ["debaters"], "first_turn": 99}},
        phases=[
            {"name": "open", "who": "host", "rounds": [1], "every": "10s", "prompt": "Welcome them."},
            {"name": "argue", "who": ["Pro", "debaters"], "order": "listed", "cycles": 2},
        ],
        until={"rounds": 2},
    )
    argued = [
        (t, number, "argue", name) for t, number in [(10, 1), (13, 1), (16, 2), (19, 2)] for name in ("Pro", "Con")
    ]
    assert schedule_of(run) == [(0, 1, "open", "Host"), *argued]
    assert [(each.round, each.phase) for each in run.history().messages] == [row[1:3] for row in schedule_of(run)]
    assert [(each.round, each.phase, each.phase_prompt) for each in (*seen["Host"], seen["Con"][-1])] == [
        (1, "open", "Welcome them."),
        (2, "argue", None),
    ]
    assert seen["Con"][0].new_messages[-1].text == "Pro 0"
    assert (run.sessions[0].detail, run.sessions[0].round) == ("reached its number of rounds", 2)
    assert {turn.next_ms for turn in run.history().turns} == {None}


def test_the_gap_counts_from_the_end_of_a_cycle_and_rounds_with_no_phase_are_passed_over(tmp_path):
    slow = {"Ada": lambda _: Reply(Wait(), takes_ms=5_000)}
    run, _ = run_checked(tmp_path, slow, phases=[{"rounds": [10**9, 2], "every": 1}], until="1h")
    assert schedule_of(run) == [(0, 2, "phase-1", "Ada"), (6, 10**9, "phase-1", "Ada")]


def test_together_all_observe_the_start_of_the_cycle_and_what_was_said_is_news_next_time(tmp_path):
    def slow_talk(observation):
        return Reply(talk(observation), takes_ms=1_000)

    names = ["Ada", "Bo", "Cy", "Di"]
    run, seen = run_checked(
        tmp_path, dict.fromkeys(names, slow_talk), phases=[{"order": "together"}], until={"rounds": 4}
    )
    for name in names:
        first, second = seen[name][:2]
        assert (first.t, first.messages, first.balance) == (0, (), 1_000_000)
        assert (second.t, second.balance) == (7, 1_000_000 - 4)
        assert {each.text for each in second.new_messages} == {f"{other} 0" for other in names if other != name}
    turns = run.history().turns
    assert [turn.t for turn in turns[:5]] == [0, 1, 2, 3, 7]
    assert len({tuple(turn.entity for turn in turns if turn.round == number) for number in range(1, 5)}) > 1


def test_together_with_heartbeats_keeps_a_wake_up_that_the_turn_could_not_see(tmp_path):
    decisions = {"Ada": [Speak(text="hi", to=["Bo"])], "Bo": [Speak(text="hi", to=["Ada"])]}
    run, seen = run_checked(tmp_path, decisions, session={"order": "together"}, until="20s")
    assert [[(each.t, len(each.new_messages)) for each in seen[name]] for name in decisions] == [[(0, 0), (3, 1)]] * 2
    assert {(turn.round, turn.phase) for turn in run.history().turns} == {(None, None)}


def test_the_session_can_take_its_heartbeats_in_listed_order(tmp_path):
    names = ["Di", "Ada", "Cy", "Bo"]
    run, _ = run_checked(tmp_path, dict.fromkeys(names, ()), session={"order": "listed"}, until={"cycles": 3})
    assert [turn.entity for turn in run.history().turns] == names * 3


@pytest.mark.parametrize("order", ["listed", "together"])
def test_a_rejected_turn_is_tried_again_and_a_failed_one_is_not(tmp_path, order):
    decisions = {"Ada": ["?", Speak(text="at last")], "Bo": lambda _: "?", "Cy": lambda _: 1 / 0}
    run, seen = run_checked(tmp_path, decisions, phases=[{"order": order}], until={"rounds": 1})
    turns = run.history().turns
    attempts = {"Ada": ["rejected", "executed"], "Bo": ["rejected"] * 3, "Cy": ["failed"]}
    in_order = dict.fromkeys(turn.entity for turn in turns)
    expected = [(number, name, status) for name in in_order for number, status in enumerate(attempts[name])]
    if order == "together":
        expected.sort(key=lambda attempt: attempt[0])
    assert [(turn.entity, turn.status) for turn in turns] == [attempt[1:] for attempt in expected]
    assert {(turn.t, turn.cycle) for turn in turns} == {(0, 1)}
    assert seen["Ada"][1].last.reason == reasons(run)[[turn.entity for turn in turns if turn.reason].index("Ada")]


def test_a_phase_in_which_nobody_can_act_is_passed_over_and_the_session_waits_if_all_are(tmp_path):
    run, _ = run_checked(
        tmp_path,
        {"Ada": talk, "Bo": talk},
        phases=[{"name": "a", "who": "Ada"}, {"name": "b", "who": "Bo"}],
        events=[{"at": 1, "pause": "Bo"}, {"at": 4, "pause": "Ada"}, {"at": 60, "resume": "Bo"}],
        until={"rounds": 3},
    )
    assert schedule_of(run) == [(0, 1, "a", "Ada"), (3, 2, "a", "Ada"), (60, 2, "b", "Bo"), (63, 3, "b", "Bo")]


def test_turns_in_phases_pass_the_gate(tmp_path):
    keys = {"phases": [{"order": "listed"}], "session": {"compute": 3}, "until": {"rounds": 3}}
    run, _ = run_checked(tmp_path, {"Ada": talk, "Bo": talk}, **keys)
    assert (run.turns, run.sessions[0].state, run.sessions[0].detail) == (3, "DORMANT", "had nothing left to do")
    run, _ = run_checked(tmp_path, {"Ada": talk, "Bo": talk}, events=[{"at": 100, "add_compute": 9}], **keys)
    assert schedule_of(run)[3:] == [(100, 3, "phase-1", "Ada"), (100, 3, "phase-1", "Bo")]


def test_a_descendant_has_the_phases_and_the_actions_of_its_founder(tmp_path):
    run, seen = run_checked(
        tmp_path,
        {"Ada": [Spawn(name="Kid", compute=5)], "Bo": ()},
        entity_keys={"Ada": {"actions": ["spawn", "wait"]}},
        session={"enable": ["spawn"]},
        phases=[{"name": "a", "who": "Ada", "order": "listed"}, {"name": "b", "who": "Bo"}],
        until={"rounds": 2},
    )
    assert [row[2:] for row in schedule_of(run)] == [("a", "Ada"), ("b", "Bo"), ("a", "Ada"), ("a", "Kid"), ("b", "Bo")]
    assert seen["Kid"][0].actions == ("spawn", "wait")


@pytest.mark.parametrize("phases", [[], [{"order": "together"}]])
def test_one_who_leaves_takes_no_more_turns_and_the_session_ends_when_all_have(tmp_path, phases):
    decisions = {"Ada": [Leave()], "Bo": [Wait(), Speak(text="Ada?", to=["Ada"]), Leave()]}
    events = [{"at": 1, "start": "Ada"}, {"at": 2, "pause": "Ada"}, {"at": 2, "resume": "Ada"}]
    run, _ = run_checked(tmp_path, decisions, session={"enable": ["leave"]}, phases=phases, events=events, until="1d")
    (session,) = run.sessions
    assert [(each.state, each.turns) for each in session.entities] == [("LEFT", 1), ("LEFT", 3)]
    assert (session.detail, session.t) == ("was left by all its entities", run.history().turns[-1].t)


def test_a_phrase_ends_the_session_when_an_entity_says_it_as_whole_words(tmp_path):
    lines = [Speak(text="no dealer"), Speak(text="no deal", to=["Nobody"]), Speak(text="Well, NO DEAL."), Wait()]
    run, _ = run_checked(
        tmp_path,
        {"Ada": lines, "Bo": ()},
        phases=[{"order": "listed"}],
        events=[{"at": 1, "say": "no deal"}],
        until={"said": "No deal", "rounds": 9},
    )
    assert [turn.entity for turn in run.history().turns] == ["Ada", "Bo", "Ada", "Ada"]
    assert run.sessions[0].detail == "reached its closing phrase"


def test_a_mention_is_found_among_many_names(tmp_path):
    crowd = {f"P{number}": () for number in range(60)}
    lines = {"Ada": [Speak(text="ask p7"), Speak(text="P70")]}
    phases = [{"who": "Ada", "cycles": 2}, {"who": ["P7", "P8"]}]
    _, seen = run_checked(tmp_path, crowd | lines, phases=phases, session={"window": 1}, until={"rounds": 1})
    assert [[each.text for each in seen[name][0].messages] for name in ("P7", "P8")] == [["ask p7", "P70"], ["P70"]]


def test_talk_between_moves_does_not_use_up_a_rounds_patience(tmp_path):
    def play(observation):
        return nullspace.EnvAct(move="defect") if observation.phase == "move" else talk(observation)

    run, _ = run_checked(
        tmp_path,
        {"Ada": play, "Bo": play},
        environment={"name": "prisoners_dilemma", "options": {"rounds": 2, "talk": True, "patience": 1}},
        phases=[{"name": "talk", "cycles": 2, "actions": ["speak"]}, {"name": "move", "order": "together"}],
        expect=[
            {"scores": {}, "have": {"missed": 0}},
            {"moves": {}, "count": 4},
            {"turns": {"phase": "talk"}, "count": 8},
        ],
    )
    assert run.ok, run.unmet
