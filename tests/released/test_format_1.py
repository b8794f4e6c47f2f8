"""Stores of format 1 open whole, verify, resume and replay as they did in the release that made them.

make_format_1.py made them. If a test here fails, change the code or add a migration: users have such stores.
"""

import hashlib
import json
import lzma
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from model_server import ModelServer
from released.pinned import FOLDER, MAX_SPEND, PAID, PRICES, answer, digests, read_table, unpack
from served import Served, eventually

import nullspace
from nullspace import research
from nullspace.models import inspect
from nullspace.residents import open_state
from nullspace.testing import verify

UNFINISHED = ["village", "fishery", "maze", "naming_game", "rumour", "models_killed", "scaled_killed"]
STORES = [*UNFINISHED, "gauge", "killed", "alone", "models", "scaled", "sweep", "served"]

EVENTS = {
    *("opened", "ended", "deposited", "person_spoke", "switched", "caps_set", "barred", "unbarred", "halted", "cued"),
    *("turn_started", "turn", "forked", "reseeded", "redirected", "recast", "gift_spent"),
    *("residency", "published", "decision_charged"),
}
EFFECTS = {
    *("said", "wrote", "read", "paid", "joined", "moved_in", "moved", "environment", "fetched"),
    *("bought", "account_opened", "spawned", "spawning_enabled"),
}
# The facts `bound` and `addressed` never reach a log. They are the owner and the inbox of the store `alone`.
FACTS = {
    *("started", "stopped", "run_began", "run_refused", "callback_began", "saved", "run_ended"),
    *("intended", "settled", "audited"),
}
MIGRATION = {
    "calls.sql": "4a3abc673ef2f3d0ca23af10586a9c7d42d888efbd0e717a15f71c91433fee2c",
    "research.sql": "8818ce22dd93403058df11224667c2a8d877bc92343cd40cc54b4e41ff02eebe",
    "residents.sql": "235003d1ac5cf58ea9b16472d279570c84f931ffd70d70ae3a3f4d87db3c382b",
    "sessions.sql": "2bc456e82afdd9e130fcad5b672706cd12f6f15de10df41613f12c34fb869f01",
    "worker.sql": "8bf20ec6f2831f362b9ccfd181f4292663e27a034cda612f34c76ea94fd61547",
}


def expected(name):
    return json.loads((FOLDER / f"{name}.json").read_text("utf-8"))


def recorded_tables(name):
    return json.loads(lzma.decompress((FOLDER / f"{name}.rows.json.xz").read_bytes()))


def bodies(db, table):
    """Reads a store as format 1, so nothing else may have opened it."""
    with closing(sqlite3.connect(db)) as store:
        return [json.loads(body) for (body,) in store.execute(f"SELECT body FROM {table}")]


def narrowed(found, recorded):
    """Drops the keys that a later release has added."""
    if isinstance(found, dict) and isinstance(recorded, dict):
        return {key: narrowed(found[key], recorded[key]) for key in found if key in recorded}
    if isinstance(found, list) and isinstance(recorded, list) and len(found) == len(recorded):
        return list(map(narrowed, found, recorded))
    return found


@pytest.fixture
def server(monkeypatch):
    with ModelServer(answer) as server:
        for key, value in server.environment.items():
            monkeypatch.setenv(key, value)
        yield server


def test_the_released_migration_is_unchanged():
    root = Path(__file__).parents[2]
    (folder,) = (path for package in root.glob("[!.]*/") for path in package.rglob("migrations/1"))
    assert {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in folder.iterdir()} == MIGRATION


def test_every_pinned_store_is_tested():
    assert {path.name.removesuffix(".db.xz") for path in FOLDER.glob("*.db.xz")} == set(STORES)


def test_the_logs_hold_every_kind_of_record(tmp_path):
    events = [event for name in STORES for event in bodies(unpack(name, tmp_path), "log")]
    assert {event["k"] for event in events} == EVENTS
    assert {effect["k"] for event in events for effect in event.get("effects", ())} == EFFECTS
    assert {event["fact"]["k"] for event in events if "fact" in event} == FACTS


def test_the_snapshots_hold_every_part_with_work_under_way(tmp_path):
    (village,) = bodies(unpack("village", tmp_path), "snapshots")
    assert set(village["parts"]) == {"Residents", "Purchases", "OpenRound"}
    assert village["parts"]["Purchases"]["latest"]
    assert village["parts"]["Residents"]["members"]["Jo"]["residency"]["run"]["callback"]["kind"] == "step"
    assert set() < set(village["environment"]["sealed"]) < set(village["parts"]["OpenRound"]["turns_before"])
    (killed,) = bodies(unpack("killed", tmp_path), "snapshots")
    assert killed["parts"]["Residents"]["members"]["Iris"]["residency"]["unfinished"]["key"] == "lost"


@pytest.mark.parametrize("name", STORES)
def test_it_opens_with_the_same_rows_and_verifies(name, tmp_path):
    db, tables = unpack(name, tmp_path), recorded_tables(name)
    run = nullspace.read_run(db)
    assert (digests(run), run.counted, run.unmet) == (expected(name)["digests"], expected(name)["counted"], ())
    for column in "state", "turns", "spent", "compute", "treasury", "finished":
        assert [getattr(session, column) for session in run.sessions] == tables["sessions"][column], column
    for table, recorded in tables.items():
        assert narrowed(read_table(db, table), recorded) == recorded, table
    assert verify(db).violations == []


