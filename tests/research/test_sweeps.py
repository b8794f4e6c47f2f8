import json
import signal
import sqlite3
import time
from contextlib import closing

import psutil
import pytest
from model_server import ModelServer, Say
from research_samples import CHAT, PAID, digests, needs_ray, wait_until

import nullspace
from nullspace import BadInput, research


@pytest.fixture
def chat(cli):
    return cli.write("chat.yaml", CHAT)


def test_results_do_not_depend_on_the_number_of_processes(cli, chat):
    one, three = (
        cli.json("sweep", chat, "--seeds", 3, "--grid", "size=2..3", "--jobs", jobs, "--db", f"{jobs}.db")
        for jobs in (1, 3)
    )
    assert one | {"db": ""} == three | {"db": ""}
    assert list(digests(one)) == [f"chat-size={size}-{replicate}" for size in (2, 3) for replicate in (1, 2, 3)]
    assert len(set(digests(one).values())) == 6
    assert one["turns"] == sum(each["turns"] for each in one["sessions"]) == 6 * 12
    assert cli.json("status", "--db", "3.db")["sessions"] == one["sessions"]


def test_a_cell_can_be_run_alone(chat, tmp_path):
    study = research.sweep(chat, seeds=2, grid={"size": [2, 4]}, jobs=1, db=tmp_path / "sweep.db")
    alone = nullspace.load_scenario(chat, {"size": 4, "name": "chat-size=4-2"})
    assert nullspace.run(alone, db=tmp_path / "alone.db").sessions == study.sessions[3:]


def test_a_sweep_is_extended_without_running_a_finished_cell_again(chat, tmp_path):
    turns_in = []

    async def counted(observation):
        turns_in.append(observation.session)
        return nullspace.Wait()

    options = {"values": {"entities.*.mind": "counted"}, "minds": {"counted": counted}, "jobs": 1}
    research.sweep(chat, seeds=1, grid={"size": [2]}, db=tmp_path / "a.db", **options)
    turns_in.clear()
    extended = research.sweep(chat, seeds=2, grid={"size": [2, 3]}, db=tmp_path / "a.db", **options)
    assert set(turns_in) == {"chat-size=2-2", "chat-size=3-1", "chat-size=3-2"}
    whole = research.sweep(chat, seeds=2, grid={"size": [2, 3]}, db=tmp_path / "b.db", **options)
    assert (extended.sessions, extended.summary) == (whole.sessions, whole.summary)


def test_a_store_of_something_else_is_left_alone(chat, tmp_path):
    nullspace.run(chat, db=tmp_path / "run.db")
    with pytest.raises(BadInput, match="already holds a run"):
        research.sweep(chat, db=tmp_path / "run.db")
    before = research.sweep(chat, seeds=2, jobs=1, db=tmp_path / "sweep.db")
    for changes in ({"seeds": 1}, {"seeds": 2, "values": {"size": 5}}):
        with pytest.raises(BadInput, match="holds another sweep"):
            research.sweep(chat, db=tmp_path / "sweep.db", **changes)
    assert research.read_study(tmp_path / "sweep.db") == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grid": {"size": [2, "many"]}}, "chat.yaml:6: .*expected a whole number.*size='many'"),
        ({"grid": {"size": [2, 2]}}, "lists a value twice"),
        ({"grid": {"size": []}}, "from 1 to"),
        ({"grid": {"size": "0..999999999999"}}, "from 1 to"),
        ({"grid": {"sizes": [1]}}, "did you mean 'size'"),
        ({"grid": {"size": [2]}, "values": {"size": 3}}, "both set and on the grid"),
        ({"seeds": 0}, "number of seeds"),
        ({"seeds": 10**9}, "at most 100,000 cells"),
        ({"jobs": 0}, "number of jobs"),
        pytest.param({"ray": "somewhere"}, "HOST:PORT", marks=needs_ray),
    ],
)
def test_bad_input_is_found_before_anything_is_written(chat, tmp_path, options, message):
    with pytest.raises(BadInput, match=message):
        research.sweep(chat, db=tmp_path / "s.db", **options)
    assert not (tmp_path / "s.db").exists()


def finished_cells(db):
    try:
        with closing(sqlite3.connect(f"file:{db}?mode=ro", uri=True)) as connection:
            return connection.execute("SELECT count(*) FROM summaries WHERE finished").fetchone()[0]
    except sqlite3.OperationalError:
        return 0


