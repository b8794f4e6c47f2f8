import shutil
import sqlite3
import stat
import threading
from contextlib import ExitStack, closing

import pytest
import trio

import nullspace
from nullspace import research
from nullspace.live.creating import PlannedSessions
from nullspace.runs import running
from nullspace.testing import verify
from stores import open_reader, open_store, schema
from stores.reader import ReaderPool

SMALL = "{until: 100, entities: [{name: Ada}]}"


def sql(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement).fetchall()


@pytest.mark.parametrize("command", [["run", "greeting"], ["resume"], ["status"], ["export", "--table", "turns"]])
@pytest.mark.parametrize("kind", ["text", "foreign", "newer"])
def test_a_file_that_is_not_ours_is_refused_by_name_and_left_untouched(cli, play, tmp_path, command, kind):
    path = tmp_path / "theirs.db"
    if kind == "text":
        path.write_text("my thesis\n" * 50)
    elif kind == "foreign":
        sql(path, "CREATE TABLE notes (text)")
    else:
        sql(play(SMALL, db=path).db, "PRAGMA user_version = 99")
    before = {each: each.read_bytes() for each in tmp_path.iterdir()}
    complaint = cli(*command, "--db", "theirs.db", expect=2).stderr
    assert (
        "theirs.db " + ("was written by a newer version" if kind == "newer" else "is not a Nullspace store")
        in complaint
    )
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == before


def test_a_run_is_never_overwritten(play):
    first = play(SMALL)
    with pytest.raises(nullspace.BadInput, match="already holds a run"):
        play("{until: 9, entities: [{name: Bo}]}", db=first.db)
    assert nullspace.read_run(first.db) == first


def test_a_store_is_one_private_file(play, tmp_path):
    run = play(SMALL, db=tmp_path / "new" / "a?b#c%20.db")
    assert list(run.db.parent.iterdir()) == [run.db]
    assert stat.S_IMODE(run.db.stat().st_mode) == 0o600


@pytest.mark.parametrize("command", ["status", "resume"])
def test_a_missing_or_cut_store_is_an_error_and_no_traceback(cli, play, tmp_path, command):
    assert "no store at none.db" in cli(command, "--db", "none.db", expect=2).stderr
    assert not (tmp_path / "none.db").exists()
    (tmp_path / "cut.db").write_bytes(play(SMALL).db.read_bytes()[:10_000])
    assert "damaged" in cli(command, "--db", "cut.db", expect=2).stderr


def test_an_older_store_is_migrated_whole_or_not_at_all(play, tmp_path, monkeypatch):
    run = play(SMALL)
    (folder := tmp_path / "next").mkdir()
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, folder])
    script = "ALTER TABLE sessions ADD COLUMN colour DEFAULT 'red';\n"
    (folder / "a.sql").write_text(script + "SELECT * FROM missing;\n")
    with pytest.raises(nullspace.CannotContinue):
        nullspace.resume(run.db)
    (folder / "a.sql").write_text(script)
    assert nullspace.resume(run.db) == run
    assert sql(run.db, "SELECT colour, user_version FROM sessions, pragma_user_version") == [
        ("red", len(schema.MIGRATIONS))
    ]


def test_a_snapshot_restores_what_the_whole_log_gives(play, tmp_path):
    run = play("""
        until: {turns: 1200}
        session: {caps: {hour: 200}}
        entities:
          - {name: Ada, repeat: true, compute: 900, script: [{action: speak, to: Bo, text: hi, remember: x}, {raw: x}]}
          - name: Bo
            repeat: true
            script: [{action: write_artifact, path: /room/a, content: x}, {action: read_artifact, path: /room/a}]
    """)
    sql(run.db, "DELETE FROM summaries")
    assert sql(run.db, "SELECT seq >= 1000 FROM snapshots") == [(1,)]
    shutil.copy(run.db, short := tmp_path / "short.db")
    sql(short, "DELETE FROM log WHERE seq <= (SELECT seq FROM snapshots)")
    sql(run.db, "DELETE FROM snapshots")
    assert nullspace.read_run(short).sessions == nullspace.read_run(run.db).sessions == run.sessions


async def test_jobs_share_a_commit_and_one_that_fails_takes_only_its_own_work_with_it(tmp_path):
    async def add(store, key, balance):
        def job(db):
            db.execute("INSERT INTO settings VALUES (?, '1')", (key,))
            db.execute("INSERT INTO log VALUES (1, ?, ?, '')", (ord(key), balance))

        try:
            await store.transact(job)
        except sqlite3.IntegrityError:
            refused.append(key)

    refused = []
    async with open_store(tmp_path / "s.db") as store:
        async with trio.open_nursery() as nursery:
            for key, balance in {"a": 1, "b": -1, "c": 0}.items():
                nursery.start_soon(add, store, key, balance)
        await add(store, "d", -1)
        assert await store.transact(lambda db: db.execute("PRAGMA synchronous").fetchone()) == (2,)
        assert await store.transact(lambda db: db.execute("PRAGMA fullfsync").fetchone()) == (1,)
    assert refused == ["b", "d"]
    assert sql(tmp_path / "s.db", "SELECT key FROM settings") == [("a",), ("c",)]


