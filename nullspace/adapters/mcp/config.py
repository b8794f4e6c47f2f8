"""The operator's tools file: the `mcpServers` JSON that MCP clients share, with an `allow` list for each server."""

import json
from pathlib import Path

from attrs import Factory, field, frozen

from nullspace_actors.errors import BadInput
from nullspace_actors.validation import InvalidValue, inside, read_exact


@frozen(kw_only=True)
class ToolServer:
    allow: tuple[str, ...] = ()
    type: str | None = None  # other clients want it; here `command` or `url` says as much
    command: str | None = None
    args: tuple[str, ...] = field(default=(), repr=False)
    env: dict[str, str] = field(default=Factory(dict), repr=False)
    cwd: str | None = None
    url: str | None = field(default=None, repr=False)
    headers: dict[str, str] = field(default=Factory(dict), repr=False)

    def __attrs_post_init__(self) -> None:
        if not self.allow:
            raise InvalidValue('list the tools that residents may call, as in "allow": ["read_file"]')
        if (self.command is None) == (self.url is None):
            raise InvalidValue('give either "command" or "url"')

    @property
    def secrets(self) -> list[str]:
        """Header values, and the variables whose names suggest a credential."""
        hints = ("KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CREDENTIAL")
        named = [value for name, value in self.env.items() if any(hint in name.upper() for hint in hints)]
        return named + [value.removeprefix("Bearer ") for value in self.headers.values()]


def read_tool_servers(path: Path) -> dict[str, ToolServer]:
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise BadInput(f"cannot read the tools file {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not JSON: {error}") from None
    if not isinstance(document, dict) or not document.get("mcpServers"):
        raise BadInput(f'{path} names no servers under "mcpServers"')
    try:
        with inside("mcpServers"):
            return read_exact(dict[str, ToolServer], document["mcpServers"])
    except InvalidValue as error:
        raise BadInput(f"{path}: {error}") from None
