"""A store of format 1 is read as it is, and is migrated only when nothing may still be running it."""

import os
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from released.pinned import FOLDER, digests, unpack
from served import Served

import nullspace
from nullspace.testing import verify
from stores import files, open_reader, open_store


def contents(db):
    return {path.name: path.read_bytes() for path in db.parent.iterdir() if not path.name.endswith("-shm")}


@pytest.mark.parametrize("name", ["models", "killed"])
def test_commands_that_read_leave_it_as_it_was(cli, name):
    db = unpack(name, cli.folder / "old")
    before = contents(db)
    for command in ("status", "export --table turns", "verify", "report --out a.html"):
        cli(*command.split(), "--db", db)
    viewer = Served(cli, command="view", db=db)
    session = nullspace.read_run(db).sessions[0]
    assert viewer.session(session.name)["turns"] == session.turns
    viewer.get("worker")
    for part in ("rows", "turns/1", "balances", "rounds", "models"):
        viewer.get(f"sessions/{session.name}/{part}")
    viewer.get(f"sessions/{session.name}/observation", entity=session.entities[0].name, turn=1)
    viewer.end(signal.SIGTERM)
    assert contents(db) == before


@pytest.fixture
def read_only(monkeypatch):
    """Takes away the right to write. Root keeps it, so `os.access` is made to answer as for anyone else."""
    folders = []

    def protect(db):
        folders.append(db.parent)
        for path in db.parent.iterdir():
            path.chmod(0o444)
        db.parent.chmod(0o555)
        monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK or Path(path).stat().st_mode & 0o200)
        return db

    yield protect
    for folder in folders:
        folder.chmod(0o755)


@pytest.mark.parametrize("name", ["models", "killed"])
def test_it_is_read_in_a_read_only_folder(tmp_path, read_only, name):
    expected, db = nullspace.read_run(unpack(name, tmp_path / "ours")), read_only(unpack(name, tmp_path / "theirs"))
    before = contents(db)
    assert nullspace.read_run(db).sessions == expected.sessions
    assert verify(db).violations == []
    assert {path.name: path.read_bytes() for path in db.parent.iterdir()} == before


def test_a_read_only_recording_replays(tmp_path, read_only):
    recording = read_only(unpack("models", tmp_path / "theirs"))
    before = contents(recording)
    again = nullspace.run(FOLDER / "models.yaml", db=tmp_path / "again.db", replay=recording)
    assert digests(again) == digests(nullspace.read_run(recording))
    assert contents(recording) == before


@pytest.mark.parametrize("name", ["killed", "alone"])
async def test_one_that_is_in_use_is_followed_but_not_migrated(tmp_path, monkeypatch, name):
    monkeypatch.setattr(files, "_PATIENCE_S", 0.05)
    db = unpack(name, tmp_path)
    with closing(sqlite3.connect(db, isolation_level=None)) as older_release:
        with open_reader(db) as reader:
            older_release.execute("UPDATE budget SET spent = 77")
            assert reader.db.execute("SELECT spent, spent_separately FROM budget").fetchone() == (77, 0)
        with pytest.raises(nullspace.CannotContinue, match="another process has it open"):
            async with open_store(db):
                pass
        assert older_release.execute("PRAGMA user_version").fetchone() == (1,)
    async with open_store(db) as store:
        assert await store.read(lambda db: db.execute("PRAGMA user_version").fetchone()) > (1,)
