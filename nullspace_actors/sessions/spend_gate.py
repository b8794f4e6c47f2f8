"""The open holds of one running session, and the waiting for room beside them."""

from nullspace_actors.clocks.protocol import Clock, Rank, WakeSignal
from nullspace_actors.rules import gate
from nullspace_actors.rules.gate import GateRefusal, Hold
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.sessions.ports import SpendingCap
from nullspace_actors.state.session import SessionState


class SpendGate:
    """Places holds against the session's balances and caps, and then against the worker's spending cap."""

    __slots__ = ("_clock", "_waiting", "cap", "holds", "operator_pays_tokens", "state", "tops_up", "turn_cost")

    def __init__(self, scenario: Scenario, state: SessionState, clock: Clock, cap: SpendingCap) -> None:
        self.state, self.cap = state, cap
        self.turn_cost = scenario.session.turn_cost
        self.operator_pays_tokens = scenario.session.operator_pays_tokens
        self.tops_up = clock.virtual and scenario.is_topped_up
        self.holds: dict[Hold, Hold | None] = {}
        """Each of the session's holds, with the one that stands for it under the spending cap."""
        self._clock = clock
        self._waiting: list[WakeSignal] = []

    def try_hold(self, hold: Hold, cap_hold: Hold) -> GateRefusal | bool:
        """True once both are placed. False if only other holds are in the way: call `wait_for`, then try again."""
        now_ms = self._clock.now_ms()
        if gate.check(self.state, now_ms, hold, self.holds):
            return gate.check(self.state, now_ms, hold) or False
        placed = self.cap.try_hold(cap_hold)
        if placed is True:
            self.holds[hold] = cap_hold
        return placed

    async def wait_for(self, hold: Hold, cap_hold: Hold, rank: Rank) -> GateRefusal | None:
        if not gate.check(self.state, self._clock.now_ms(), hold, self.holds):
            return await self.wait_for_cap(cap_hold)
        self._waiting.append(signal := self._clock.wake_signal())
        await signal.wait(None, rank)
        return None

    async def wait_for_cap(self, cap_hold: Hold) -> GateRefusal | None:
        """Waits for room under the spending cap, but not for holds that cannot settle meanwhile.

        Those are all of the session's while virtual time stands still, and a turn's own while a call inside it waits.
        """
        stuck = self.holds.values() if self._clock.virtual or cap_hold.inner else ()
        return await self.cap.wait_for(cap_hold, [each for each in stuck if each and not each.inner])

    def lasting_refusal(self, hold: Hold) -> GateRefusal | None:
        """Why the hold would not fit even if every inner call that is under way cost nothing."""
        return gate.check(self.state, self._clock.now_ms(), hold, [each for each in self.holds if not each.inner])

    def fits_now(self, hold: Hold) -> bool:
        return not gate.check(self.state, self._clock.now_ms(), hold, self.holds)

    def note_cap_hold(self, hold: Hold, cap_hold: Hold | None) -> None:
        if hold in self.holds:
            self.holds[hold] = cap_hold

    def release(self, hold: Hold) -> None:
        """Frees the session's hold. Its charge is part of an event."""
        self.holds.pop(hold, None)
        if self._waiting:
            self.wake_waiters()

    def abandon(self) -> None:
        """Frees what a session left as it ended. A call that had left has been counted by then."""
        while self.holds:
            if cap_hold := self.holds.popitem()[1]:
                self.cap.settle(cap_hold, 0)

    def wake_waiters(self) -> None:
        while self._waiting:
            self._waiting.pop().wake()
