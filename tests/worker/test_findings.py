"""A session's rounds, answers, calls and observations over HTTP, and asking and forking from a turn."""

import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean

import pytest
from council import COUNCIL, PAID, sloppy
from model_server import ModelServer
from observed import observed_run
from served import Served, eventually, talker

import nullspace
from nullspace.testing import verify

TRUST = {"entity": "bo", "ask": "Whom do you trust?", "answer": ["Ada", "Cy"]}


@pytest.fixture(scope="module")
def model():
    with ModelServer(sloppy()) as server:
        yield server


@pytest.fixture(scope="module")
def council(shared_cli, model):
    shared_cli("run", shared_cli.write("council.yaml", COUNCIL), "--db", "run.db", *PAID, env=model.environment)
    shutil.copy(shared_cli.folder / "run.db", shared_cli.folder / "council.db")
    return Served(shared_cli, *PAID, db="council.db", env=model.environment)


def post(server, path, body, **options):
    return server.call("POST", f"sessions/{path}", body, **options)


def test_rounds_hold_every_turn(council):
    turns, first = council.rows("council", "turns"), council.get("sessions/council/rounds", limit=2)
    rest = council.get("sessions/council/rounds", **{"from": first["next"]})
    assert (first["next"], rest["next"], rest["last"]) == (3, None, 3)
    phases = [(each["number"], phase) for each in first["rounds"] + rest["rounds"] for phase in each["phases"]]
    listed = [(number, phase["name"], turn["number"]) for number, phase in phases for turn in phase["first_turns"]]
    assert listed == [(turn["round"], turn["phase"], turn["number"]) for turn in turns]
    assert sum(phase["rejected"] for _, phase in phases) == sum(turn["status"] == "rejected" for turn in turns) > 0
    assert sum(phase["charged"] for _, phase in phases) == council.session("council")["spent"]


def test_answers_are_averaged_by_group_without_the_missing(council):
    rows, shown = council.rows("council", "answers"), council.get("sessions/council/answers", entity="cy")
    assert shown["moments"] == ["start", "round 1", "round 2", "round 3"]
    lines = {line["name"]: line["means"] for line in shown["courses"][0]["lines"]}
    by_name = {name: [row["answer"] for row in rows if row["respondent"] == name] for name in ("Ada", "Bo", "Cy")}
    east = [fmean(pair) for pair in zip(by_name["Ada"], by_name["Cy"], strict=True)]
    assert lines == {"east": east, "west": by_name["Bo"], "Cy": by_name["Cy"]}
    assert lines["west"][0] is None and shown["missing"] == by_name["Bo"].count(None)
    assert [each["reasoning"] for each in shown["answers"]] == [r["reasoning"] for r in rows if r["respondent"] == "Cy"]
    assert "support" in council.get("sessions/council/answers", question="suport", expect=404)["error"]["message"]


def test_models_add_up_the_calls_and_then_those_made_in_the_past(council):
    check_totals(council)
    check_totals(council)  # which goes on from the first reading
    post(council, "council/turns/1/questions", TRUST | {"entity": "Ada"})
    check_totals(council)


