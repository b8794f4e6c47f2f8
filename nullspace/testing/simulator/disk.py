"""The simulated disk: the real schema and SQL on one in-memory database, which outlives every process."""

import sqlite3
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import trio

from stores.store import InlineDriver

if TYPE_CHECKING:
    from nullspace.testing.simulator.processes import Process
    from nullspace.testing.simulator.simulation import Simulation

Result = TypeVar("Result")


class Database(sqlite3.Connection):
    is_full = False

    def __exit__(self, *exception: Any) -> Literal[False]:
        if self.is_full:
            self.rollback()
            raise sqlite3.OperationalError("database or disk is full")
        return super().__exit__(*exception)


@cache
def _empty_store() -> bytes:
    return InlineDriver().db.serialize()


def new_database() -> Database:
    db = sqlite3.connect(":memory:", isolation_level=None, factory=Database)
    db.deserialize(_empty_store())
    return db


class SimulatedDriver:
    """One process's connection. Other tasks run both before a transaction and between its commit and the news of it."""

    name = "the simulated store"

    def __init__(self, simulation: "Simulation", process: "Process") -> None:
        self._simulation = simulation
        self._process = process

    async def run(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        simulation, db = self._simulation, self._simulation.db
        fault = simulation.strike("commit", self._process)
        await trio.lowlevel.cancel_shielded_checkpoint()
        kind = fault.kind if fault else None
        if fault and kind == "slow":
            with trio.CancelScope(shield=True):
                await trio.sleep(fault.amount)
        if kind == "busy" or self._process.killed:
            raise sqlite3.OperationalError("database is locked")
        changes, db.is_full = db.total_changes, kind == "full"
        try:
            result = work(db)
        finally:
            db.is_full = False
        if db.total_changes != changes:
            simulation.on_commit(self._process)
        for _ in range(simulation.random.choice((0, 0, 1, 3))):
            await trio.lowlevel.cancel_shielded_checkpoint()
        if kind == "unsure":
            raise sqlite3.OperationalError("disk I/O error")
        return result
