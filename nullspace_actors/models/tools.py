"""A tool call is a publication: its intent is journalled, the guard is checked, and its result is the receipt."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from attrs import asdict, frozen

from nullspace_actors.residency.state import Publication
from nullspace_actors.residency.values import Json
from nullspace_actors.residents.guard import CannotSay, NotFound

TOOLS = "tools"


@frozen
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]
    repeatable: bool
    """Its server says that a second call does no more than the first."""


@frozen
class ToolResult:
    text: str
    ok: bool = True


@frozen
class ToolReceiver:
    call: Callable[[str, dict[str, Any]], Awaitable[ToolResult]]
    catalog: Callable[[], Awaitable[Mapping[str, Tool]]]

    async def send(self, publication: Publication) -> Json:
        asked = publication.payload
        return asdict(await self.call(asked["tool"], asked["arguments"]))

    async def look_up(self, publication: Publication) -> NotFound | CannotSay:
        tool = (await self.catalog()).get(publication.payload["tool"])
        if tool is not None and tool.repeatable:
            return NotFound()
        return CannotSay("MCP has no way to ask whether a call took place")
