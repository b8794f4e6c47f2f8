"""A resident's runtime on a model."""

from collections.abc import Mapping
from typing import Any

import attrs

from nullspace.models.callers import ModelCaller
from nullspace.models.tools import ToolSource
from nullspace_actors.errors import BadInput
from nullspace_actors.minds.protocol import Call, Reply
from nullspace_actors.models.prompts.options import PromptOptions
from nullspace_actors.models.resident import replies
from nullspace_actors.models.resident.prompt import TEMPLATE, ResidentPrompts
from nullspace_actors.models.tools import TOOLS, Tool, ToolReceiver, ToolResult
from nullspace_actors.residency.decisions import Decision, Done
from nullspace_actors.residency.results import NotSent
from nullspace_actors.residency.values import Json, describe
from nullspace_actors.residents.runtime import CallingRuntime, Context
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.scenario.residents import ResidentSpec

STEP_S = 5
"""What a step takes in virtual time. If it took none, a model that never waits would keep the clock from moving."""


class ModelRuntime(CallingRuntime):
    def __init__(self, caller: ModelCaller, resident: ResidentSpec, tools: ToolSource) -> None:
        self._caller, self._resident, self._source = caller, resident, tools
        self._template = TEMPLATE.override(caller.spec.system, caller.spec.prompt)
        self._step_s = min(STEP_S, resident.limits.max_step_ms / 2000) if caller.session.clock.virtual else 0
        self._decision = 0
        self._tools: Mapping[str, Tool] | None = None
        self._prompts: ResidentPrompts | GateRefusal
        self.receivers = {TOOLS: ToolReceiver(self._call_tool, lambda: tools.catalog(self._decision or None))}

    async def recall(self, context: Context) -> None:
        self._decision = context.decision
        await self._caller.load(context.decision)
        try:
            tools = await self._source.catalog(context.decision)
        except BadInput as error:
            self._tools, self._prompts = None, GateRefusal("tools_unavailable", str(error), outside=True)
            return
        if tools != self._tools:
            self._tools, options = tools, PromptOptions.of(self._caller.session.scenario, self._caller.spec)
            self._prompts = ResidentPrompts(self._resident, tools, self._template, options)
            self._record(-context.decision, [attrs.asdict(tool) for tool in tools.values()])

    def plan(self, context: Context) -> Call | GateRefusal:
        if isinstance(self._prompts, GateRefusal):
            return self._prompts
        return self._caller.plan(context.decision, self._prompts.prompt(context))

    def interpret(self, context: Context, reply: Reply) -> Decision:
        return replies.decide(context, reply, self._tools or ())

    async def execute_step(self, context: Context, step: Json) -> Done:
        self._decision = context.decision
        if self._step_s:
            await context.sleep_until(context.began + self._step_s)
        return await replies.take_step(context, step)

    async def _call_tool(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        decision, asked = self._decision, {"tool": name, "arguments": arguments}
        try:
            result = await self._source.call(decision, name, arguments)
        except Exception as error:
            reason = str(error) if isinstance(error, NotSent | ConnectionError) else describe(error)
            self._record(decision, asked | {"failure": reason, "sent": not isinstance(error, NotSent)})
            raise error if isinstance(error, NotSent) else ConnectionError(reason) from None
        self._record(decision, asked | attrs.asdict(result))
        return result

    def _record(self, number: int, body: object) -> None:
        self._caller.log.used_tool(number, body)
