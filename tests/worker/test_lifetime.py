"""Real workers that are killed, told to end, or share a store."""

import contextlib
import itertools
import random
import signal
import socket
import stat
import threading
import time
from collections import Counter

import httpx2
import pytest
from served import Served, eventually, talker

import nullspace

MINDS = """
    import time
    from pathlib import Path

    import trio

    import nullspace

    @nullspace.mind("counter")
    class Counter(nullspace.CallingMind):
        def plan(self, observation):
            number = (observation.mind_state or 0) + 1

            async def send():
                await trio.sleep(0.02)
                return nullspace.Reply({"action": "speak", "text": str(number)}, cost=2, mind_state=number)

            return nullspace.Call(send, worst_case=5)

    @nullspace.mind("deaf")
    async def deaf(observation):
        Path("stuck").touch()
        with trio.CancelScope(shield=True):
            await trio.sleep_forever()
"""


@pytest.fixture
def start(cli):
    return lambda *flags: Served(cli, "--plugin", cli.write("minds.py", MINDS), *flags)


def counters(worker, copies):
    entities = [{"name": name, "mind": "counter", "heartbeat": 0.02} for name in ("Ada", "Bo")]
    worker.create("load", until={"forever": True}, copies=copies, entities=entities)


def check_histories(cli):
    """Each entity counts from 1 with no gap or repeat, and every credit is accounted for. Gives all the turns."""
    run, every_turn = nullspace.read_run(cli.folder / "worker.db"), []
    for summary in run.sessions:
        history = run.history(summary.name)
        turns, messages, ledger = history.turns, history.messages, history.ledger
        for name in ("Ada", "Bo"):
            executed = sum(turn.entity == name and turn.status == "executed" for turn in turns)
            assert [int(each.text) for each in messages if each.sender == name] == list(range(1, executed + 1))
        assert {(turn.status, turn.charge) for turn in turns} <= {("executed", 3), ("failed", 0)}
        charged = sum(each.amount for each in ledger if each.to == "spent")
        assert charged == 3 * len(messages) == 1_000_000 - summary.compute
        every_turn += turns
    return every_turn


def test_a_worker_killed_under_load_loses_and_doubles_nothing(cli, start):
    worker, dice = start(), random.Random(7)
    counters(worker, 20)
    keys, shown = itertools.count(1), []

    def deposit_until_killed(worker, sent):
        with contextlib.suppress(httpx2.TransportError):
            while True:
                sent.append(key := f"deposit-{next(keys)}")
                worker.command("load-2", key=key, add_treasury=1)

    deposits = 0
    for _ in range(3):
        depositor = threading.Thread(target=deposit_until_killed, args=(worker, sent := []))
        depositor.start()
        enough = len(shown) + dice.randint(10, 30)
        for _, _, data in worker.stream("load-1", tables="messages", after=shown[-1]["seq"] if shown else 0):
            shown += data.get("rows", ())
            if len(shown) >= enough:
                worker.end(signal.SIGKILL)
                break
        depositor.join()
        token, worker, deposits = worker.token, start(), deposits + len(sent)
        assert worker.token == token
        assert worker.session("load-2")["treasury"] >= deposits - 1  # every one that was acknowledged
        for key in sent[-2:]:
            worker.command("load-2", key=key, add_treasury=1)
        assert worker.session("load-2")["treasury"] == deposits
    assert worker.rows("load-1", "messages", after=0)[: len(shown)] == shown
    assert worker.end(signal.SIGTERM)[0] == 0
    reasons = Counter(turn.reason for turn in check_histories(cli))
    assert reasons.keys() == {None, "interrupted: the process stopped during the turn"}


def test_two_workers_share_the_sessions_and_one_takes_over(cli, start):
    first, second = start(), start()
    counters(first, 10)
    eventually(lambda: sum(each.get("worker")["in_memory"] for each in (first, second)) == 10)
    assert [each.get("worker")["in_memory"] for each in (first, second)] == [5, 5]
    for number in (1, 10):
        first.command(f"load-{number}", add_treasury=1)
    first.end(signal.SIGKILL)
    turns = {number: second.session(f"load-{number}")["turns"] for number in range(1, 11)}
    eventually(lambda: all(second.session(f"load-{number}")["turns"] > was + 4 for number, was in turns.items()))
    assert (second.get("worker")["in_memory"], second.get("worker")["workers"]) == (10, 1)
    second.end(signal.SIGTERM)
    check_histories(cli)


def test_sigterm_ends_a_worker_with_a_stuck_mind_and_a_stalled_client(cli, start):
    worker = start()
    loud = talker("Ada", 0.001) | {"script": [{"action": "speak", "text": "x" * 60_000}]}
    worker.create("loud", entities=[loud], compute=300)
    worker.create("stuck", entities=[{"name": "Ada", "mind": "deaf"}])
    eventually(lambda: (cli.folder / "stuck").exists() and worker.session("loud")["state"] == "DORMANT")
    with socket.create_connection(("127.0.0.1", worker.port)) as stalled:
        headers = f"Host: localhost\r\nAuthorization: Bearer {worker.token}"
        stalled.sendall(f"GET /api/sessions/loud/stream?after=0 HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        eventually(lambda: len(stalled.recv(10_000, socket.MSG_PEEK)) == 10_000)
        assert worker.get("health") == {"status": "ok"}
        status, log = worker.end(signal.SIGTERM)
    assert (status, [entry["message"] for entry in log]) == (0, ["serving", "shutting down"])
    (turn,) = cli.rows("worker.db", "turns")[300:]
    assert (turn["session"], turn["status"], turn["charge"]) == ("stuck", "failed", 0)


def test_the_token_is_private_and_stays_out_of_the_store_and_the_log(cli, start):
    worker = start("--log-level", "debug")
    worker.create("any", entities=[{"name": "Ada"}])
    refused = cli("serve", "--db", "other.db", "--port", worker.port, expect=2)
    assert "is in use" in refused.stderr and not (cli.folder / "other.db").exists()
    _, log = worker.end(signal.SIGTERM)
    assert any(entry.get("status") == 201 for entry in log) and worker.token not in str(log)
    assert worker.token.encode() not in (cli.folder / "worker.db").read_bytes()
    assert stat.S_IMODE((cli.folder / "worker.db.token").stat().st_mode) == 0o600


def test_a_malformed_request_costs_only_its_own_connection(start):
    worker = start()
    upgrade = b"GET / HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    with socket.create_connection(("127.0.0.1", worker.port), timeout=30) as bystander:
        bystander.sendall(b"GET /api/health HTTP/1.1\r\n")
        for rest in (b"Sec-WebSocket-Protocol: \xff\r\n\r\n", b"Sec-WebSocket-Extensions: \xff\r\n\r\n", b"\r\nmore"):
            with socket.create_connection(("127.0.0.1", worker.port), timeout=30) as client:
                client.sendall(upgrade + rest)
                client.recv(1000)
        bystander.sendall(b"Host: localhost\r\n\r\n")
        assert bystander.recv(1000).startswith(b"HTTP/1.1 200")
    _, log = worker.end(signal.SIGTERM)
    assert {entry["message"] for entry in log} == {"serving", "a connection was dropped", "shutting down"}


def test_five_thousand_busy_sessions_do_not_delay_a_shutdown(start):
    worker = start()
    worker.create("crowd", until={"forever": True}, copies=5_000, entities=[talker("Ada", 5), talker("Bo", 5)])
    eventually(lambda: worker.get("worker")["in_memory"] == 5_000, within_s=120)
    began = time.monotonic()
    assert worker.end(signal.SIGTERM)[0] == 0
    assert time.monotonic() - began < 4
