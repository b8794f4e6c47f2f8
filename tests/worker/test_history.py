"""`nullspace view` on a finished run that is long enough to have checkpoints. Its pages must equal the export."""

import hashlib
import signal

import pytest
from served import Served

SCENARIO = """
    name: long
    until: {turns: 2600}
    entities:
      - name: Ada
        heartbeat: 1s
        repeat: true
        script:
          - {action: speak, to: [Bo], text: Your move, remember: I asked}
          - {action: write_artifact, path: /room/plan, content: a plan}
          - {raw: not json}
      - {name: Bo, heartbeat: 2s, repeat: true, script: [{action: speak, text: Mine}, wait]}
      - {name: Cy}
    events:
      - {at: 100s, pause: Cy}
      - {at: 1200s, resume: Cy}
      - {at: 1300s, add_compute: 500}
"""
ADDED = ("amount", "end_reason")  # by the API, to rows of `events`


@pytest.fixture(scope="module")
def viewer(shared_cli):
    shared_cli("run", shared_cli.write("long.yaml", SCENARIO), "--db", "long.db", "--json")
    return Served(shared_cli, command="view", db="long.db")


@pytest.fixture(scope="module")
def exported(shared_cli, viewer):
    tables = ("turns", "memories", "events")
    return {table: [bare(row) for row in shared_cli.rows("long.db", table)] for table in tables}


def bare(row):
    return {key: value for key, value in row.items() if key not in ("session", "table", "seq", "turn", *ADDED)}


@pytest.mark.parametrize("table", ["turns", "memories", "events"])
def test_paging_either_way_gives_the_export(viewer, exported, table):
    forwards, page = [], {"after": 0, "more": True}
    while page["more"]:
        page = viewer.get("sessions/long/rows", tables=table, limit=937, after=page["after"])
        forwards += page["rows"]
    backwards, cursor = [], {}
    while cursor.get("before", 0) is not None:
        page = viewer.get("sessions/long/rows", tables=table, limit=937, **cursor)
        backwards, cursor = page["rows"] + backwards, {"before": page["before"]}
    assert forwards == backwards
    assert list(map(bare, forwards)) == exported[table]


def test_events_give_their_details_as_data(viewer):
    events = {row["kind"]: row for row in viewer.rows("long", "events", after=0)}
    assert (events["deposited"]["amount"], events["ended"]["end_reason"]) == (500, "turn_limit")


def test_a_window_of_time_and_the_filters(viewer, exported):
    def turns(**query):
        return list(map(bare, viewer.rows("long", "turns", **{"from": 700, "to": 800}, **query)))

    window = [turn for turn in exported["turns"] if 700 <= turn["ended"] <= 800]
    assert turns() == window != []
    assert turns(entity="bo") == [turn for turn in window if turn["entity"] == "Bo"]
    assert turns(q="REJECTED") == [turn for turn in window if turn["status"] == "rejected"]
    assert turns(quiet="false") == [turn for turn in window if turn["action"] not in ("speak", "wait")]


@pytest.mark.parametrize("number", [1, 499, 500, 501, 1777, 2600])
def test_a_turn_by_its_number(viewer, exported, number):
    shown = viewer.get(f"sessions/long/turns/{number}")
    assert bare(shown["turn"]) == exported["turns"][number - 1]
    assert [row["amount"] for row in shown["rows"] if row["table"] == "ledger"] == [1]


def test_artifacts_and_balances(viewer, exported):
    writes = [turn["t"] for turn in exported["turns"] if turn["action"] == "write_artifact"]
    artifact = viewer.get("sessions/long/artifact", path="/room/plan", version=2)
    assert (artifact["content"], artifact["t"]) == ("a plan", writes[1])
    assert [version["t"] for version in artifact["versions"]] == writes
    points = viewer.get("sessions/long/balances")["points"]
    assert (points[0]["compute"], points[-1]["compute"]) == (1_000_000, 1_000_500 - 2600)


def test_view_changes_nothing_and_leaves_nothing(shared_cli, viewer):
    def files():
        return {path.name: hashlib.sha256(path.read_bytes()).digest() for path in shared_cli.folder.glob("long.db*")}

    assert viewer.command("long", expect=405, pause=True)["error"]["code"] == "READ_ONLY"
    assert viewer.create("new", entities=[{"name": "Ada"}], expect=405)["error"]["code"] == "READ_ONLY"
    before = files()
    assert viewer.end(signal.SIGINT)[0] == 0
    assert files() == {"long.db": before["long.db"]}