GATED = """
    import pathlib, trio, nullspace

    @nullspace.mind("gated")
    async def gated(observation):
        while observation.turn == 2 and observation.session[-1] in "34" and not pathlib.Path("open").exists():
            await trio.sleep(0.02)
        return nullspace.Speak(text=str(observation.random().random()))
"""


@pytest.mark.parametrize(("how", "finish"), [(signal.SIGKILL, "sweep"), (signal.SIGINT, "resume")])
def test_an_interrupted_sweep_leaves_no_process_and_ends_the_same(cli, chat, tmp_path, how, finish):
    plugin = ("--plugin", cli.write("gated.py", GATED))
    command = ("sweep", chat, "--seeds", 4, "--set", "entities.*.mind=gated", *plugin)
    process = cli.start(*command, "--jobs", 2, "--db", "cut.db")
    wait_until(lambda: finished_cells(tmp_path / "cut.db") == 2)
    children = psutil.Process(process.pid).children()
    process.send_signal(how)
    _, errors = process.communicate()
    assert len(children) == 2
    assert "Traceback" not in errors
    wait_until(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in children))
    (tmp_path / "open").touch()
    again = (*command, "--jobs", 1) if finish == "sweep" else ("resume", *plugin)
    assert digests(cli.json(*again, "--db", "cut.db")) == digests(cli.json(*command, "--jobs", 1, "--db", "whole.db"))


def test_a_cell_that_kills_its_process_is_reported_and_ends_no_other(cli, chat):
    fatal = """
        import os, nullspace

        @nullspace.mind("fatal")
        async def fatal(observation):
            print("noise")
            return os._exit(7) if observation.session == "chat-3" else nullspace.Wait()
    """
    flags = ("--set", "entities.*.mind=fatal", "--plugin", cli.write("fatal.py", fatal), "--jobs", 2)
    done = cli("sweep", chat, "--seeds", 4, *flags, "--db", "s.db", "--json", expect=1)
    result = json.loads(done.stdout)
    assert [each["finished"] for each in result["sessions"]] == [True, True, False, True]
    assert result["failed"] == ["chat-3"]
    assert "1 cell failed: chat-3" in done.stderr
    assert "exited with 7" in done.stderr
    assert {(each["n"], each["missing"]) for each in result["summary"] if each["measure"] == "turns"} == {(3, 1)}
    cli("verify", "--db", "s.db")


def test_code_from_a_script_reaches_the_other_processes(cli, chat):
    script = """
        import nullspace
        from nullspace import research

        @nullspace.mind("echo")
        def echo(observation):
            return nullspace.Speak(text=WORD)

        @research.measure("letters")
        def letters(session):
            return sum(len(message.text) for message in session.messages)

        WORD = "abc"
        study = research.sweep("chat.yaml", seeds=2, jobs=2, values={"entities.*.mind": "echo"})
        print([cell.measures["letters"] for cell in study.cells])
    """
    cli.command = cli.command[:1]
    assert cli(cli.write("study.py", script)).stdout == "[36, 36]\n"


def test_one_cap_covers_all_processes(cli):
    command = ("sweep", cli.write("paid.yaml", PAID), "--seeds", 4, "--db", "s.db", "--price", "openai/m=0/100")
    with ModelServer(Say(output_tokens=16)) as server:
        capped = cli.json(*command, "--jobs", 2, "--max-spend", 12_000, env=server.environment, expect=1)
        assert len(server.requests) == capped["turns"] == 12_000 // 1_601
    assert "cap_reached" in {each["reason"] for each in capped["sessions"]}


def test_a_sweep_on_a_model_keeps_to_the_limit_on_calls_and_can_be_replayed(cli, chat):
    command = ("sweep", chat, "--seeds", 4, "--set", "until.turns=2", "--model", "local/m", "--jobs", 3)
    times = []

    def answer(_request):
        times.append(time.monotonic())
        return Say({"action": "speak", "text": f"call {len(times)}"}, delay_s=0.1)

    with ModelServer(answer) as server:
        asked = cli.json(*command, "--model-concurrency", 2, "--db", "asked.db", env=server.environment)
    assert len(times) == 8
    assert all(third - first >= 0.1 for first, third in zip(times, times[2:], strict=False))
    assert digests(cli.json(*command, "--replay", "asked.db")) == digests(asked)