@pytest.mark.parametrize("name", UNFINISHED)
def test_it_resumes_to_the_same_digest(name, tmp_path, server):
    run = nullspace.resume(unpack(name, tmp_path), max_spend=MAX_SPEND, prices=PRICES)
    assert digests(run) == expected(name)["resumed"] != expected(name)["digests"]
    assert run.ok
    assert verify(run.db).violations == []


def test_a_game_that_stored_infinity_as_none_goes_on_doing_so(cli):
    db = unpack("gauge", cli.folder)
    cli("resume", "--db", db, "--plugin", FOLDER / "gauge.py", *PAID)
    assert digests(nullspace.read_run(db)) == expected("gauge")["resumed"] != expected("gauge")["digests"]
    assert read_table(db, "turns")["status"] == ["executed"] * 8


def test_a_killed_run_is_read_from_its_wal_and_settles_its_open_publications(cli):
    db = unpack("killed", cli.folder)
    assert Path(f"{db}-wal").stat().st_size > 0
    assert [(row["key"], row["delivery"]) for row in cli.rows(db, "publications")] == [
        ("lost", "intended"),
        ("fatal", "intended"),
    ]
    cli("resume", "--db", db, "--plugin", FOLDER / "courier.py", *PAID)
    assert digests(nullspace.read_run(db)) == expected("killed")["resumed"]
    assert read_table(db, "publications")["settled_by"] == ["reconciliation"] * 2
    assert cli.json("verify", "--db", db)["ok"]


@pytest.mark.parametrize(("name", "model"), [("models", None), ("scaled", "openai/talker")])
def test_a_run_on_a_model_replays_to_the_same_digest(name, model, tmp_path, server):
    recording = unpack(name, tmp_path)
    again = nullspace.run(FOLDER / f"{name}.yaml", db=tmp_path / "again.db", replay=recording, model=model)
    assert again.ok, again.sessions[0].detail
    assert digests(again) == expected(name)["digests"]
    assert server.requests == []


def test_recorded_calls_can_be_inspected(tmp_path):
    db = unpack("models", tmp_path)
    assert "I asked about the key." in inspect(db, nullspace.read_run(db).turns).prompt
    assert "noted with" in inspect(db, 3, resident="Iris").prompt


def test_a_sweep_takes_more_seeds_and_more_forks(tmp_path):
    db, before = unpack("sweep", tmp_path), expected("sweep")["digests"]
    research.sweep(FOLDER / "sweep.yaml", seeds=3, db=db, jobs=1)
    (twin,) = research.fork(db, "sweep-rounds=4-2", cycle=2, name="twin").sessions
    assert twin.digest == before["sweep-rounds=4-2"]
    after = digests(nullspace.read_run(db))
    assert after.items() > before.items()
    assert after.keys() - before.keys() == {"sweep-rounds=4-3", "sweep-rounds=6-3", "twin"}
    assert verify(db).violations == []


async def test_a_stand_alone_resident_keeps_its_state(tmp_path):
    async with open_state(unpack("alone", tmp_path), account="scout") as state:
        residency = await state.load()
    assert (residency.owner, residency.generation) == ("laptop", expected("alone")["resident"]["generation"])
    assert (residency.agenda, residency.previous) == ({"sent": "first"}, {"stamp": "first"})
    assert [(each.sender, each.text) for each in residency.inbox] == [("Max", "Please send fatal.")]
    assert residency.unfinished.key == "fatal"


def test_a_stand_alone_resident_keeps_its_record_and_goes_on(cli):
    db, recorded = unpack("alone", cli.folder), expected("alone")

    def export(table):
        lines = cli("resident", "export", "scout", "--table", table, "--db", db).stdout.splitlines()
        return [json.loads(line) for line in lines]

    for table in "runs", "publications", "audit":
        assert narrowed(export(table), recorded[table]) == recorded[table], table
    # Sending `fatal` again would kill the process. Neither letter may go out a second time.
    done = subprocess.run([sys.executable, FOLDER / "alone.py", db, "fatal", "first"], capture_output=True, timeout=60)
    assert done.stdout.split() == [b"waiting"] * 2, done.stderr
    assert [(row["key"], row["delivery"], row["settled_by"]) for row in export("publications")] == [
        ("first", "sent", "sender"),
        ("fatal", "sent", "reconciliation"),
    ]
    assert verify(db).violations == []


def test_a_served_store_is_served_again_and_goes_on(cli, server):
    db, recorded, before = unpack("served", cli.folder), expected("served"), recorded_tables("served")["messages"]
    said = [text for session, text in zip(before["session"], before["text"], strict=True) if session == "lobby"]
    worker = Served(cli, *PAID, db=db)

    def messages():
        return nullspace.read_run(db).history("lobby").messages

    eventually(lambda: {"Ada", "Bo"} <= {message.sender for message in messages()[len(said) :]})
    worker.command("lobby", key="gift", add_treasury=7)  # the key was used before, so it adds nothing
    post, headers = {"key": "first", "text": "Minutes."}, {"Authorization": f"Bearer {recorded['credential']}"}
    assert worker.call("POST", "board/publications", post, headers=headers)["id"] == recorded["receipt"]["id"]
    assert worker.end(signal.SIGTERM)[0] == 0

    lobby, paused = nullspace.read_run(db).sessions
    assert [message.text for message in messages()[: len(said)]] == said
    assert lobby.treasury == 7
    assert (paused.state, paused.digest) == ("PAUSED", recorded["digests"]["paused"])
    assert verify(db).violations == []
