"""The runtime that follows a scenario's script.

Its place in the script is the number of the decision, and it sleeps until a time that is counted from the start
of the callback. Calling it again after a crash therefore has the same outcome at the same instant.
"""

from collections.abc import Sequence

import trio

from nullspace_actors.residency.decisions import Done
from nullspace_actors.residency.values import Json
from nullspace_actors.residents.runtime import Context
from nullspace_actors.scenario.residents import ScriptedDecision

_FINISHED = ScriptedDecision({"kind": "wait", "reason": "the script is finished"})


def _place(context: Context) -> int:
    """A line that was blocked or stopped is passed over. One that a worker's end cut short is taken again."""
    return context.decision - context.interruptions - 1


class ScriptedRuntime:
    def __init__(self, script: Sequence[ScriptedDecision], repeat: bool = False) -> None:
        self._script = script
        self._repeat = repeat
        self._shields: set[trio.CancelScope] = set()

    async def decide(self, context: Context) -> Json:
        line = self._line(context)
        if "step" not in line.answer:
            await self._take_time(context, line)
        if line.crash is not None:
            raise RuntimeError(line.crash)
        return line.answer

    async def execute_step(self, context: Context, step: Json) -> Done:
        line = self._line(context)
        await self._take_time(context, line)
        if "crash" in step:
            raise RuntimeError(step["crash"])
        if "publish" in step:
            receipt = await context.guard.publish(step["publish"], key=f"script-{_place(context) + 1}")
            return Done({"published": receipt}, line.agenda_after_step)
        return Done(step, line.agenda_after_step)

    async def aclose(self) -> None:
        """A step that ignores its cancellation must still not hold up the end of the session."""
        for scope in self._shields:
            scope.shield = False

    def _line(self, context: Context) -> ScriptedDecision:
        script, place = self._script, _place(context)
        if self._repeat and script:
            return script[place % len(script)]
        return script[place] if place < len(script) else _FINISHED

    async def _take_time(self, context: Context, line: ScriptedDecision) -> None:
        if not line.takes_ms:
            return None
        until = context.began + line.takes_ms / 1000
        if not line.ignores_cancel:
            return await context.sleep_until(until)
        self._shields.add(scope := trio.CancelScope(shield=True))
        try:
            with scope:
                await context.sleep_until(until)
        finally:
            self._shields.remove(scope)
