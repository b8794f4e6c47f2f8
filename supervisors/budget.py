"""The worker's share of the spending cap. Holds count against it, so concurrent turns cannot overshoot."""

from collections.abc import Callable, Collection

import trio

from nullspace_actors.rules.gate import GateRefusal, Hold
from nullspace_actors.units import dollars
from stores import Writer, budget
from stores.budget import SpendingLimit

_PAID_DISABLED = GateRefusal(
    "paid_disabled", "paid execution is off; switch it on with --max-spend AMOUNT", outside=True
)
_ASK_AGAIN_S = 0.1  # another process's holds settle without telling us


class WorkerBudget:
    """Implements `nullspace_actors.sessions.ports.Budget`. With no cap, only free turns run, and none is counted."""

    def __init__(self, writer: Writer, limit: SpendingLimit) -> None:
        self.limit = limit
        self.on_change: Callable[[], None] = lambda: None
        self._writer = writer
        self._holds: set[Hold] = set()
        self._granted = self._spent = self._held = self._at_risk = self._frozen = 0
        self._asking = trio.StrictFIFOLock()
        self._settled = trio.Event()
        writer.money = lambda: (self._spent, self._at_risk)

    @property
    def allows_paid(self) -> bool:
        return self.limit.paid and self.limit.cap is not None

    def try_hold(self, hold: Hold) -> GateRefusal | bool:
        if hold.paid and not self.allows_paid:
            return _PAID_DISABLED
        if self.limit.cap is None:
            return True
        if not self._covers(hold):
            return False
        self._holds.add(hold)
        self._held += hold.amount
        self._at_risk += hold.amount if hold.paid else 0
        return True

    async def wait_for(self, hold: Hold, frozen: Collection[Hold] = ()) -> GateRefusal | None:
        amount = sum(each.amount for each in frozen if each in self._holds)
        self._frozen += amount
        try:
            return await self._wait_in_line(hold)
        finally:
            self._frozen -= amount

    async def _wait_in_line(self, hold: Hold) -> GateRefusal | None:
        async with self._asking:
            while (cap := self.limit.cap) is not None and not self._covers(hold):
                settled = self._settled = trio.Event()
                if not await self._ask_for(hold.amount):
                    detail = (
                        f"the spending cap of {dollars(cap)} cannot cover a turn that may cost {dollars(hold.amount)}"
                    )
                    return GateRefusal("cap_reached", f"{detail}; raise it with --max-spend", outside=True)
                if not self._covers(hold):
                    with trio.move_on_after(_ASK_AGAIN_S):
                        await settled.wait()
        return None

    def settle(self, hold: Hold, billed: int) -> None:
        if hold in self._holds:
            self._holds.remove(hold)
            self._held -= hold.amount
            self._at_risk -= hold.amount if hold.paid else 0
            self._spent += billed
            self._settled.set()

    def adopt(self, limit: SpendingLimit) -> None:
        """Takes up a limit that was set in the store. A grant made under the old one is void."""
        if limit != self.limit:
            self.limit, self._granted = limit, 0
            self.on_change()

    async def return_idle_grant(self, every_s: float) -> None:
        """Gives back what a quiet worker was granted, so that another can spend it. It runs for ever."""
        while True:
            spent = self._spent
            await trio.sleep(every_s)
            async with self._asking:
                if spent == self._spent and self._granted > self._spent + self._held:
                    await self._ask_for(0)

    def _covers(self, hold: Hold) -> bool:
        return not hold.amount or self._spent + self._held + hold.amount <= self._granted

    async def _ask_for(self, wanted: int) -> bool:
        writer, used, held, now, limit = self._writer, self._spent, self._held, self._writer.wall_time(), self.limit
        frozen = self._frozen
        self._granted = 0  # the store may lower the grant, so none of it is spent meanwhile
        granted = await writer.store.transact(
            lambda db: budget.grant(db, writer.id, now, used=used, held=held, wanted=wanted, frozen=frozen)
        )
        self._granted = (granted or 0) if limit == self.limit else 0
        return granted is not None
