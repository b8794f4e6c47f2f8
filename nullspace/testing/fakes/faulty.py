"""Wrappers that make any mind or runtime misbehave where a fault says so, and otherwise change nothing."""

from collections.abc import Awaitable, Callable
from typing import Any

import attrs
import trio

from nullspace.testing.simulator.faults import Fault
from nullspace.testing.simulator.simulation import moment, user_code
from nullspace_actors.minds.observation import Observation
from nullspace_actors.minds.protocol import Answer, Call, CallingMind, Mind, OverlappingMind, Reply, Think
from nullspace_actors.residency.values import Json
from nullspace_actors.residents.runtime import CallingRuntime, Context
from nullspace_actors.rules.gate import GateRefusal

NONSENSE = (
    "I would rather not.",
    "",
    '{"action": "speak", "text": "cut o',
    '{"action": "wait"} {"action": "rest"}',
    '{"action": "speak", "text": 7, "remember": "must not be kept"}',
    '{"action": "speak", "text": "psst", "to": ["nobody at all"], "remember": "must not be kept"}',
    '{"action": "write_artifact", "path": "/room/../etc/passwd", "content": "x"}',
    "[" * 2_000,
)


async def act_out(
    fault: Fault | None, sleep: Callable[[float], Awaitable[None]], error: Exception | None = None
) -> None:
    if fault and fault.kind in ("error", "outage"):
        raise error or RuntimeError("a simulated error")
    if fault and fault.kind in ("hang", "deaf"):
        with trio.CancelScope(shield=fault.kind == "deaf"):
            await sleep(fault.amount)


async def _meet_fault(name: str, sleep: Callable[[float], Awaitable[None]] = trio.sleep) -> str | None:
    """Marks the moment, and acts out its fault. Returns nonsense if that is to be the answer."""
    fault = await moment(name)
    await act_out(fault, sleep)
    return NONSENSE[fault.amount % len(NONSENSE)] if fault and fault.kind == "garbage" else None


def _faulty_call(plan: Call | GateRefusal, on_send: Callable[[], None], is_model: bool) -> Call | GateRefusal:
    """Wraps a planned call. A model's call gets no fault here, since it meets them in the fake provider."""
    if isinstance(plan, GateRefusal):
        return plan

    async def send() -> Answer:
        on_send()
        nonsense = None if is_model else await _meet_fault("model_call")
        with user_code():
            return await plan.send() if nonsense is None else nonsense

    return attrs.evolve(plan, send=send)


def faulty_mind(mind: Mind, on_turn: Callable[[bool], None], *, is_model: bool) -> Mind:
    """Wraps the mind. `on_turn` is told of each turn, and whether it is about to leave the process."""
    if isinstance(mind, CallingMind):
        return _FaultyCallingMind(mind, on_turn, is_model)
    return faulty_think(mind, on_turn)


def faulty_think(mind: Think, on_turn: Callable[[bool], None]) -> Think:
    async def think(observation: Observation) -> Answer:
        on_turn(False)
        nonsense = await _meet_fault("think")
        with user_code():
            return await mind(observation) if nonsense is None else nonsense

    return think


@attrs.frozen
class _FaultyCallingMind(OverlappingMind):
    mind: CallingMind
    on_turn: Callable[[bool], None]
    is_model: bool

    async def recall(self, observation: Observation) -> None:
        with user_code():
            await self.mind.recall(observation)

    def plan(self, observation: Observation) -> Call | GateRefusal:
        return _faulty_call(self.mind.plan(observation), lambda: self.on_turn(True), self.is_model)

    async def plan_ahead(self, observation: Observation) -> Call | GateRefusal:
        assert isinstance(self.mind, OverlappingMind)
        return _faulty_call(await self.mind.plan_ahead(observation), lambda: self.on_turn(True), self.is_model)


class FaultyRuntime:
    def __init__(self, runtime: Any) -> None:
        self._runtime = runtime

    def __getattr__(self, name: str) -> Any:
        return getattr(self._runtime, name)

    async def decide(self, context: Context) -> Any:
        nonsense = await _meet_fault("decide", context.sleep)
        with user_code():
            return await self._runtime.decide(context) if nonsense is None else {"kind": nonsense}

    async def execute_step(self, context: Context, step: Json) -> Any:
        await _meet_fault("step", context.sleep)
        with user_code():
            return await self._runtime.execute_step(context, step)


class FaultyCallingRuntime(FaultyRuntime, CallingRuntime):
    def __init__(self, runtime: CallingRuntime, on_call: Callable[[Context], None], is_model: bool) -> None:
        super().__init__(runtime)
        self._on_call, self._is_model = on_call, is_model

    async def recall(self, context: Context) -> None:
        with user_code():
            await self._runtime.recall(context)

    def plan(self, context: Context) -> Call | GateRefusal:
        return _faulty_call(self._runtime.plan(context), lambda: self._on_call(context), self._is_model)

    def interpret(self, context: Context, reply: Reply) -> Any:
        return self._runtime.interpret(context, reply)
