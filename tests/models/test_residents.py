"""Residents on models, with the board and with a real MCP server."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import trio
from model_server import Disconnect, Error, Hang, Say
from served import eventually

import nullspace
from nullspace import research
from nullspace.models import inspect

SCENARIO = """
    until: 10m
    residents: [{name: Iris, role: Keep the minutes., model: local/m}]
    entities:
      - name: Ada
        script: [{action: write_artifact, path: /room/a.md, content: the budget is 12}]
    events: [{at: 1m, say: {text: what is the budget?, to: [Iris]}}]
"""
WAIT = Say({"action": "wait", "reason": "idle"})


def tool(name, **arguments):
    return Say({"action": "call_tool", "tool": f"book.{name}", "arguments": json.dumps(arguments)})


@pytest.fixture
def tools(tmp_path):
    book = {
        "command": sys.executable,
        "args": [str(Path(__file__).with_name("notebook_server.py"))],
        "env": {"NOTEBOOK": str(tmp_path / "notebook"), "NOTEBOOK_TOKEN": "tool-secret-123"},
        "allow": ["jot", "peek"],
    }
    (tmp_path / "tools.json").write_text(json.dumps({"mcpServers": {"book": book}}))
    return tmp_path / "tools.json"


def results(run):
    return [(row.result, row.reason) for row in run.history().rows("runs")]


def assert_replays(play, server, live, scenario=SCENARIO):
    calls = len(server.requests)
    assert play(scenario, replay=live.db).sessions[0].digest == live.sessions[0].digest
    assert len(server.requests) == calls


def test_a_resident_keeps_its_agenda_reads_answers_and_is_charged(play, server, paid_model):
    server.answer(
        Say({"action": "choose_next", "agenda": "answer questions"}),
        WAIT,
        Say({"decision": {"action": "read_artifact", "path": "/room/a.md", "agenda": None}}),
        Say({"action": "speak", "text": "12", "to": ["Nobody"]}),
        Say({"action": "speak", "text": "12", "reply_to": 1}),
        WAIT,
    )
    scenario = SCENARIO.replace("local/m", paid_model)
    run = play(scenario, max_spend="$1", prices=f"{paid_model}=1/10")
    assert [(each.sender, each.text, each.reply_to) for each in run.history().messages][1:] == [("Iris", "12", 1)]
    after_reading, after_refusal = server.requests[3:5]
    for expected in ("answer questions", "what is the budget?", "the budget is 12"):
        assert expected in after_reading.user
    assert "unknown recipient" in after_refusal.user
    assert run.sessions[0].spent - run.turns == 6 * 301
    assert inspect(run.db, 4, resident="iris").prompt == after_reading.user
    assert_replays(play, server, run, scenario)


def test_bad_replies_are_explained_and_then_block_the_resident(play, server):
    server.answer(Say("hmm"), WAIT, Say({"action": "call_tool", "tool": "x"}), Say(finish="truncated"), Say("[]"))
    run = play(SCENARIO)
    assert "not valid JSON" in server.requests[1].user
    assert results(run) == [("waiting", "idle"), ("blocked", "invalid_result")]
    assert len(server.requests) == 5


@pytest.mark.parametrize(
    ("replies", "share", "ok"),
    [([Say("hmm")], 1, False), ([Say("hmm"), WAIT], 0.5, True), ([WAIT, Say("hmm")], 0.75, True), ([WAIT], 0, True)],
)
def test_a_result_counts_a_residents_rejected_replies(play, server, replies, share, ok):
    server.answer(*replies)
    said = "events: [{at: 1m, say: {text: hello, to: [Iris]}}]" if replies[0] is WAIT else ""
    run = play(f"{{until: 10m, residents: [{{name: Iris, role: Help., model: local/m}}], {said}}}")
    assert run.ok == ok
    assert {each.rejected for each in research.read_study(run.db).summary} == {share}


def test_a_resident_that_never_waits_cannot_stop_the_clock(play, server):
    server.answer(Say({"action": "speak", "text": "and another thing"}))
    assert play(SCENARIO.replace("10m", "70s")).ok
    assert len(server.requests) == 70 // 5


def test_only_allowed_tools_are_called_and_each_call_is_journalled(play, server, tools):
    server.answer(tool("jot", line="one"), tool("burn"), tool("jot", wrong=1), WAIT)
    run = play(SCENARIO, tools=tools)
    assert "book.jot" in server.requests[0].system and "burn" not in server.requests[0].system
    assert "noted with [redacted]; provider key: None" in server.requests[1].user
    assert '"ok":false' in server.requests[3].user
    assert [row.receiver for row in run.history().rows("publications")] == ["tools", "tools"]
    assert b"tool-secret" not in run.db.read_bytes()
    assert_replays(play, server, run)
    assert tools.with_name("notebook").read_text() == "one\n"


@pytest.mark.parametrize(
    ("call", "after_restart"),
    [(tool("jot", line="die"), ("blocked", "unreconciled")), (tool("peek"), ("waiting", "idle"))],
)
def test_a_call_that_got_no_answer_is_in_doubt_unless_it_changes_nothing(play, server, tools, call, after_restart):
    server.answer(call, WAIT)
    scenario = SCENARIO.replace("events: [", "events: [{at: 5m, start: Iris}, ")
    run = play(scenario, tools=tools)
    first, second = run.history().rows("runs")
    assert (first.result, first.uncertain) == ("blocked", True)
    assert (second.result, second.reason) == after_restart
    assert_replays(play, server, run, scenario)


def test_a_stop_before_a_step_lands_keeps_its_tool_from_being_called(play, server, tools):
    server.answer(tool("jot", line="late"))
    run = play(SCENARIO.replace("events: [", "events: [{at: 2s, stop: Iris}, "), tools=tools)
    assert results(run)[0][0] == "stopped"
    assert not tools.with_name("notebook").exists()


@pytest.mark.parametrize(
    ("book", "message"),
    [({"command": "x"}, "list the tools"), ({"allow": ["a"]}, '"command" or "url"'), ({"alow": []}, "did you mean")],
)
def test_a_faulty_tools_file_is_bad_input(play, server, tools, book, message):
    tools.write_text(json.dumps({"mcpServers": {"book": book}}))
    with pytest.raises(nullspace.BadInput, match=message):
        play(SCENARIO, tools=tools)


def test_a_tool_server_that_does_not_start_halts_the_run(play, server, tools):
    tools.write_text(json.dumps({"mcpServers": {"book": {"command": str(tools.with_name("absent")), "allow": ["a"]}}}))
    run = play(SCENARIO, tools=tools)
    assert (run.sessions[0].reason, server.requests) == ("tools_unavailable", [])
    with pytest.raises(nullspace.BadInput, match="--tools"):
        nullspace.resume(run.db)


def test_a_tool_server_that_refuses_its_token_says_so(play, server, tools):
    server.answer(Error(401))
    tools.write_text(json.dumps({"mcpServers": {"book": {"url": f"{server.url}/mcp", "allow": ["a"]}}}))
    assert "cannot reach the MCP server 'book': HTTP 401" in play(SCENARIO, tools=tools).sessions[0].detail


def test_an_outage_halts_a_resident_without_blocking_it(play, server):
    server.answer(Say({"action": "speak", "text": "hello"}), Error(401), WAIT)
    halted = play(SCENARIO)
    assert halted.sessions[0].reason == "bad_key"
    assert_replays(play, server, halted)
    finished = nullspace.resume(halted.db)
    assert results(finished)[-1] == ("waiting", "idle")
    assert_replays(play, server, finished)


def test_a_paid_resident_that_was_kept_out_replays(play, server):
    scenario = SCENARIO.replace("local/m", "openai/gpt-4o-mini")
    live = play(scenario)
    assert results(live) == [("blocked", "paid_disabled")]
    assert_replays(play, server, live, scenario)


def test_a_run_that_was_killed_in_the_middle_of_a_step_goes_on_as_if_it_had_not(cli, play, server):
    def answer(request):
        if "You are a resident" in request.system:
            return Say({"action": "speak", "text": "hello"}) if "It is now the start" in request.user else WAIT
        return Say() if server.hanging.is_set() else Hang()

    server.answer(answer)
    scenario = (
        "until: 5m\nresidents: [{name: Iris, model: local/m}]\nentities: [{name: Bo, first_turn: 2, model: local/m}]"
    )
    process = cli.start("run", cli.write("scenario.yaml", scenario), "--db", "killed.db")
    assert server.hanging.wait(60)
    process.kill()
    process.wait()
    live = nullspace.resume(cli.folder / "killed.db")
    assert live.sessions == play(scenario).sessions
    assert_replays(play, server, live, scenario)


def test_a_failed_call_halts_the_session_uncharged_and_is_asked_again(play, server):
    server.answer(Error(400, message="the prompt is too long"), WAIT)
    halted = play(SCENARIO)
    assert (halted.sessions[0].reason, halted.sessions[0].spent) == ("provider_error", 0)
    assert "too long" in inspect(halted.db, resident="Iris").reason
    live = nullspace.resume(halted.db)
    assert live.sessions == play(SCENARIO).sessions
    assert_replays(play, server, live)


@pytest.mark.parametrize(("broken", "state"), [(3, "waiting"), (4, "blocked")])
async def test_a_live_resident_outlasts_a_few_broken_connections(tmp_path, server, broken, state):
    server.answer(*[Disconnect()] * broken, WAIT)
    scenario = nullspace.build_scenario(until={"forever": True}, residents=[{"name": "Iris", "model": "local/m"}])
    async with nullspace.open_worker(tmp_path / "live.db", model_backoff_s=0.001) as worker:
        session = await worker.create(scenario, name="desk")
        with trio.fail_after(30):
            while (iris := (await session.status()).residents[0]).status not in ("waiting", "blocked"):
                await trio.lowlevel.checkpoint()
    assert (iris.status, len(server.requests)) == (state, 4)


def test_a_server_file_is_read_as_other_clients_write_it(play, server, tools):
    book = json.loads(tools.read_text())["mcpServers"]["book"]
    book |= {"allow": ["leaf", "ponder"], "disabled": False, "timeout": 8000, "autoApprove": ["burn"], "type": "stdio"}
    tools.write_text(
        json.dumps({"mcpServers": {"book": book, "old": {"command": "no-such-program", "disabled": True}}})
    )
    server.answer(Say({"action": "call_tool", "tool": "book.leaf", "arguments": {}}), WAIT)
    assert play(SCENARIO, tools=tools).ok
    assert "the first page" in server.requests[1].user
    assert "burn" not in server.requests[0].system


def test_a_server_of_the_type_sse_is_called_within_its_timeout(play, server, tools):
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        port = spare.getsockname()[1]
    program = [sys.executable, Path(__file__).with_name("notebook_server.py")]
    notebook = subprocess.Popen(program, env=os.environ | {"NOTEBOOK_SSE_PORT": str(port)})

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    book = {"type": "sse", "url": f"http://127.0.0.1:{port}/sse", "timeout": 2, "allow": ["leaf", "ponder"]}
    tools.write_text(json.dumps({"mcpServers": {"book": book}}))
    server.answer(tool("leaf"), tool("ponder"), WAIT)
    try:
        eventually(is_listening)
        run = play(SCENARIO, tools=tools)
    finally:
        notebook.kill()
        notebook.wait()
    assert "the first page" in server.requests[1].user
    assert "gave no answer" in inspect(run.db, 2, resident="Iris").tool_call["failure"]


def test_a_residents_sloppy_reply_is_read(play, server):
    server.answer(Say("Sure! {'action': 'Speak', 'to': '@ada', 'text': 'Twelve.',}"), WAIT)
    assert (play(SCENARIO).history().messages[0].to, len(server.requests)) == (("Ada",), 3)
