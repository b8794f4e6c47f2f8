"""Pages that come from the reading index equal those that are folded from the log."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
import trio
from served import Served, eventually, talker

from nullspace.live.local import LocalOperations
from nullspace.live.reading.pages import PageQuery
from nullspace.live.reading.rows import RowFilter, RowReader
from stores import open_reader

SCENARIO = """
    name: busy
    until: {turns: 1100}
    session: {enable: [spawn]}
    entities:
      - name: Ada
        heartbeat: 1s
        repeat: true
        script:
          - {action: speak, to: [Zoë], text: "STRASSE, Straße and ﬁve ① it\\u2019s", remember: I asked}
          - {action: write_artifact, path: /room/plan, content: a hidden plan}
          - {raw: not json}
      - name: Zoë
        heartbeat: 2s
        repeat: true
        script:
          - {action: speak, text: "A text that is long enough to be stored once for a whole block,\\non two lines"}
          - wait
      - {name: Cy, first_turn: 200s, script: [{action: spawn, name: Di, directive: Listen., compute: 50}]}
    residents:
      - {name: Iris, role: Posts., script: [{kind: continue, step: {publish: The minutes}, takes: 2s}]}
    events:
      - {at: 100s, say: {text: one needle, to: [Ada]}}
      - {at: 300s, add_compute: 500}
"""
TRANSCRIPT = "messages,turns,events,artifacts"
FILTERS = [
    {"tables": TRANSCRIPT},
    {"tables": "audit,runs,publications,lineage,wakeups,ledger"},
    {"tables": TRANSCRIPT, "quiet": False},
    {"tables": TRANSCRIPT, "entity": "ZOË"},
    {"tables": TRANSCRIPT, "entity": "Ada", "q": "rejected"},
    {"tables": "memories,turns", "entity": "di"},
    {"tables": "memories", "q": "needle"},
    *({"tables": TRANSCRIPT, "q": q} for q in ("needle", "straße", "FIVE 1 it's", "hidden", "zoë\nexec", ",\non t")),
]


def folded(db, session, **query):
    with open_reader(db) as reader:
        events = RowReader(reader.db, reader.session(session).id, RowFilter(**query), 0).read(reader.db, 2**40)
        return json.loads(json.dumps([row for each in events for row in each.rows]))


def paged(server, session, **query):
    forwards, page = [], {"after": 0, "more": True}
    while page["more"]:
        page = server.get(f"sessions/{session}/rows", limit=700, after=page["after"], **query)
        forwards += page["rows"]
    backwards, cursor = [], {}
    while cursor.get("before", 0) is not None:
        page = server.get(f"sessions/{session}/rows", limit=700, **cursor, **query)
        backwards, cursor = page["rows"] + backwards, {"before": page["before"]}
    assert forwards == backwards
    return forwards


def sql(db, statement):
    with closing(sqlite3.connect(db, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def index_wholly(server, db, session):
    last = server.session(session)["seq"]

    def is_indexed():
        server.rows(session, "memories,turns", after=last - 1)
        return sql(db, f"SELECT count(*) FROM reading_progress WHERE seq > {last - 100}") == [(2,)]

    eventually(is_indexed)


@pytest.fixture(scope="module")
def unread(shared_cli):
    shared_cli("run", shared_cli.write("busy.yaml", SCENARIO), "--db", "unread.db", "--json")
    return shared_cli.folder / "unread.db"


@pytest.fixture(scope="module")
def indexed(shared_cli, unread):
    server = Served(shared_cli, db=(db := shutil.copy(unread, unread.with_name("indexed.db"))))
    assert sql(db, "SELECT * FROM reading_blocks") == []  # since nobody has read it
    index_wholly(server, db, "busy")
    return server


@pytest.mark.parametrize("query", FILTERS, ids=json.dumps)
def test_the_index_gives_the_rows_of_the_log(indexed, unread, query):
    assert paged(indexed, "busy", **query) == folded(unread, "busy", **query) != []


def test_a_search_does_not_match_across_rows(indexed):
    assert paged(indexed, "busy", tables=TRANSCRIPT, q="speak\nada") == []


def test_view_reads_the_same_and_writes_no_index(shared_cli, indexed, unread):
    before, viewer = unread.read_bytes(), Served(shared_cli, command="view", db=unread)
    paths = ["turns/777", "turns/1100", "artifact", "balances", "turns/1", "turns/778", "artifact"]
    for path in paths:  # `balances` waits for the temporary index, so those before it are folded and the rest are not
        query = {"path": "/room/plan", "version": 70} if path == "artifact" else {}
        assert viewer.get(f"sessions/busy/{path}", **query) == indexed.get(f"sessions/busy/{path}", **query)
    assert viewer.get("sessions/busy/turns/1101", expect=404) and indexed.get("sessions/busy/turns/0", expect=404)
    assert unread.read_bytes() == before and sql(unread, "SELECT * FROM reading_progress") == []


def test_pages_come_from_the_index_only_while_it_fits_the_log(indexed, unread):
    db = unread.with_name("indexed.db")
    sql(db, "UPDATE log SET body = replace(body, 'one needle', 'one thread')")
    assert len(indexed.rows("busy", "messages", q="needle")) == 1
    sql(db, "UPDATE sessions SET name = 'another'")  # as if its id had passed to another session
    assert indexed.rows("another", "messages", q="needle") == []
    indexed.get("sessions/another/balances")
    assert sql(db, "SELECT 1 FROM reading_blocks WHERE name = 'messages' AND instr(texts, 'needle')") == []
    assert len(indexed.rows("another", "messages", q="thread")) == 1


def test_the_index_follows_a_session_that_goes_on_and_is_deleted_with_it(cli):
    server, db = Served(cli), cli.folder / "worker.db"
    server.create("live", entities=[talker(name, 0.001) for name in ("Ada", "Bo", "Cy")])
    for least in (1_000, 1_200):
        eventually(lambda least=least: server.session("live")["seq"] > least)
        server.command("live", pause=True)
        index_wholly(server, db, "live")
        server.command("live", resume=True)
    server.command("live", stop=True)
    for query in ({"tables": "turns,events,messages"}, {"tables": "memories", "entity": "Bo"}):
        assert paged(server, "live", **query) == folded(db, "live", **query)
    assert server.get("sessions/live/balances")["points"][-1]["spent"] == server.session("live")["spent"]

    server.call("DELETE", "sessions/live")
    for table in ("progress", "blocks", "states"):
        assert sql(db, f"SELECT count(*) FROM reading_{table}") == [(0,)]


def test_a_temporary_index_loses_a_session_that_another_process_deletes(cli, unread):
    db = shutil.copy(unread, cli.folder / "viewed.db")

    async def main():
        async with trio.open_nursery() as nursery:
            with closing(LocalOperations(db, None, nursery)) as viewer, open_reader(db) as reader:
                session_id = reader.session("busy").id
                await viewer.rows("busy", PageQuery(tables="messages"))
                await viewer.indexer.wait_for(session_id)
                # No request can reach a deleted session, so only the index itself shows what it still holds.
                held = viewer.indexer._temporary._db
                assert b"needle" in held.serialize()
                await trio.to_thread.run_sync(cli, "session", "delete", "busy", "--db", db)
                await trio.to_thread.run_sync(eventually, lambda: b"needle" not in held.serialize())
                nursery.cancel_scope.cancel()

    trio.run(main)
