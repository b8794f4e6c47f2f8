"""Deleting a session. Words are planted in it, and looked for in the bytes of the store's files."""

import random
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import trio
from model_server import Hang, ModelServer, Say
from released.pinned import unpack
from served import Served, eventually, talker

import nullspace
from nullspace import research
from nullspace.live.deleting import delete_session
from nullspace.testing import verify
from stores import erasing, open_reader, open_store, sessions
from stores.store import InlineDriver, open_memory_store

FOREVER = {"forever": True}
# Each of these has no `session` column. A new table must have one with an index, or be listed here and dealt with.
ERASED_BY_OTHER_KEYS = {"sessions", "scenarios", "requests", "recall_vectors", "recall_terms", "recall_postings"}
PARTS_OF_THE_TEXT_INDEX = {"recall_terms_data", "recall_terms_idx", "recall_terms_config"}
OF_NO_SESSION = {"settings", "budget", "writers", "hosts", "sqlite_sequence"}
OF_RESIDENTS_THAT_STAND_ALONE = {"residencies", "resident_rows", "resident_receipts"}


def stored_bytes(db):
    """Another process reads them, since closing the file here would drop this process's locks on it."""
    program = "import sys; [sys.stdout.buffer.write(open(path, 'rb').read()) for path in sys.argv[1:]]"
    paths = db.parent.glob(f"{db.name}*")
    return subprocess.run([sys.executable, "-IS", "-c", program, *paths], capture_output=True, check=True).stdout


def query(db, sql, *values):
    with open_reader(db) as reader:
        return reader.db.execute(sql, values).fetchall()


def tables_with_rows(db, session_id):
    sql = """SELECT name FROM sqlite_master AS each
        WHERE type = 'table' AND 'session' IN (SELECT name FROM pragma_table_info(each.name))"""
    return {name for (name,) in query(db, sql) if query(db, f"SELECT 1 FROM {name} WHERE session = ?", session_id)}


async def delete(db, *names, **options):
    async with open_store(db) as store:
        return [await delete_session(store, name, **options) for name in names]


def chat(name, **entity):
    bot = {"name": "Bot", "heartbeat": "never", **entity}
    return nullspace.build_scenario(name=name, until=FOREVER, session={"wake_gap": 0}, entities=[bot])


def test_every_table_is_covered_and_no_row_is_found_by_a_scan():
    db = InlineDriver().db
    deleters = {sql.split()[2]: sql for sql in erasing.row_deleters(db)}
    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    others = ERASED_BY_OTHER_KEYS | PARTS_OF_THE_TEXT_INDEX | OF_NO_SESSION | OF_RESIDENTS_THAT_STAND_ALONE
    assert tables - deleters.keys() == others | {"deletions", "feed"}
    for table, sql in deleters.items():
        assert not [step for *_, step in db.execute(f"EXPLAIN QUERY PLAN {sql}", (1, 1)) if f"SCAN {table}" in step]


def busy_scenario(word):
    """Puts the word wherever a session keeps text."""
    speech = {"action": "speak", "text": f"{word}speech", "remember": f"{word}note"}
    artifact = {"action": "write_artifact", "path": f"/room/{word}", "content": f"{word}file " * 2_000}
    return {
        "name": f"{word}name",
        "until": FOREVER,
        "session": {"wake_gap": 0, "window": 3, "actions": ["speak", "write_artifact", "wait", "leave"]},
        "entities": [
            {"name": f"{word}bot", "heartbeat": "never", "model": "local/m", "directive": f"{word}directive"},
            {
                "name": "Scribe",
                "heartbeat": 0.001,
                "script": [artifact, *[speech | {"to": "Scribe"}] * 600, {"action": "leave"}],
            },
        ],
        "residents": [{"name": "Iris", "role": f"{word}role", "remote": True}],
        "questions": [{"name": f"{word}question", "ask": f"{word}ask", "of": f"{word}bot", "when": "start"}],
    }


