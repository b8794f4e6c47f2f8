"""A real Ray on loopback: started as `--ray local` starts it, and joined by its address."""

import ipaddress
import os
import subprocess
import sys
import textwrap

import psutil
import pytest
from model_server import ModelServer, Say
from research_samples import CHAT, PAID, digests, needs_ray, wait_until

pytestmark = needs_ray

HEAD = """
    import sys
    from nullspace.research.cluster.connection import connected

    with connected("local", 2):
        import ray

        print(ray.get_runtime_context().gcs_address, file=sys.__stdout__, flush=True)
        sys.stdin.read()
"""
FRAGILE = """
    import os, pathlib, signal, nullspace
    from nullspace import research

    @nullspace.mind("fragile")
    async def fragile(observation):
        mark = pathlib.Path({mark!r})
        if observation.session == "chat-5" and observation.turn == 2 and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return nullspace.Speak(text=str(observation.random().random()))

    @research.measure("letters")
    def letters(session):
        return sum(len(message.text) for message in session.messages)
"""


class Cluster:
    def __init__(self, home):
        self.on_request = lambda: None
        self.server = ModelServer(self.answer)
        self.home = home

    def answer(self, _request):
        self.on_request()
        return Say(output_tokens=16)

    def processes(self):
        return [self.head, *self.head.children(recursive=True)]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("home"))  # Ray keeps its token in the home folder
    with cluster.server as server:
        cluster.env = {**server.environment, "HOME": str(cluster.home), "RAY_AUTH_MODE": "token"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(
            [sys.executable, "-c", textwrap.dedent(HEAD)], env=os.environ | cluster.env, **pipes
        ) as head:
            cluster.flags = ("--ray", head.stdout.readline().strip())
            cluster.head = psutil.Process(head.pid)
            yield cluster


def test_ray_listens_and_talks_on_loopback_only(cluster):
    sockets = [each for process in cluster.processes() for each in process.net_connections()]
    addresses = {end.ip.removeprefix("::ffff:") for each in sockets for end in (each.laddr, each.raddr) if end}
    assert addresses
    assert all(ipaddress.ip_address(address).is_loopback for address in addresses), addresses
    assert not any(word.endswith("dashboard.py") for process in cluster.processes() for word in process.cmdline())


def test_a_killed_workers_cells_are_run_again_and_counted_once(cli, cluster, tmp_path):
    plugin = cli.write("fragile.py", FRAGILE.format(mark=str(tmp_path / "killed")))
    command = (
        "sweep",
        cli.write("chat.yaml", CHAT),
        "--seeds",
        16,
        "--set",
        "entities.*.mind=fragile",
        "--plugin",
        plugin,
    )
    remote = cli.json(*command, "--db", "ray.db", *cluster.flags, env=cluster.env)
    assert (tmp_path / "killed").exists()
    local = cli.json(*command, "--db", "local.db", "--jobs", 1)
    assert len(set(digests(remote).values())) == 16
    assert remote | {"db": ""} == local | {"db": ""}
    assert cli.rows("ray.db", "turns") == cli.rows("local.db", "turns")
    cli("verify", "--db", "ray.db")


def test_the_cap_holds_across_tasks_a_lost_worker_and_a_lost_driver(cli, cluster):
    requests, turn_price = cluster.server.requests, 1_601
    command = ("sweep", cli.write("paid.yaml", PAID), "--seeds", 6, "--db", "s.db", "--price", "openai/m=0/100")
    command += cluster.flags

    def sabotage():
        if len(requests) == 3:
            for process in psutil.Process(cluster.head.pid).children(recursive=True):
                if "run_batch" in process.name() + "".join(process.cmdline()):
                    process.kill()
        if len(requests) == 7:
            driver.kill()

    cluster.on_request = sabotage
    driver = cli.start(*command, "--max-spend", 20 * turn_price, env=cluster.env)
    wait_until(lambda: driver.poll() is not None)
    assert driver.returncode < 0, driver.communicate()
    capped = cli.json(*command, "--max-spend", 20 * turn_price, env=cluster.env, expect=1)
    assert 0 < capped["turns"] < len(requests) <= 20
    assert {each["reason"] for each in capped["sessions"] if not each["finished"]} == {"cap_reached"}
    finished = cli.json(*command, "--max-spend", "$1", env=cluster.env)
    calm = cli.json(*command[:-2], "--db", "calm.db", "--jobs", 1, "--max-spend", "$1", env=cluster.env)
    assert finished["turns"] == 24
    assert digests(finished) == digests(calm)
    assert "Be brief." in cli("inspect", "--db", "s.db", "--session", "paid-1", "--turn", 1).stdout
    cli("verify", "--db", "s.db")


def test_without_a_cap_a_sweep_that_has_paid_halts_and_no_free_mind_runs_ahead(cli, cluster):
    cluster.on_request = lambda: None
    path = cli.write("mixed.yaml", PAID + "      - {name: Bo}\n")
    command = ("sweep", path, "--seeds", 2, "--price", "openai/m=0/100")
    cli(*command, "--db", "s.db", "--jobs", 1, "--max-spend", 2_000, env=cluster.env, expect=1)
    halted = cli.json(*command, "--db", "s.db", *cluster.flags, env=cluster.env, expect=1)
    assert {(each["finished"], each["reason"]) for each in halted["sessions"]} == {(False, "paid_disabled")}
    finished = cli.json(*command, "--db", "s.db", *cluster.flags, "--max-spend", "$1", env=cluster.env)
    calm = cli.json(*command, "--db", "calm.db", "--jobs", 1, "--max-spend", "$1", env=cluster.env)
    assert digests(finished) == digests(calm)


def test_paired_cases_give_the_same_results_as_here(cli, cluster):
    cli.write("sizes.csv", "id,size\nsmall,2\nlarge,4\n")
    scenario = cli.write("chat.yaml", CHAT.replace("parameters: {size: 3}", "cases: sizes.csv"))
    command = ("sweep", scenario, "--seeds", 2, "--grid", "until.turns=6,9", "--paired")
    remote = cli.json(*command, "--db", "ray.db", *cluster.flags, env=cluster.env)
    local = cli.json(*command, "--db", "local.db", "-j", 1)
    assert len(digests(remote)) == 8
    assert (digests(remote), remote["contrasts"]) == (digests(local), local["contrasts"])


def test_answers_come_back_with_their_cells(cli, cluster):
    questions = """
        until: {turns: 2}
        entities: [{name: Ada, answers: {mood: [1, 4]}}]
        questions:
          - {name: mood, ask: How are you?, answer: number, when: [start, end]}
          - {name: verdict, ask: Well?, answer: number, judge: {name: openai/m, max_output_tokens: 16}}
    """
    cluster.on_request, before = lambda: None, len(cluster.server.requests)
    command = ("sweep", cli.write("q.yaml", questions), "--seeds", 3, "--db", "s.db", "--price", "openai/m=0/100")
    capped = cli.json(*command, *cluster.flags, "--max-spend", 4 * 1_600 + 100, env=cluster.env, expect=1)
    assert {each["reason"] for each in capped["sessions"] if not each["finished"]} == {"cap_reached"}
    cli(*command, *cluster.flags, "--max-spend", "$1", env=cluster.env)
    assert [row["answer"] for row in cli.rows("s.db", "answers")] == [1, 4, None] * 3  # the judge only ever waits
    assert len(cluster.server.requests) - before == len(cli.rows("s.db", "calls")) == 9
