"""Connects the residents that a scenario names to the runtimes that drive them."""

import functools
from typing import NoReturn

from nullspace.models.agents.members import AgentRuntime
from nullspace.models.own_calls import RecordedRuntime
from nullspace.models.service import ModelServices
from nullspace_actors.failures import reraise_if_interruption
from nullspace_actors.loops import wants_asyncio
from nullspace_actors.residency.results import Blocked, Refused
from nullspace_actors.residency.values import describe
from nullspace_actors.residents.controller import require_runtime
from nullspace_actors.residents.custom import RUNTIMES, bind_runtime
from nullspace_actors.residents.on_asyncio import AsyncioRuntime
from nullspace_actors.residents.runtime import CallingRuntime, Runtime
from nullspace_actors.residents.scripted import ScriptedRuntime
from nullspace_actors.scenario.residents import ResidentSpec
from nullspace_actors.sessions.live import LiveSession


def runtime_for(models: ModelServices, session: LiveSession, spec: ResidentSpec) -> Runtime | CallingRuntime:
    if spec.runtime:
        try:
            runtime = bind_runtime(spec.runtime)()
            if not isinstance(runtime, CallingRuntime):
                require_runtime(runtime)
            if wants_asyncio(RUNTIMES.get(spec.runtime.name)):
                if isinstance(runtime, CallingRuntime):
                    raise TypeError(
                        "a CallingRuntime runs on trio; on asyncio, write a plain one that uses `context.ask`"
                    )
                runtime = AsyncioRuntime(runtime)
        except BaseException as error:
            reraise_if_interruption(error)
            return _Broken(describe(error))
        if isinstance(runtime, CallingRuntime):
            return RecordedRuntime(runtime, session, spec.name)
        return AgentRuntime(runtime, session, spec.name, functools.partial(models.agent_planner, session, spec.name))
    if spec.model:
        return models.runtime_for(session, spec, spec.model)
    return ScriptedRuntime(spec.script or (), spec.repeat)


class _Broken:
    """Stands in for a runtime that could not be made, so that its resident alone is blocked, with the cause."""

    def __init__(self, cause: str) -> None:
        self._cause = cause

    async def decide(self, *_: object) -> NoReturn:
        raise Refused(Blocked("error", f"its runtime could not be made: {self._cause}"))

    execute_step = decide
