"""Only a command's own `--max-spend` lets it pay, and no command changes another's permission."""

import pytest
from model_server import Error, Hang, Say
from served import Served, eventually

import nullspace
from nullspace_actors.units import dollars

MODEL = "{name: openai/m, max_output_tokens: 100}"
SOLO = f"until: {{turns: 6}}\nentities: [{{name: Ada, model: {MODEL}}}, {{name: Bo}}]"
PRICE = "openai/m=0/10"
CALL = 1001


@pytest.fixture
def halted(play, server):
    server.answer(Say(output_tokens=100))
    run = play(SOLO, max_spend=CALL + 10, prices=PRICE)
    assert (len(server.requests), run.sessions[0].reason) == (1, "cap_reached")
    return run


def test_a_stored_cap_pays_for_nothing_and_the_free_minds_wait_too(play, server):
    server.answer(Say(), Error(401), Say())
    run = play(SOLO, max_spend="$5", prices=PRICE)
    again = nullspace.resume(run.db)
    assert (len(server.requests), again.sessions[0].reason) == (2, "paid_disabled")
    assert again.sessions[0].digest == run.sessions[0].digest


def test_a_stored_price_must_be_given_again(halted, server):
    with pytest.raises(nullspace.BadInput, match=f"--price {PRICE}"):
        nullspace.resume(halted.db, max_spend="$1")
    assert (len(server.requests), nullspace.read_run(halted.db).max_spend) == (1, CALL + 10)
    assert nullspace.resume(halted.db, max_spend="$1", prices=PRICE).ok


def test_a_mistyped_recording_leaves_the_run_resumable(halted):
    with pytest.raises(nullspace.BadInput, match="no store"):
        nullspace.resume(halted.db, replay="typo.db")
    assert nullspace.resume(halted.db, max_spend="$1", prices=PRICE).ok


def test_a_refused_resume_changes_nothing_and_a_kill_costs_only_what_was_sent(cli, server):
    server.answer(Hang())
    cli.write("s.yaml", f"copies: 50\nuntil: {{turns: 1}}\nentities: [{{name: Ada, model: {MODEL}}}]")
    flags = ("--db", "s.db", "--price", PRICE, "--model-concurrency", 3)
    process = cli.start("run", "s.yaml", *flags, "--max-spend", 50 * CALL)
    eventually(lambda: len(server.requests) == 3)
    assert "already being run" in cli("resume", *flags, "--max-spend", "$9", expect=1).stderr
    assert nullspace.read_run(cli.folder / "s.db").max_spend == 50 * CALL
    assert nullspace.read_run(cli.folder / "s.db").cut_off == 0  # the calls may yet be answered, for less
    process.kill()
    process.wait()
    assert f"{dollars(3 * CALL)} of the " in cli("status", "--db", "s.db").stdout
    resumed = nullspace.resume(cli.folder / "s.db")
    assert (resumed.counted, resumed.cut_off) == (3 * CALL, 0)


def test_what_each_kill_lost_is_still_shown_after_the_next(cli, server):
    server.answer(Hang())
    cli.write("s.yaml", f"copies: 5\nuntil: {{turns: 1}}\nentities: [{{name: Ada, model: {MODEL}}}]")
    flags = ("--db", "s.db", "--price", PRICE, "--model-concurrency", 2, "--max-spend", 50 * CALL)
    for kills, command in enumerate([("run", "s.yaml"), ("resume",), ("resume",)], 1):
        process = cli.start(*command, *flags)
        eventually(lambda kills=kills: len(server.requests) == 2 * kills)
        process.kill()
        process.wait()
        run = nullspace.read_run(cli.folder / "s.db")
        assert run.counted + run.cut_off == 2 * kills * CALL
        assert run.lost + run.cut_off >= 2 * kills * (CALL - 1)  # a turn's own credit is no call's


@pytest.mark.parametrize("switched_off", [False, True])
def test_a_fork_leaves_a_served_stores_switch_and_cap_alone(cli, server, switched_off):
    server.answer(Say(output_tokens=100))
    worker = Served(cli, "--max-spend", 2 * CALL, "--price", PRICE)
    scenario = f"until: 9d\nentities: [{{name: Ada, heartbeat: 1h, model: {MODEL}}}]"
    worker.create("s", scenario=scenario)
    eventually(lambda: worker.session("s")["turns"] == 1)
    if switched_off:
        cli("paid", "off", "--db", "worker.db")
        eventually(lambda: not worker.get("worker")["paid"]["on"])
    cli("fork", "--db", "worker.db", "--cycle", 1, "--max-spend", 3 * CALL, "--price", PRICE, expect=1)
    assert len(server.requests) == (1 if switched_off else 4)
    paid = worker.get("worker")["paid"]
    assert (paid["on"], paid["cap"], nullspace.read_run(cli.folder / "worker.db").max_spend) == (
        not switched_off,
        2 * CALL,
        2 * CALL,
    )
    if not switched_off:
        worker.create("t", scenario=scenario)
        eventually(lambda: worker.session("t")["turns"] == 1)


def test_a_calling_mind_is_answered_from_the_recording(play):
    calls = []

    class Oracle(nullspace.CallingMind):
        def plan(self, observation):
            async def send():
                calls.append(observation.turn)
                if len(calls) == 2:
                    raise OSError("no line")
                return nullspace.Reply(nullspace.Speak(text=f"call {len(calls)}"), cost=40, mind_state=len(calls))

            return nullspace.Call(send, worst_case=99, paid=True)

    scenario = "until: {turns: 4}\nentities: [{name: Ada, mind: oracle}]"
    live = play(scenario, minds={"oracle": Oracle}, max_spend="$1")
    again = play(scenario, minds={"oracle": Oracle}, replay=live.db)
    assert (again.sessions, calls) == (live.sessions, [0, 1, 2, 3])


def test_sessions_that_the_cap_halts_at_different_amounts_are_counted_together(cli, server):
    scenario = (
        f"parameters: {{aim: a}}\nuntil: {{turns: 1}}\nentities: [{{name: Ada, directive: $aim, model: {MODEL}}}]"
    )
    cli.write("s.yaml", scenario)
    flags = ("--db", "s.db", "--price", "openai/m=100/100", "--max-spend", 5)
    said = cli("sweep", "s.yaml", "--grid", f"aim=short,{'long' * 100}", "--jobs", 1, *flags, expect=1).stderr
    assert said.count("could not go on") == 1 and "2 sessions could not go on: cap_reached" in said
