"""The holds of one running session: each is placed before the work, then settled once."""

from nullspace_actors.clocks import Clock, Rank, WakeSignal
from nullspace_actors.rules import gate
from nullspace_actors.rules.gate import GateRefusal, Hold
from nullspace_actors.sessions.ports import SpendingCap
from nullspace_actors.state.session import SessionState


class SpendGate:
    """Places holds against the session's balances and caps, and then against the worker's spending cap."""

    __slots__ = ("_clock", "_state", "_waiting", "budget", "holds")

    def __init__(self, state: SessionState, clock: Clock, budget: SpendingCap) -> None:
        self._state = state
        self._clock = clock
        self._waiting: list[WakeSignal] = []
        self.budget = budget
        self.holds: list[Hold] = []

    def try_hold(self, hold: Hold) -> GateRefusal | bool:
        """True once the hold is placed. False if only other holds are in the way: call `wait_for`, then try again."""
        now_ms = self._clock.now_ms()
        if gate.check(self._state, now_ms, hold, self.holds):
            return gate.check(self._state, now_ms, hold) or False
        placed = self.budget.try_hold(hold)
        if placed is True:
            self.holds.append(hold)
        return placed

    async def wait_for(self, hold: Hold, rank: Rank) -> GateRefusal | None:
        if not gate.check(self._state, self._clock.now_ms(), hold, self.holds):
            return await self.wait_for_budget(hold)
        self._waiting.append(wake_signal := self._clock.wake_signal())
        await wake_signal.wait(None, rank)
        return None

    async def wait_for_budget(self, hold: Hold) -> GateRefusal | None:
        """Waits for room under the spending cap. Virtual time stands still, so its own holds cannot settle."""
        return await self.budget.wait_for(hold, self.holds if self._clock.virtual else ())

    def settle(self, hold: Hold, billed: int) -> None:
        """Frees the hold. `billed` counts against the worker's cap; the session's own charge is part of an event."""
        self.holds.remove(hold)
        self.budget.settle(hold, billed)
        self.wake_waiters()

    def abandon(self) -> None:
        """Settles what a crashed session left. A paid call whose end nobody saw counts in full."""
        for hold in list(self.holds):
            self.settle(hold, hold.amount if hold.paid else 0)

    def wake_waiters(self) -> None:
        """Lets those who wait try again."""
        while self._waiting:
            self._waiting.pop().wake()
