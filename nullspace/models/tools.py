"""Where a resident's tools come from: the operator's MCP servers, or a recording of them."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import trio
from attrs import frozen

from nullspace.adapters.mcp.config import read_tool_servers
from nullspace.models.setup import require
from nullspace_actors.models.tools import Tool, ToolResult
from nullspace_actors.residency.results import NotSent
from stores import Connection
from stores.calls import records

if TYPE_CHECKING:
    from nullspace.adapters.mcp.toolbox import Toolbox


class ToolSource(Protocol):
    async def catalog(self, decision: int | None) -> Mapping[str, Tool]:
        """Raises `BadInput` if the operator's servers cannot be had."""

    async def call(self, decision: int, name: str, arguments: dict[str, Any]) -> ToolResult: ...


class LiveTools:
    """A worker's MCP tools. The servers start when the first resident needs them, and end with the worker."""

    def __init__(self, path: str | os.PathLike[str] | None, nursery: trio.Nursery) -> None:
        self._path, self._nursery = path, nursery
        self._toolbox: Toolbox | None = None
        self._opening = trio.Lock()

    async def catalog(self, decision: int | None) -> Mapping[str, Tool]:
        if self._path is None:
            return {}
        async with self._opening:
            if self._toolbox is None:
                require("mcp", "--tools")
                from nullspace.adapters.mcp.toolbox import Toolbox

                self._toolbox = Toolbox(read_tool_servers(Path(self._path)), self._nursery)
            return await self._toolbox.discover()

    async def call(self, decision: int, name: str, arguments: dict[str, Any]) -> ToolResult:
        await self.catalog(decision)  # a resumed step is the first to need the servers
        assert self._toolbox is not None
        return await self._toolbox.call(name, arguments)


@frozen
class RecordedTools:
    db: Connection
    session: int
    caller: str

    async def catalog(self, decision: int | None) -> Mapping[str, Tool]:
        listed = records.read_tool_list(self.db, self.session, self.caller, decision)
        return {each["name"]: Tool(**each) for each in listed}

    async def call(self, decision: int, name: str, arguments: dict[str, Any]) -> ToolResult:
        recorded = records.read_tool_call(self.db, self.session, self.caller, decision)
        if recorded is None:
            raise ConnectionError("the recording holds no answer to this call")
        if "failure" in recorded:
            raise (ConnectionError if recorded["sent"] else NotSent)(recorded["failure"])
        return ToolResult(recorded["text"], recorded["ok"])
