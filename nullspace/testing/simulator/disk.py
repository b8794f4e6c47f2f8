"""One process's connection to the simulated database. This is where the faults of a commit strike."""

from collections.abc import Callable

import trio
from attrs import define

from nullspace.testing.simulator.faults import Fault
from nullspace.testing.simulator.processes import Process
from nullspace.testing.simulator.world import World
from stores import Connection
from stores.simulated import DiskError, Result


@define
class SimulatedDriver:
    """Runs each transaction. Other tasks run before it, and again between its commit and the news of it."""

    name = "the simulated store"
    world: World
    process: Process
    strike: Callable[[str, Process], Fault | None]
    on_commit: Callable[[Process], None]

    def before_disk_wait(self) -> None:
        pass

    async def run(self, work: Callable[[Connection], Result]) -> Result:
        fault = self.strike("commit", self.process)
        await trio.lowlevel.cancel_shielded_checkpoint()
        kind = fault.kind if fault else None
        if fault and kind == "slow":
            with trio.CancelScope(shield=True):
                await trio.sleep(fault.amount)
        if kind == "busy" or self.process.killed:
            raise DiskError("database is locked")
        result, wrote = self.world.db.run(work, disk_full=kind == "full")
        if wrote:
            self.on_commit(self.process)
        for _ in range(self.world.random.choice((0, 0, 1, 3))):
            await trio.lowlevel.cancel_shielded_checkpoint()
        if kind == "unsure":
            raise DiskError("disk I/O error")
        return result
