"""`nullspace resident`, as a process apart from the one that runs the resident."""

import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
import trio
from resident_fakes import OWNER, Outbox, Plan, publish, run

from nullspace.residents import Continue, StoredState
from nullspace_actors.residency import publications
from nullspace_actors.residents.state import UnixClock
from stores import open_store
from stores.schema import MIGRATIONS

EXAMPLE = Path(__file__).parents[2] / "examples" / "librarian.py"


def test_a_second_process_wakes_and_stops_the_example(cli):
    command = [sys.executable, EXAMPLE, "library.db"]
    with subprocess.Popen(command, cwd=cli.folder, stdout=subprocess.PIPE, text=True) as librarian:
        try:
            assert "Waiting" in librarian.stdout.readline()
            cli("resident", "tell", "librarian", "The Overcoat", "--db", "library.db")
            assert "Waiting" in librarian.stdout.readline()
            assert "is stopped" in cli("resident", "stop", "librarian", "--db", "library.db").stdout
            assert librarian.stdout.read() == "The librarian is stopped.\n"
        finally:
            librarian.kill()
    assert (cli.folder / "library.notices" / "book-4").read_text().endswith("The Overcoat")
    again = subprocess.run(command, cwd=cli.folder, capture_output=True, text=True, timeout=60)
    assert again.stdout == "The librarian is stopped.\n"


def test_refusals_say_what_to_do(cli):
    iris = ("iris", "--db", "state.db")
    assert "no store at" in cli("resident", "stop", *iris, expect=2).stderr
    cli("resident", "init", *iris)
    assert "resident bind" in cli("resident", "start", *iris, expect=1).stderr
    cli("resident", "bind", *iris, "--owner", "laptop")
    assert "--replace" in cli("resident", "bind", *iris, "--owner", "server", expect=1).stderr
    cli("resident", "init", *iris, "--origin", "https://example.org")
    assert "--origin local" in cli("resident", "start", *iris, expect=2).stderr


class AnHourAgo(UnixClock):
    def now_ms(self):
        return super().now_ms() - 3_600_000


def leave_in_doubt(db, clock=None):
    async def main():
        async with open_store(db) as store, trio.open_nursery() as nursery:
            state, board = StoredState(store, account="iris", clock=clock), Outbox(after=ConnectionError())
            await state.start(OWNER)
            await run(state, Plan(Continue("post"), step=publish), nursery, board=board)
            return board.keys[0]

    return trio.run(main)


def test_an_uncertain_lease_holds_against_the_operator(cli):
    iris, key = ("iris", "--db", "state.db"), leave_in_doubt(cli.folder / "state.db")
    assert "holds the lease for another" in cli("resident", "start", *iris, expect=1).stderr
    assert "may yet go out" in cli("resident", "resolve", *iris, key, "--not-sent", expect=1).stderr
    cli("resident", "resolve", *iris, key, "--sent")
    (status,) = cli.json("resident", "status", *iris)["residents"]
    assert (status["state"], status["unfinished"]) == ("blocked", None)
    assert status["lease_until"] > time.time() - 60


def test_reconciling_asks_the_receiver_of_a_plug_in(cli):
    iris = ("iris", "--db", "state.db")
    leave_in_doubt(cli.folder / "state.db", AnHourAgo())
    assert "resident resolve" in cli("resident", "reconcile", *iris, expect=1).stderr
    plugin = """
        from nullspace.residents import Found, receiver

        @receiver("board")
        class Board:
            async def look_up(self, publication):
                return Found({"id": 7})
    """
    assert "went out" in cli("resident", "reconcile", *iris, "--plugin", cli.write("board.py", plugin)).stdout
    row = json.loads(cli("resident", "export", *iris, "--table", "publications").stdout)
    assert (row["delivery"], row["receipt"], row["settled_by"]) == ("sent", {"id": 7}, "reconciliation")


def test_a_stop_reaches_a_running_scenario_and_holds(cli):
    scenario = """
        until: {forever: true}
        session: {compute: $1000}
        residents:
          - {name: Iris, repeat: true, script: [{kind: continue, step: {publish: again}, takes: 1s}]}
    """
    running = cli.start("run", cli.write("loop.yaml", scenario), "--db", "run.db")
    assert "Iris: again" in running.stdout.readline()
    stop = cli.start("resident", "stop", "iris", "--db", "run.db")
    story, _ = running.communicate(timeout=60)
    assert (running.returncode, stop.wait(60)) == (0, 0)
    assert "Iris: again" not in story.split("(Iris stopped")[1]
    assert cli.json("status", "--db", "run.db")["sessions"][0]["residents"][0]["state"] == "stopped"


@pytest.mark.parametrize("is_older", [False, True])
def test_a_publication_with_a_late_receipt_cannot_be_resolved_as_not_sent(cli, is_older):
    async def receive_late():
        async with open_store(path) as store:
            state = StoredState(store, account="iris")
            await state.apply(publications.record_receipt, (await state.load()).unfinished, '{"ticket":4711}')

    path, iris = cli.folder / "state.db", ("iris", "--db", "state.db")
    key = leave_in_doubt(path, AnHourAgo())
    trio.run(receive_late)
    if is_older:  # format 1 kept the receipt in the audit record alone
        with closing(sqlite3.connect(path)) as db:
            db.execute("UPDATE residencies SET body = json_remove(CAST(body AS TEXT), '$.late_receipt_json')")
            db.executescript((MIGRATIONS[1] / "late_receipts.sql").read_text("utf-8"))
    assert '{"ticket":4711}' in cli("resident", "resolve", *iris, key, "--not-sent", expect=1).stderr