def test_no_trace_is_left_and_the_session_beside_it_is_whole(cli):
    def answer(request):
        return Say({"action": "wait", "remember": re.search("zebra|walrus", request.system)[0] + "reply"})

    with ModelServer(answer) as server:
        worker, db = Served(cli, env=server.environment), cli.folder / "worker.db"
        for word in ("zebra", "walrus"):
            worker.call("POST", "sessions", busy_scenario(word), expect=201, key=f"{word}key1")
        for word in ("zebra", "walrus"):
            name = f"{word}name"
            eventually(lambda name=name: worker.session(name)["entities"][1]["state"] == "LEFT")
            issued = worker.call("POST", f"sessions/{name}/residents/Iris/credential", expect=201, key=f"{word}key2")
            resident = {"Authorization": f"Bearer {issued['credential']}"}
            worker.call("POST", "board/publications", {"key": f"{word}key3", "text": f"{word}post"}, headers=resident)
            worker.command(name, say={"text": f"{word}said", "from": f"{word}person"}, key=f"{word}key4")
            eventually(lambda name=name: worker.rows(name, "calls") and worker.rows(name, "answers"))
            worker.get(f"sessions/{name}/balances")
        filled = {"log", "snapshots", "checkpoints", "calls", "recall_keys", "answers", "commands", "board_receipts"}
        assert tables_with_rows(db, 2) >= filled
        assert b"walrusreply" in stored_bytes(db)

        assert worker.call("DELETE", "sessions/walrusname", key="walruskey5") == {"id": 2, "erased": True}
        assert b"walrus" not in stored_bytes(db)
        assert tables_with_rows(db, 2) == {"deletions", "feed"}
        assert query(db, "SELECT DISTINCT doc >> 36 FROM recall_postings") == [(1,)]
        worker.call("GET", "board", headers=resident, expect=401)
        worker.get("sessions/walrusname", expect=404)
        worker.command("zebraname", say="still here?")
        assert tables_with_rows(db, 1) >= filled
        assert not verify(db).violations

        # A repeat of the request must not take the new session of that name.
        assert worker.create("walrusname", entities=[talker("Ada")])["sessions"][0]["id"] == 3
        assert worker.call("DELETE", "sessions/walrusname", key="walruskey5")["id"] == 2
        assert worker.session("walrusname")["id"] == 3
    assert not [line for line in worker.end(signal.SIGTERM)[1] if line["level"] != "info"]


@pytest.mark.parametrize("by", ["its worker", "another process"])
def test_a_call_in_flight_is_cancelled_and_still_counts_against_the_cap(cli, by):
    with ModelServer(Hang()) as server:
        worker = Served(cli, "--max-spend", "$1", "--price", "openai/m=1/10", env=server.environment)
        worker.create("doomed", entities=[{"name": "Ada", "heartbeat": 0.01}], model="openai/m")
        worker.create("other", entities=[talker("Bo")])
        stream = worker.stream("doomed")
        next(stream)
        assert server.hanging.wait(30)
        if by == "its worker":
            worker.call("DELETE", "sessions/doomed")
        else:
            cli("session", "delete", "doomed", "--db", "worker.db")
        assert server.hung_up.wait(5)
        assert [kind for _, kind, _ in stream][-1] == "deleted"
        turns = worker.session("other")["turns"]
        eventually(lambda: worker.session("other")["turns"] > turns + 3)
        assert len(server.requests) == 1
    status, log = worker.end(signal.SIGTERM)
    assert (status, [line for line in log if line["level"] != "info"]) == (0, [])
    assert tables_with_rows(cli.folder / "worker.db", 1) == {"deletions", "feed"}
    assert nullspace.read_run(cli.folder / "worker.db").counted > 10_000


def test_a_run_in_virtual_time_goes_on_without_the_deleted_session(cli):
    cli.write(
        "endless.yaml", "{until: 999d, entities: [{name: Ada, repeat: true, script: [{action: speak, text: okapi}]}]}"
    )
    run, db = cli.start("run", "endless.yaml", "--db", "run.db"), cli.folder / "run.db"
    eventually(
        lambda: (
            Path(f"{db}-wal").exists() and b"okapi" in stored_bytes(db) and query(db, "SELECT 1 FROM log WHERE seq = 9")
        )
    )
    assert trio.run(delete, db, "endless")[0].erased
    assert "Traceback" not in run.communicate(timeout=30)[1]
    assert b"okapi" not in stored_bytes(db)
    assert not verify(db).violations


async def test_ids_are_not_used_again_and_listeners_end(tmp_path):
    async with nullspace.open_worker(tmp_path / "app.db") as worker:
        for text in ("first", "second"):  # the second has the same name, and another scenario
            session = await worker.create(chat("user", script=[{"action": "speak", "text": text}]))
            listener = session.messages(after=await session.say("hello"))
            assert (await anext(listener)).text == text
            assert await session.delete()
            assert [message async for message in listener] == []
        with pytest.raises(nullspace.UnknownSession):
            await session.delete()
    assert query(tmp_path / "app.db", "SELECT session, scenario FROM deletions") == [(1, 1), (2, 2)]
    assert query(tmp_path / "app.db", "SELECT id, session FROM commands") == [(2, 0)]