MINE = "{until: {turns: 20}, entities: [{name: Ada, mind: mine}]}"


def acting_at(turn, action, calls):
    """A paid mind that notes each call, and does something to the store in one of them."""

    class Mind(nullspace.CallingMind):
        def plan(self, observation):
            async def send():
                calls.append(observation.turn)
                if len(calls) == turn:
                    action()
                return nullspace.Wait()

            return nullspace.Call(send, worst_case=10, paid=True)

    return {"minds": {"mine": Mind}, "max_spend": 1000}


def test_a_finished_run_is_one_whole_file_though_a_reader_was_open(play, tmp_path):
    db = tmp_path / "runs" / "a.db"

    def start_watching():
        watching.enter_context(open_reader(db))
        shutil.copy(db, tmp_path / "early.db")

    with ExitStack() as watching:
        run = play(MINE, db=db, **acting_at(3, start_watching, []))
        shutil.copy(db, tmp_path / "copy.db")
    assert nullspace.read_run(tmp_path / "copy.db").sessions == run.sessions
    assert list(db.parent.iterdir()) == [db]
    (violation,) = verify(tmp_path / "early.db").violations
    assert "-wal" in str(violation)


@pytest.mark.parametrize("how", ["renamed", "to another disk"])
def test_a_store_that_is_moved_halts_the_run_and_can_be_recovered_as_told(play, tmp_path, how):
    db, other, calls = tmp_path / "a.db", tmp_path / "b.db", []

    def move():
        db.rename(other) if how == "renamed" else (shutil.copy(db, other), db.unlink())

    settings = acting_at(3, move, calls)
    with pytest.raises(nullspace.CannotContinue, match=r"--db .*b\.db" if how == "renamed" else "put it back"):
        play(MINE, db=db, **settings)
    assert calls == [0, 1, 2]
    run = nullspace.resume(other if how == "renamed" else other.rename(db), **settings)
    assert (run.turns, calls) == (20, list(range(20)))
    assert verify(run.db).violations == []


@pytest.mark.parametrize("body", ['{"t": 5, "k', "[]"])
def test_a_broken_event_is_an_error_and_no_traceback(cli, play, body):
    db = play(SMALL).db
    sql(db, f"UPDATE log SET body = '{body}' WHERE seq = 2")
    sql(db, "DELETE FROM summaries")
    for command in ("export --table turns", "report --out a.html", "fork --cycle 2", "watch", "resume"):
        complaint = cli(*command.split(), "--db", db, expect=2).stderr
        assert "is damaged" in complaint and "Traceback" not in complaint, command
    assert "event 2" in cli("verify", "--db", db, expect=1).stdout


def test_a_sqlite_that_is_too_old_is_refused(play, tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(nullspace.CannotContinue, match=r"SQLite 3\.31\.1, and a store needs 3\.35"):
        play(SMALL, db=tmp_path / "a.db")
    assert not (tmp_path / "a.db").exists()


async def test_copies_are_made_as_they_are_needed(tmp_path, monkeypatch):
    async def mind(observation):
        stored.append(sql(db, "SELECT count(*) FROM sessions")[0][0])
        if len(stored) == 5 and db.stem == "batches":
            scope.cancel()
        return nullspace.Wait()

    entities = [{"name": "Ada", "mind": "mine", "directive": "x" * 1000}]
    scenario, settings = nullspace.build_scenario(until={"turns": 1}, copies=11, entities=entities), {"mine": mind}
    db, stored = tmp_path / "at-once.db", []
    whole = await nullspace.run_async(scenario, db=db, minds=settings)
    monkeypatch.setattr(running, "_BATCH_BYTES", 2000)
    db, stored = tmp_path / "batches.db", []
    with trio.CancelScope() as scope:
        await nullspace.run_async(scenario, db=db, minds=settings)
    assert stored[:5] == [4, 4, 6, 6, 8]
    assert not nullspace.read_run(db).ok
    assert (await nullspace.resume_async(db, minds=settings)).sessions == whole.sessions


def test_copies_that_are_all_needed_at_once_are_refused_if_too_large(tmp_path):
    entities = [{"name": f"E{number}", "directive": "x" * 1500} for number in range(20)]
    scenario = nullspace.build_scenario(until={"turns": 1}, copies=100_000, entities=entities)
    for make in (PlannedSessions.of, lambda scenario: research.sweep(scenario, db=tmp_path / "a.db")):
        with pytest.raises(nullspace.BadInput, match="can be made at once, not 100,000"):
            make(scenario)


def test_a_read_that_was_abandoned_leaves_no_file_beside_the_store(play):
    path, may_end = play(SMALL).db, threading.Event()
    readers = ReaderPool(path)

    async def abandon_a_read():
        def read(db):
            trio.from_thread.run_sync(scope.cancel)
            may_end.wait()

        with trio.CancelScope() as scope:
            await readers.read(read)

    trio.run(abandon_a_read)
    threading.Timer(0.05, may_end.set).start()
    readers.close()
    assert list(path.parent.glob(f"{path.name}*")) == [path]
