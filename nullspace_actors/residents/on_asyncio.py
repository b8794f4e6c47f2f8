"""Runs a runtime that was written for asyncio. Its context's waits go back to trio."""

import functools
import math
from collections.abc import Mapping
from typing import Any

import attrs

from nullspace_actors.bridge import TrioLoop, call_in_asyncio
from nullspace_actors.loops import AcrossLoops
from nullspace_actors.residency.decisions import Decision, Done
from nullspace_actors.residency.values import Json
from nullspace_actors.residents.runtime import Context, Runtime

# A callback must not seem to have ended while its code still runs. The controller itself can walk away from it.
_call_to_its_end = functools.partial(call_in_asyncio, patience_s=math.inf)


class AsyncioRuntime:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        own = getattr(runtime, "receivers", {})
        self.receivers = {name: AcrossLoops(receiver, _call_to_its_end) for name, receiver in own.items()}

    async def decide(self, context: Context, /) -> Decision | Mapping[str, Json]:
        return await _call_to_its_end(self._runtime.decide, _for_asyncio(context))

    async def execute_step(self, context: Context, step: Json, /) -> Done | Mapping[str, Json]:
        return await _call_to_its_end(self._runtime.execute_step, _for_asyncio(context), step)

    async def aclose(self) -> None:
        if close := getattr(self._runtime, "aclose", None):
            await call_in_asyncio(close)


def _for_asyncio(context: Context) -> Context:
    call = TrioLoop().call
    parts: dict[str, Any] = {"guard": context.guard, "board": context.board, "clock": context._clock}
    bridged: dict[str, Any] = {name: AcrossLoops(part, call) for name, part in parts.items() if part is not None}
    return attrs.evolve(context, **bridged)
