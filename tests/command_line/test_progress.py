"""A long command says how far it has come, on standard error."""

import json
import os
import pty
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from model_server import Hang, ModelServer, Say

import nullspace
from nullspace.runs.progress import RunTally, TallySum, share_done
from nullspace_actors.scenario.opening import opening_state
from stores import open_reader

PAID = ("--max-spend", "$1", "--price", "openai/m=1/1")
SPEECH = Say({"action": "speak", "text": "hello"})
CROWD = """
    until: {rounds: 4}
    session: {turn_cost: 0}
    entities: [{name: P, count: 3, model: openai/m}]
    phases: [{order: together}]
"""


def first_round_only(request):
    return SPEECH if "This is your first turn" in request.user else Hang()


def line_with(process, start):
    """The first line of progress that starts so. The process is then interrupted."""
    line = next(line for line in process.stderr if line.startswith(start))
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    return line


def test_a_log_gets_plain_lines_and_standard_output_is_left_alone(cli):
    cli.write("crowd.yaml", CROWD)
    one, two = "3 calls done, 3 in flight; $0.00036 spent; about ", "6 calls done, 6 in flight; $0.00072 spent; about "
    with ModelServer(SPEECH) as server:
        cli("run", "crowd.yaml", "--db", "parent.db", *PAID, env=server.environment)
        server.answer(first_round_only)
        commands = {
            ("run", "crowd.yaml", "--db", "a.db"): one,
            ("fork", "--db", "parent.db", "--cycle", 0, "--json"): one,
            ("sweep", "crowd.yaml", "--seeds", 2, "--jobs", 2, "--db", "b.db", "--json"): f"0 of 2 cells done; {two}",
        }
        started = [cli.start(*command, *PAID, env=server.environment) for command in commands]
        with ThreadPoolExecutor() as pool:
            lines = list(pool.map(line_with, started, commands.values()))
    assert all(re.fullmatch(r"[ -~]+ about \d+ (s|min) left\n", line) for line in lines)
    transcript, *as_json = (process.stdout.read() for process in started)
    assert re.fullmatch(r".*round 1.*\n( +0:00  P-\d: hello\n){3}.*round 2.*\n", transcript)
    assert as_json == ["", ""]


def test_a_terminal_gets_a_bar_while_the_json_goes_to_its_pipe(cli):
    cli.write("crowd.yaml", CROWD)
    screen, terminal = pty.openpty()
    with ModelServer(Say(delay_s=0.5)) as server:
        cli("run", "crowd.yaml", "--db", "a.db", "--max-spend", 1, *PAID[2:], env=server.environment, expect=1)
        command = [*cli.command, "resume", "--db", "a.db", "--json", *PAID]
        environment = os.environ | server.environment | {"TERM": "xterm", "COLUMNS": "120"}
        done = subprocess.run(command, cwd=cli.folder, env=environment, stdout=subprocess.PIPE, stderr=terminal)
    shown = os.read(screen, 2**16).decode()
    os.close(screen)
    os.close(terminal)
    assert json.loads(done.stdout)["sessions"][0]["turns"] == 12
    assert re.search(r"\x1b\[2K.*\d+ calls? done, \d in flight", shown)


@pytest.mark.parametrize(
    ("more", "share"),
    [
        ({"until": {"turns": 16}}, 0.25),
        ({"until": {"cycles": 4, "turns": 1000}}, 0.5),
        ({"until": {"rounds": 5}, "phases": [{"cycles": 2}]}, 0.2),
        ({"until": 300, "phases": [{"every": 30}]}, 0.1),
        ({"until": "1h", "environment": {"name": "prisoners_dilemma", "options": {"rounds": 8}}}, 0.25),
        ({"until": {"said": "done"}}, 0),
    ],
)
def test_a_session_is_as_far_as_its_nearest_limit(tmp_path, more, share):
    action = {"action": "env_act", "move": "defect"} if "environment" in more else {"action": "wait"}
    entities = [{"name": "P", "count": 2, "repeat": True, "script": [action]}]
    scenario = nullspace.build_scenario(entities=entities, **more)
    assert share_done(scenario, opening_state(scenario, scenario.name)) == 0
    four_turns = nullspace.build_scenario(entities=entities, **more | {"until": {"turns": 4}})
    with open_reader(nullspace.run(four_turns, db=tmp_path / "a.db").db) as reader:
        state = reader.state(reader.session(None))
    assert share_done(scenario, state) == 1
    state.ended = None
    assert share_done(scenario, state) == pytest.approx(share)


def test_a_lost_process_leaves_its_calls_counted_and_none_in_flight():
    sums = []
    tallies = TallySum(sums.append)
    with tallies.part() as lost:
        lost(RunTally(calls=5, in_flight=2, spent=50, work_done=0.5, under_way=0.5))
    with tallies.part() as successor:
        successor(RunTally(calls=1, in_flight=1, spent=10, work_done=0.25, under_way=0.75))
    assert sums[-1] == RunTally(calls=6, in_flight=1, spent=60, work_done=0.75, under_way=0.75)