async def test_no_old_copy_of_a_row_is_left_inside_a_page(tmp_path):
    """Rows that grow, as a call's does with its reply, make SQLite rearrange pages and leave copies behind."""
    db, chance = tmp_path / "many.db", random.Random(1)

    def fill(connection):
        for row in range(1, 3_000):
            key = chance.randrange(2, 42)
            connection.execute(
                "INSERT INTO answers VALUES (?, ?, '', '', 0, 0, ?)", (key, row, "." * chance.randrange(600))
            )
            connection.execute(
                "UPDATE answers SET body = body || ? WHERE rowid = ?", (f"yak{key}z " * chance.randint(8, 40), row)
            )

    async with open_store(db) as store:
        new = [sessions.NewSession(f"yak{key}z", []) for key in range(1, 42)]
        await store.transact(lambda connection: sessions.create(connection, b"{}", new))
        await delete_session(store, "yak1z")  # this one cleans the whole file, and the later ones do not
        await store.transact(fill)
        rows = query(db, "SELECT * FROM answers WHERE session > 30 ORDER BY rowid")
        for key in range(2, 31):
            await delete_session(store, f"yak{key}z")
            assert b"yak%dz" % key not in stored_bytes(db)
    assert query(db, "SELECT * FROM answers ORDER BY rowid") == rows
    assert query(db, "PRAGMA integrity_check") == [("ok",)]


def test_what_the_first_release_left_in_free_pages_is_erased_too(tmp_path):
    db = unpack("models", tmp_path)
    first, *others = nullspace.read_run(db).sessions
    with closing(sqlite3.connect(db, isolation_level=None)) as old:
        old.execute("PRAGMA secure_delete = OFF")
        for text in ("tapir " * 20_000, "tapir " * 20):
            old.execute("INSERT INTO measured VALUES (?, 0, ?)", (len(text), text))
        old.execute("INSERT INTO measured VALUES (99, 0, 'stays')")
        old.execute("DELETE FROM measured WHERE body LIKE 'tapir%'")
    assert b"tapir" in stored_bytes(db)
    trio.run(delete, db, first.name)
    assert b"tapir" not in stored_bytes(db)
    assert list(nullspace.read_run(db).sessions) == others
    assert not verify(db).violations


def test_its_forks_stay_whole(play, cli):
    run = play("{name: base, until: 5m, entities: [{name: Ada, repeat: true, script: [{action: speak, text: hi}]}]}")
    fork = research.fork(run.db, cycle=3, name="branch", say="and now?").sessions[0]
    cli("session", "delete", "base", "--db", run.db)
    assert nullspace.read_run(run.db).sessions == (fork,)
    assert not verify(run.db).violations
    cli("session", "create", "greeting", "--name", "base", "--db", run.db)
    with pytest.raises(nullspace.BadInput, match="the parent of branch has been deleted"):
        research.diff(run.db, "branch")


async def test_the_next_worker_finishes_a_deletion_that_was_cut_short(tmp_path):
    db = tmp_path / "app.db"
    async with nullspace.open_worker(db) as worker:
        await (await worker.create(chat("user"))).say("my ibex")
    async with open_store(db) as store:
        await store.transact(lambda connection: erasing.unlist(connection, sessions.named(connection, "user")))
    assert b"ibex" in stored_bytes(db)
    assert not verify(db).violations
    async with nullspace.open_worker(db):
        await trio.to_thread.run_sync(eventually, lambda: query(db, "SELECT 1 FROM deletions WHERE erased"))
        assert b"ibex" not in stored_bytes(db)


async def test_a_long_read_delays_the_erasing_and_the_answer_says_so(tmp_path):
    db = tmp_path / "app.db"
    async with nullspace.open_worker(db) as worker:
        await (await worker.create(chat("user"))).say("my ibex")
        with open_reader(db) as reader:
            reader.db.execute("BEGIN")
            (stored,) = reader.sessions()
            assert not (await delete(db, "user", patience_s=0.1))[0].erased
            assert b"ibex" in b"".join(reader.log(stored))
        with pytest.raises(nullspace.UnknownSession):
            await delete(db, "user")
        assert b"ibex" not in stored_bytes(db)


async def test_the_work_does_not_grow_with_the_store():
    async def steps_to_delete(others):
        driver, steps = InlineDriver(), []
        async with open_memory_store(driver) as store:
            for number in range(others + 2):
                sessions.create(driver.db, b"%d" % number, [sessions.NewSession(f"s{number}", [b"{}"] * 20, 0.0)])
            await delete_session(store, "s0")
            driver.db.set_progress_handler(lambda: steps.append(1), 10)
            await delete_session(store, "s1")
        return len(steps)

    assert await steps_to_delete(1_000) < 1.1 * await steps_to_delete(10)
