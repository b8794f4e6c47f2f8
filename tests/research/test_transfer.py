"""What the driver of a sweep on Ray does with a batch that comes back."""

import sqlite3
from contextlib import closing

import pytest
from research_samples import CHAT

from nullspace import research
from nullspace.research.cluster.task import run_batch
from nullspace.research.sweeps.bundle import pack_bundle
from nullspace.settings import Settings
from nullspace_actors.version import VERSION
from stores import Reader, budget, commands
from stores.research import transfer


def test_a_stop_that_came_while_a_cell_was_away_holds(cli, tmp_path):
    def interrupt(_done, _total):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        research.sweep(cli.write("c.yaml", CHAT), seeds=2, db=tmp_path / "s.db", progress=interrupt)
    bundle = pack_bundle(Settings(), (), ())
    with closing(sqlite3.connect(tmp_path / "s.db", isolation_level=None)) as db:
        away = run_batch(transfer.pack(db, [1, 2]), bundle, budget.SpendingLimit(), VERSION)
        commands.post(db, 2, '{"stop": true}', fences=True)
        assert transfer.merge(db, away.rows) == {2}
        again = run_batch(transfer.pack(db, [2]), bundle, budget.SpendingLimit(), VERSION)
        assert transfer.merge(db, again.rows) == set()
        reader = Reader(db)
        assert [(s.state, s.turns) for s in map(reader.summary, reader.sessions())] == [("ACTIVE", 12), ("STOPPED", 0)]
        assert commands.waiting(db) == []
