"""The allowed tools of the operator's MCP servers. A server that dies takes nothing else with it."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

import httpx2
import mcp
import trio
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult, ContentBlock, EmbeddedResource, ResourceLink, TextContent, TextResourceContents

from nullspace.adapters.mcp.config import ToolServer
from nullspace.adapters.providers.secrets import Secrets, secrets_in_url
from nullspace_actors.errors import BadInput
from nullspace_actors.models.tools import Tool, ToolResult
from nullspace_actors.registry import suggest
from nullspace_actors.residency.results import NotSent
from nullspace_actors.residency.values import describe

CONNECT_TIMEOUT_S = 60
CALL_TIMEOUT_S = 120
MAX_RESULT_CHARS = 32_000
MAX_PAGES = 100
_DAY_S = 86_400  # a stream of events is silent between calls


class Toolbox:
    def __init__(self, servers: Mapping[str, ToolServer], nursery: trio.Nursery) -> None:
        self._connections = {name: _ServerConnection(name, server, nursery) for name, server in servers.items()}
        self._routes: dict[str, tuple[_ServerConnection, str]] = {}
        self._tools: dict[str, Tool] = {}
        self._unlisted = dict(self._connections)

    async def discover(self) -> dict[str, Tool]:
        """Lists the allowed tools by their full names. A server that has answered is not asked again."""
        for server_name, connection in list(self._unlisted.items()):
            try:
                offered = await connection.list_tools()
            except (NotSent, mcp.MCPError) as error:
                raise BadInput(connection.redact(str(error))) from None
            for name in connection.server.allow:
                if name not in offered:
                    raise BadInput(f"the MCP server {server_name!r} has no tool {name!r}; {suggest(name, offered)}")
                tool, hints = offered[name], offered[name].annotations
                repeatable = bool(hints and (hints.read_only_hint or hints.idempotent_hint))
                full_name = f"{server_name}.{name}"
                self._tools[full_name] = Tool(full_name, tool.description or "", tool.input_schema, repeatable)
                self._routes[full_name] = connection, name
            del self._unlisted[server_name]
        return self._tools

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        """Raises `NotSent` if the call never left. After any other error it may have had its effect."""
        connection, own_name = self._routes[name]
        client = await connection.client()
        try:
            result = await client.call_tool(own_name, arguments)
        except (mcp.ConnectionClosedError, mcp.RequestTimeoutError, mcp.SessionNotFoundError) as error:
            connection.drop(client)
            raise ConnectionError(connection.redact(f"{name} gave no answer: {error}")) from None
        except mcp.MCPError as error:
            return ToolResult(connection.redact(str(error))[:MAX_RESULT_CHARS], ok=False)
        return ToolResult(connection.redact(_text(result))[:MAX_RESULT_CHARS], ok=not result.is_error)


class _ServerConnection:
    def __init__(self, name: str, server: ToolServer, nursery: trio.Nursery) -> None:
        self.name = name
        self.server = server
        self._nursery = nursery
        self._secrets = Secrets([*server.secrets, server.url or "", *secrets_in_url(server.url or "")])
        self._opening = trio.Lock()
        self._client: mcp.Client | None = None
        self._dropped = trio.Event()
        self._http_error = ""

    def redact(self, text: str) -> str:
        return self._secrets.redact(text)

    async def client(self) -> mcp.Client:
        async with self._opening:
            if self._client is None:
                self._http_error = ""
                try:
                    with trio.fail_after(CONNECT_TIMEOUT_S):
                        await self._nursery.start(self._keep_open)
                except Exception as error:
                    raise NotSent(
                        self.redact(f"cannot reach the MCP server {self.name!r}: {self._http_error or describe(error)}")
                    ) from None
            assert self._client is not None
            return self._client

    def drop(self, client: mcp.Client) -> None:
        if client is self._client:
            self._client = None
            self._dropped.set()

    async def list_tools(self) -> dict[str, mcp.Tool]:
        client, cursor = await self.client(), None
        tools: dict[str, mcp.Tool] = {}
        for _ in range(MAX_PAGES):
            page = await client.list_tools(cursor=cursor)
            tools.update((tool.name, tool) for tool in page.tools)
            if (cursor := page.next_cursor) is None:
                break
        return tools

    async def _note_response(self, response: httpx2.Response) -> None:
        """Keeps the HTTP status, which the client's own error leaves out."""
        self._http_error = f"HTTP {response.status_code} {response.reason_phrase}" if response.is_error else ""

    async def _keep_open(self, task_status: trio.TaskStatus[None]) -> None:
        client = None
        try:
            async with _connect(self.server, self._note_response) as client:
                self._client, self._dropped = client, trio.Event()
                task_status.started()
                await self._dropped.wait()
        except Exception:
            if client is None:
                raise
            self.drop(client)  # its callers see the closed connection, and the next one opens another


@asynccontextmanager
async def _connect(
    server: ToolServer, on_response: Callable[[httpx2.Response], Awaitable[None]]
) -> AsyncIterator[mcp.Client]:
    """A program inherits only a few harmless variables from this process, so it never sees the providers' keys."""
    timeout_s = server.timeout_s or CALL_TIMEOUT_S
    async with AsyncExitStack() as stack:
        transport: Any
        if server.command is not None:
            transport = mcp.StdioServerParameters(
                command=server.command, args=list(server.args), env=server.env, cwd=server.cwd
            )
        elif (server.type or "").lower() == "sse":
            transport = sse_client(server.url or "", dict(server.headers), CONNECT_TIMEOUT_S, sse_read_timeout=_DAY_S)
        else:
            http = httpx2.AsyncClient(
                headers=server.headers, timeout=timeout_s, event_hooks={"response": [on_response]}
            )
            await stack.enter_async_context(http)
            transport = streamable_http_client(server.url or "", http_client=http, keep_open_on_network_error=True)
        client = mcp.Client(transport, read_timeout_seconds=timeout_s, validate_tool_results=False)
        yield await stack.enter_async_context(client)


def _text(result: CallToolResult) -> str:
    text = "\n".join(map(_text_of_part, result.content))
    return text or ("" if result.structured_content is None else str(result.structured_content))


def _text_of_part(part: ContentBlock) -> str:
    match part:
        case TextContent(text=text) | EmbeddedResource(resource=TextResourceContents(text=text)):
            return text
        case ResourceLink():
            return f"(a link to {part.name}: {part.uri})"
    return f"({part.type} left out)"