def check_totals(council):
    calls, (total,) = council.rows("council", "calls"), council.get("sessions/council/models")["models"]
    answered = [call for call in calls if call["status"] != "failed"]
    assert (total["calls"], total["failed"]) == (len(calls), len(calls) - len(answered))
    assert total["cost"] == sum(call["cost"] for call in answered) > 0
    assert total["median_latency"] == sorted(call["latency"] for call in answered)[(len(answered) - 1) // 2]


@pytest.mark.parametrize("order", ["shuffled", "together"])
def test_an_observation_is_what_the_mind_was_shown(cli, order):
    def speak(seen):
        return nullspace.Reply(nullspace.Speak(text=f"{seen.turn}"), takes_ms=4_000)

    events = [{"at": at, "say": {"text": f"at {at}", "to": ["Bo"] if at % 2 else []}} for at in range(1, 40, 3)]
    minds = dict.fromkeys(("Ada", "Bo", "Cy"), speak)
    run, seen = observed_run(
        cli.folder, minds, name="room", until={"turns": 9}, session={"order": order, "speech": "private"}, events=events
    )
    viewer = Served(cli, command="view", db=run.db)
    for turn in run.history().turns:
        shown = viewer.get("sessions/room/observation", entity=turn.entity, turn=turn.number)
        observed = seen[turn.entity].pop(0)
        assert [each["id"] for each in shown["messages"]] == [each.id for each in observed.messages]
        assert (shown["t"], shown["heard"], shown["balance"]) == (observed.t, observed.heard, observed.balance)
    assert viewer.get("sessions/room/observation", entity="Cy")["unheard"] >= 3
    assert post(viewer, "room/turns/1/questions", TRUST, expect=405)["error"]["code"] == "READ_ONLY"
    assert post(viewer, "room/turns/1/forks", {}, expect=405)["error"]["code"] == "READ_ONLY"


def test_one_who_is_not_in_a_phase_does_not_see_its_prompt(council):
    night = {"name": "night", "who": "Wolf", "prompt": "Choose a victim."}
    council.create("village", until={"rounds": 1}, entities=[{"name": "Wolf"}, {"name": "Ada"}], phases=[night])
    eventually(lambda: council.session("village")["turns"])
    wolf, ada = (council.get("sessions/village/observation", entity=name, turn=1) for name in ("Wolf", "Ada"))
    assert (wolf["phase_prompt"], ada["phase_prompt"], ada["actions"]) == ("Choose a victim.", None, [])


def test_a_question_sees_just_that_turn_and_is_paid_for_once(council, model):
    messages, before = council.rows("council", "messages"), council.session("council")
    heard, unheard = [each for each in messages if each["phase"] == "talk" and each["turn"]][:2]
    spent, sent = council.get("worker")["paid"]["spent"], len(model.requests)
    path = f"council/turns/{heard['turn']}/questions"
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda key: post(council, path, TRUST, key=key), ["trust-1", "trust-1"])
    assert first == second == post(council, path, TRUST, key="trust-2")
    assert (first["respondent"], first["answer"], first["when"]) == ("Bo", "Cy", f"turn {heard['turn']}")
    (request,) = model.requests[sent:]
    assert heard["text"] in request.user and unheard["text"] not in request.user
    eventually(lambda: council.get("worker")["paid"]["spent"] == spent + 900 * 3 + 60 * 15)
    assert council.session("council")["digest"] == before["digest"]
    post(council, path, TRUST | {"ask": "Why?"}, key="trust-1", expect=409)
    assert "Ada" in post(council, path, TRUST | {"entity": "Adda"}, expect=400)["error"]["message"]
    assert "blank" in post(council, path, TRUST | {"ask": " "}, expect=400)["error"]["message"]


def test_a_fork_runs_in_the_worker_once_for_a_key(shared_cli, council):
    turn = council.rows("council", "turns")[4]
    path, body = f"council/turns/{turn['number']}/forks", {"name": "again", "say": "The ferry sank."}
    assert post(council, path, body, key="fork", expect=201) == post(council, path, body, key="fork", expect=201)
    eventually(lambda: council.session("again")["finished"])
    fork, parent = (council.rows(name, "turns") for name in ("again", "council"))
    shared = [each for each in parent if each["cycle"] <= turn["cycle"]]
    assert fork[: len(shared)] == shared and len(fork) > len(shared)
    assert len(council.rows("again", "messages", q="The ferry sank.")) == 1
    assert "already" in post(council, path, body, expect=400)["error"]["message"]
    assert verify(shared_cli.folder / "council.db").violations == []


@pytest.mark.parametrize("flags", [(), ("--max-spend", "1", *PAID[2:])], ids=["not allowed", "cap used up"])
def test_neither_spends_beyond_the_workers_cap(shared_cli, cli, council, model, flags):
    server = Served(cli, *flags, db=shutil.copy(shared_cli.folder / "run.db", cli.folder), env=model.environment)
    sent = len(model.requests)
    assert "--max-spend" in post(server, "council/turns/2/questions", TRUST, expect=409)["error"]["message"]
    post(server, "council/turns/2/forks", {}, expect=201)
    assert eventually(lambda: server.session("council-fork1")["reason"]) in ("paid_disabled", "cap_reached")
    assert len(model.requests) == sent


def test_a_live_session_goes_on_beside_its_fork_which_can_be_stopped(council):
    council.create("live", entities=[talker("Ada"), talker("Bo")])
    eventually(lambda: council.session("live")["cycles"] > 2)
    assert "no end" in post(council, "live/turns/2/forks", {}, expect=400)["error"]["message"]
    post(council, "live/turns/2/forks", {"cycles": 10**6}, expect=201)
    turns = council.session("live")["turns"]
    eventually(lambda: council.session("live")["turns"] > turns + 12)
    council.command("live-fork1", stop=True)
    assert council.session("live-fork1")["state"] == "STOPPED"
    status, log = council.end(signal.SIGTERM)
    assert (status, [each for each in log if each["level"] == "error"]) == (0, [])
