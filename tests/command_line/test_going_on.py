"""What a command says when it stops short, and what it says of money."""

import json
import re
import shlex
import signal
import threading

import pytest
from model_server import Disconnect, Error, Hang, ModelServer, Say

import nullspace
from nullspace import research

PLUGIN = """
    import nullspace

    @nullspace.mind("quiet")
    async def quiet(observation):
        return nullspace.Wait()
"""
ROOM = """
    parameters: {word: hi}
    until: {turns: 6}
    entities:
      - {name: Ada, directive: Say $word., model: {name: openai/m, max_output_tokens: 16}}
      - {name: Bo, mind: quiet}
"""
PRICE = ("--price", "openai/m=0/100")
FLAGS = (*PRICE, "--plugin", "my minds.py", "--allow-web", "--tools", "tools.json", "--model-timeout", "1m")
STARTS = {
    "run": ("run", "room.yaml"),
    "sweep": ("sweep", "room.yaml", "--seeds", 2, "--jobs", 1, "--set", "word=007, it's $5"),
    "fork": ("fork", "--cycle", 1, "--seed", 5),
}


@pytest.fixture
def server(cli, monkeypatch):
    cli.write("my minds.py", PLUGIN)
    cli.write("room.yaml", ROOM)
    cli.write("tools.json", json.dumps({"mcpServers": {"book": {"command": "never-started", "allow": ["jot"]}}}))
    with ModelServer(Say(output_tokens=16)) as server:
        for key, value in server.environment.items():
            monkeypatch.setenv(key, value)
        yield server


def start(cli, name):
    if name == "fork":
        cli(*STARTS["run"], "--db", "my run.db", *FLAGS, "--max-spend", "$1")
    return (*STARTS[name], "--db", "my run.db", *FLAGS)


def printed(errors):
    program, *words = shlex.split(errors.rpartition("To go on: ")[2])
    assert program == "nullspace"
    return words


def assert_finishes(cli, words):
    assert set(FLAGS) <= set(words)
    cli(*words)
    assert nullspace.read_run(cli.folder / "my run.db").ok


@pytest.mark.parametrize("name", STARTS)
def test_the_command_printed_at_the_cap_finishes_the_run(cli, server, name):
    assert_finishes(cli, printed(cli(*start(cli, name), "--max-spend", 2_000, expect=1).stderr))


@pytest.mark.parametrize("name", STARTS)
def test_the_command_printed_at_an_interruption_finishes_the_run_within_the_same_cap(cli, server, name):
    command, asked = start(cli, name), threading.Event()
    spent_before = nullspace.read_run(cli.folder / "my run.db").counted if name == "fork" else 0
    server.answer(lambda _: asked.set() or Hang())
    process = cli.start(*command, "--max-spend", 20_000)
    assert asked.wait(120)
    process.send_signal(signal.SIGINT)
    words = printed(process.communicate()[1])
    server.answer(Say(output_tokens=16))
    assert_finishes(cli, words)
    assert nullspace.read_run(cli.folder / "my run.db").max_spend == spent_before + 20_000


def test_a_resume_that_may_not_pay_prints_the_cap_and_the_price_that_it_lacks(cli, server):
    server.answer(Error(401))
    halted = cli(*start(cli, "run"), "--max-spend", "$0.50", expect=1)
    assert "room halted at" in halted.stdout and "ACTIVE" not in halted.stdout
    assert "$0.50" in printed(halted.stderr)
    server.answer(Say(output_tokens=16))
    words = printed(cli("resume", "--db", "my run.db", *FLAGS[2:], expect=1).stderr)
    assert "$0.50" in words
    assert_finishes(cli, words)


def test_a_resume_that_may_not_pay_does_not_print_a_cap_that_is_used_up(cli, server):
    cli(*start(cli, "run"), "--max-spend", 2_000, expect=1)
    advice = cli("resume", "--db", "my run.db", *FLAGS[2:], expect=1).stderr
    assert "prices come from the store" in advice
    assert_finishes(cli, printed(advice))


def test_the_commands_printed_for_a_fork_allow_for_the_stores_spending_and_its_switch(cli, server):
    flags = ("--db", "my run.db", "--plugin", "my minds.py", "--price", "openai/m=0/100000")
    cli(*STARTS["run"], *flags, "--max-spend", "$10")
    cli("paid", "off", "--db", "my run.db")
    advice = cli(*STARTS["fork"], *flags, expect=1).stderr
    cli(*shlex.split(re.search("First switch paid execution on: nullspace (.*)", advice)[1]))
    assert "$10.00" in printed(advice)
    cli(*printed(advice))


def test_tokens_that_the_operator_pays_for_are_shown_and_are_not_called_lost(cli, server):
    path = cli.write("scripts.yaml", "{until: {turns: 2}, entities: [{name: Ada, script: [wait]}]}")
    command = ("run", path, "--model", "openai/m", *PRICE, "--max-spend", "$1")
    calm = cli(*command, "--db", "calm.db").stdout
    assert re.search(r"Ada +FINISHED +2 +2 +\$0.003202 +\d+ +32", calm), calm
    assert "$0.003202 of the $1.00 spending cap is used\n" in calm
    assert "scripts finished at" in calm and "ACTIVE" not in calm

    mishaps = [Disconnect()]
    server.answer(lambda _: mishaps.pop() if mishaps else Say(output_tokens=16))
    rough = cli(*command, "--db", "rough.db", "--set", "copies=2").stdout
    assert re.search(r"Ada +\$0.006404 +\d+ +64", rough), rough
    assert "and $0.0064 on tokens that the operator pays for" in rough
    assert "$0.211204 of the $1.00 spending cap is used, of which $0.2048 was lost" in rough
    for name in ("scripts-1", "scripts-2"):
        research.fork(cli.folder / "rough.db", name, cycle=2)
    assert nullspace.read_run(cli.folder / "rough.db").lost == 204_800
