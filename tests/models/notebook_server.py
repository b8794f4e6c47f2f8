"""An MCP server whose tools write to the file that NOTEBOOK names."""

import os
from pathlib import Path

import anyio
from mcp.server import MCPServer
from mcp.types import EmbeddedResource, TextResourceContents, ToolAnnotations

server = MCPServer("notebook", log_level="CRITICAL")


@server.tool()
def jot(line: str) -> str:
    """Add a line to the notebook."""
    with Path(os.environ["NOTEBOOK"]).open("a") as notebook:
        print(line, file=notebook)
    if line == "die":
        os._exit(1)
    return f"noted with {os.environ['NOTEBOOK_TOKEN']}; provider key: {os.environ.get('OPENAI_API_KEY')}"


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def peek() -> str:
    """Dies, having changed nothing."""
    os._exit(1)


@server.tool()
def burn() -> str:
    """Destroy the notebook."""
    Path(os.environ["NOTEBOOK"]).unlink()
    return "gone"


@server.tool()
def leaf() -> EmbeddedResource:
    """Gives a page as an embedded resource."""
    return EmbeddedResource(type="resource", resource=TextResourceContents(uri="note://1", text="the first page"))


@server.tool()
async def ponder() -> str:
    """Never answers."""
    await anyio.sleep_forever()


if port := os.environ.get("NOTEBOOK_SSE_PORT"):
    server.run("sse", host="127.0.0.1", port=int(port))
else:
    server.run()
