"""Whatever a crash leaves of a game, a family or a rumour goes on to the same history."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import nullspace
from nullspace_actors.history import fold
from nullspace_actors.history.codec import decode
from nullspace_actors.history.turns import TurnEnded

SCENARIOS = Path(__file__).parents[2] / "scenarios"
NAMES = ["family", "fishery", "maze", "naming_game", "prisoners_dilemma", "rumour", "small_web"]


def cut_short(db, share, *, with_snapshot):
    with closing(sqlite3.connect(db)) as store, store:
        log = [body for (body,) in store.execute("SELECT CAST(body AS BLOB) FROM log ORDER BY seq")]
        turn_ends = [seq for seq, body in enumerate(log, 1) if isinstance(decode(body), TurnEnded)]
        last = turn_ends[int(len(turn_ends) * share)]
        store.execute("DELETE FROM log WHERE seq > ?", (last,))
        store.execute("DELETE FROM summaries")
        store.execute("DELETE FROM snapshots")
        if with_snapshot:
            snapshot = fold.snapshot(fold.restore(None, log[:last])).decode()
            store.execute("INSERT INTO snapshots SELECT id, ?, ? FROM sessions", (last, snapshot))


@pytest.mark.parametrize("name", NAMES)
def test_it_resumes_to_the_same_digest(name, tmp_path):
    whole = nullspace.run(SCENARIOS / f"{name}.yaml", db=tmp_path / "whole.db")
    for share, with_snapshot in (0.27, True), (0.61, False):
        cut_short(db := shutil.copy(whole.db, tmp_path / f"{share}.db"), share, with_snapshot=with_snapshot)
        assert nullspace.read_run(db).turns < whole.turns
        assert nullspace.resume(db).sessions == whole.sessions


def test_who_hears_does_not_depend_on_the_hash_seed(cli):
    runs = [cli.json("run", SCENARIOS / "rumour.yaml", env={"PYTHONHASHSEED": seed}) for seed in "12"]
    assert runs[0] == runs[1]
