"""The one routine by which a session spends: hold, record the start, send, settle.

Turns and residents' decisions both go through it. A model's `Call` stores its own reply, and a replay only puts
another `send` in it.
"""

from collections.abc import Awaitable, Callable

import trio

from nullspace_actors.minds.protocol import Call, Reply, TurnFailed
from nullspace_actors.rules.gate import GateRefusal, Hold
from nullspace_actors.sessions.spend_gate import SpendGate


class MeteredCall:
    """The spending of one turn or decision. With no `call`, as for a script, it costs `turn_cost` alone."""

    __slots__ = ("_billed", "_gate", "_in_flight", "_turn_cost", "call", "hold")

    def __init__(self, gate: SpendGate, spender: str, account: str, turn_cost: int, call: Call | None) -> None:
        self.call = call
        worst_case, paid = (call.worst_case, call.paid) if call else (0, False)
        self.hold = Hold(spender, account, turn_cost + worst_case, paid)
        self._gate = gate
        self._turn_cost = turn_cost
        self._billed = 0
        self._in_flight = False

    def try_hold(self) -> GateRefusal | bool:
        """Sets the worst case aside. False means that other holds are in the way for now."""
        return self._gate.try_hold(self.hold)

    async def send(self, record_start: Callable[[], Awaitable[None]]) -> Reply:
        """Makes the call, once `record_start` has put on disk what leads to it."""
        call = self.call
        assert call is not None
        if call.outward:
            await record_start()
        await trio.lowlevel.checkpoint_if_cancelled()
        self._in_flight = True
        try:
            answer = await call.send()
        except TurnFailed as failure:
            self._in_flight = False
            if call.may_bill():
                self._billed = call.worst_case if failure.billed is None else failure.billed
            raise
        reply = answer if isinstance(answer, Reply) else Reply(answer)
        self._in_flight, self._billed = False, reply.cost
        return reply

    @property
    def charge(self) -> int:
        """What the session pays for an answer, which is never more than was held."""
        return min(self._turn_cost + self._billed, self.hold.amount)

    def settle(self, *, answered: bool) -> None:
        """Frees the hold. With no answer the session pays nothing, and what was billed is the operator's loss."""
        if answered:
            billed = self._turn_cost + self._billed
        elif self._in_flight and self.call and self.call.may_bill():
            billed = self.call.worst_case
        else:
            billed = self._billed
        self._gate.settle(self.hold, billed)
