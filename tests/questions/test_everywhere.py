"""Questions in replays, forks and sweeps, across a kill, under `serve`, and afterwards with `ask`."""

import json
import signal
import threading

import pytest
from model_server import Error, Hang, ModelServer, Say
from served import Served, eventually, talker
from surveyed import DEBATE, MODEL, PAYING, QUESTIONS, SUPPORT, WINNER, Panelist, is_question, reply_to

import nullspace
from nullspace import research
from nullspace.testing import FakeProvider, fuzz, run_scenario, simulate, sweep

MONEY = ("--price", "openai/m=1/10", "--price", "openai/big=1/10", "--max-spend", "$5")


def serve_reply(request):
    return Say(reply_to(request.system, request.user, request.schema))


def test_a_providers_fault_leaves_the_run_unfinished_and_is_no_answer(debate):
    run = debate([WINNER | {"judge": MODEL}], Panelist(["bad_key"]))
    assert (run.ok, run.sessions[0].reason, run.history().answers) == (False, "bad_key", [])
    model = Panelist()
    resumed = nullspace.resume(run.db, model_provider=model, **PAYING)
    assert resumed.ok and resumed.sessions[0].digest == run.sessions[0].digest
    assert len(resumed.history().answers) == 1 and model.turns == []


def test_an_error_in_asking_does_not_reach_the_session(debate):
    def reply(system, user, schema):
        return 1 / 0 if is_question(schema) else reply_to(system, user, schema)

    model, calm = Panelist(reply=reply), Panelist()
    run, plain = debate(QUESTIONS, model), debate([], calm)
    assert (run.sessions[0].reason, run.sessions[0].finished) == ("crashed", False)
    assert run.history().events == plain.history().events and len(model.turns) == len(calm.turns)


def test_a_replay_gives_the_same_answers_and_refuses_to_give_them_to_another_question(debate):
    recorded, model = debate(QUESTIONS), Panelist()
    replayed = debate(QUESTIONS, model, replay=recorded.db)
    assert replayed.ok and replayed.history().answers == recorded.history().answers
    assert debate(QUESTIONS[1:], model, replay=replayed.db).ok
    reworded = debate([SUPPORT | {"ask": "Do you oppose it?"}], model, replay=recorded.db)
    shorter = debate([SUPPORT], model, {"until": {"rounds": 1}}, replay=recorded.db)
    for run in (reworded, shorter):
        assert (run.sessions[0].reason, run.history().answers) == ("replay_differs", [])
    assert model.questions == []


def test_a_fork_keeps_the_answers_of_the_shared_past_and_asks_the_rest(debate):
    parent, model = debate(QUESTIONS), Panelist()
    same = research.fork(parent.db, round=1, model_provider=model, **PAYING)
    assert same.ok and same.history().answers == parent.history().answers
    assert model.questions and not any("It is now the start" in each.user for each in model.questions)
    model = Panelist()
    changed = research.fork(parent.db, round=1, say="It will cost double.", model_provider=model, **PAYING)
    shared = [row for row in changed.history().answers if row.when in ("start", "round 1")]
    assert len(shared) == 6 and shared == parent.history().answers[:6]
    assert all("It will cost double." in each.user for each in model.questions)


@pytest.mark.parametrize("clock", ["virtual", "wall"])
def test_the_simulators_faults_break_no_invariant(clock):
    scenario = nullspace.build_scenario(**DEBATE, questions=QUESTIONS)

    async def trial():
        await run_scenario(scenario, clock=clock)

    fuzz(trial, seeds=8)


def test_a_killed_run_asks_what_it_had_missed(cli, debate):
    cli.write("scenario.json", json.dumps(DEBATE | {"questions": QUESTIONS}))
    judged = threading.Event()

    def hang_on_the_judge(request):
        if "Who argued better?" not in request.user or judged.is_set():
            return serve_reply(request)
        judged.set()
        return Hang()

    with ModelServer(hang_on_the_judge) as server:
        process = cli.start("run", "scenario.json", "--db", "run.db", *MONEY, env=server.environment)
        assert judged.wait(60)
        eventually(lambda: len(nullspace.read_run(cli.folder / "run.db").history().answers) == 15)
        process.send_signal(signal.SIGKILL)
        process.wait()
        (session,) = cli.json("status", "--db", "run.db")["sessions"]
        assert (session["finished"], session["reason"]) == (False, "questions_open")
        before = len(server.requests)
        assert "winner" in cli("resume", "--db", "run.db", *MONEY, env=server.environment).stdout
        assert all("Who argued better?" in request.user for request in server.requests[before:])
    assert nullspace.read_run(cli.folder / "run.db").history().answers == debate(QUESTIONS).history().answers


def test_a_sweep_on_processes_is_asked_during_and_after_and_has_measures_of_both(cli):
    judge = WINNER | {"judge": "openai/big", "correct": "$truth"}
    study = DEBATE | {"parameters": {"truth": "Pro"}, "grid": {"truth": ["Pro", "Con"]}, "questions": [judge]}
    cli.write("study.json", json.dumps(study))
    cli.write(
        "later.yaml", "- {name: later, ask: Was $truth right?, of: debaters, answer: [Pro, Con], correct: $truth}"
    )

    def side_with_pro(request):
        return Say({"answer": "Pro"}) if is_question(request.schema) else serve_reply(request)

    with ModelServer(side_with_pro) as server:
        cli("sweep", "study.json", "--db", "s.db", "--seeds", 2, "--jobs", 2, *MONEY, env=server.environment)
        ask = ("ask", "--db", "s.db", "--questions", "later.yaml", *MONEY[:4])
        assert "paid_disabled" in cli(*ask, env=server.environment, expect=1).stderr
        assert "cap_reached" in cli(*ask, "--max-spend", 10, env=server.environment, expect=1).stderr
        first = cli.json(*ask, "--max-spend", 6000, env=server.environment)
        again = cli.json(*ask, "--max-spend", 6000, env=server.environment)
    assert len(first["answers"]) == 8 and first["spent"] == 8 * 300
    assert again == first | {"spent": 0}
    means = {(row["truth"], row["measure"]): row["mean"] for row in cli.rows("s.db", "summary")}
    assert [means[truth, f"{name}:correct"] for name in ("winner", "later") for truth in ("Pro", "Con")] == [1, 0, 1, 0]


def test_ask_fills_in_each_sessions_case(debate):
    cases = [{"claim": "It costs $x", "truth": "yes"}, {"claim": "It is free", "truth": "no"}]
    run = debate([], changes={"cases": cases, "description": "$claim"})
    model = Panelist(reply=lambda system, user, schema: '{"answer": "yes"}')
    keys = {"judge": MODEL, "answer": ["yes", "no"], "correct": "$truth"}
    survey = nullspace.ask(run.db, "True or not: $claim", model_provider=model, **keys, **PAYING)
    assert [row.correct for (row,) in survey.answers.values()] == [True, False]
    assert sum("True or not: It costs $x" in request.user for request in model.questions) == 1


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"of": "left"}, "'left'"),
        ({"answer": ["y", "n"], "correct": "$truth"}, "maybe"),
        ({"name": "q-odd"}, "another"),
    ],
)
def test_ask_asks_no_case_unless_it_can_ask_the_last(tmp_path, keys, complaint):
    cases = [{"side": "left", "truth": "y", "tag": "usual"}] * 12 + [{"side": "left", "truth": "maybe", "tag": "odd"}]
    cases[-1]["side"] = "right" if "of" in keys else "left"
    scenario = nullspace.build_scenario(
        cases=cases,
        until={"turns": 1},
        entities=[{"name": "Ada", "group": "$side", "directive": "The truth is $truth."}],
        questions=[{"name": "q-$tag", "ask": "Well?"}],
    )
    run = nullspace.run(scenario, db=tmp_path / "run.db")
    with pytest.raises(nullspace.BadInput, match=complaint):
        nullspace.ask(run.db, "Is it so?", **keys)
    assert {row.question for row in run.history(run.sessions[0].name).answers} == {"q-usual"}


def test_ask_refuses_what_it_cannot_do(debate):
    db, options = debate([SUPPORT]).db, PAYING | {"model_provider": Panelist()}
    with pytest.raises(nullspace.BadInput, match="another question called 'support'"):
        nullspace.ask(db, "Something else?", name="support", **options)
    with pytest.raises(nullspace.BadInput, match="no session lasted"):
        nullspace.ask(db, "Well?", at="1h", **options)
    with pytest.raises(nullspace.BadInput, match=r"^of\[0\]: unknown name"):
        nullspace.ask(db, "Well?", of="Nobody", **options)


def test_a_worker_asks_on_the_wall_clock_and_a_stop_cancels_a_question(cli):
    def reply(request):
        if "Hanging?" in request.user:
            return Hang()
        return Say({"answer": "Pro"}) if "Who argued" in request.user else Error(401, "no")

    with ModelServer(reply) as server:
        worker = Served(cli, *MONEY, env=server.environment)
        entities = [talker("Pro", answers={"mood": [1, 2, 3]})]
        mood = {"name": "mood", "ask": "Mood?", "answer": "number", "when": ["start", "0.2s", "end"]}
        worker.create("room", entities=entities, until={"time": "1s"}, questions=[mood, WINNER | {"judge": MODEL}])
        eventually(lambda: worker.session("room")["finished"])
        assert [row["answer"] for row in worker.rows("room", "answers")] == [1, 2, 3, "Pro"]

        hanging = {"name": "q", "ask": "Hanging?", "judge": MODEL, "when": "start"}
        worker.create("held", entities=entities, until={"forever": True}, questions=[hanging])
        eventually(lambda: any("Hanging?" in request.user for request in server.requests))
        worker.command("held", stop=True)
        (row,) = eventually(lambda: worker.rows("held", "answers"))
        assert row["reason"] == "the operator stopped it"

        refused = {"name": "q", "ask": "Well?", "judge": MODEL}
        worker.create("late", entities=entities, until={"turns": 1}, questions=[refused])
        eventually(lambda: worker.session("late")["reason"] == "bad_key")
        assert not worker.session("late")["finished"]
        worker.end(signal.SIGTERM)
        server.answer(Say({"answer": "Fine."}))
        worker = Served(cli, *MONEY, env=server.environment)
        eventually(lambda: worker.session("late")["finished"])
        assert [row["answer"] for row in worker.rows("late", "answers")] == ["Fine."]


def test_a_session_may_be_deleted_just_as_the_reply_to_its_question_is_read_back():
    question = {"name": "mood", "ask": "How are things?", "answer": ["good", "bad"]}
    scenario = nullspace.build_scenario(
        until={"turns": 1}, entities=[{"name": "Ada", "model": MODEL}], questions=[question]
    )

    async def trial():
        await run_scenario(scenario, model_provider=FakeProvider())

    # The worker is frozen at each point in turn, for less than its lease, while the deletion erases the session's rows.
    points = sweep(trial, "delete").faults["delete"]
    tallies = [simulate(trial, f"pause:29@point:{point}, delete@point:{point + 1}") for point in range(1, points)]
    assert tallies and all(tally.faults == {"pause": 1, "delete": 1} for tally in tallies)
