"""The operator's tools file: the `mcpServers` JSON that MCP clients share, with an `allow` list for each server."""

import json
from pathlib import Path
from typing import Any

from attrs import Factory, field, frozen

from nullspace_actors.errors import BadInput
from nullspace_actors.validation import InvalidValue, inside, read_exact, setting
from nullspace_actors.validation.strict import as_mapping

_OTHER_SPELLINGS = {"serverUrl": "url", "httpUrl": "url", "transport": "type", "transportType": "type"}
_FOR_OTHER_CLIENTS = {"disabled", "enabled", "autoApprove", "alwaysAllow", "trust", "name", "description"}
"""Another client's approvals allow nothing here: they were given for a person's chat, not for a resident."""
_LEAST_MILLISECONDS = 1000


@frozen(kw_only=True)
class ToolServer:
    allow: tuple[str, ...] = ()
    type: str | None = None  # only "sse" says more than `command` or `url` does
    timeout: float | None = setting("Seconds for one call.", None, least=0.001)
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
    def timeout_s(self) -> float | None:
        """Some clients write seconds and others milliseconds, which the size tells apart."""
        return self.timeout / 1000 if self.timeout and self.timeout >= _LEAST_MILLISECONDS else self.timeout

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
    key = "servers" if isinstance(document, dict) and "mcpServers" not in document else "mcpServers"
    if not isinstance(document, dict) or not document.get(key):
        raise BadInput(f'{path} names no servers under "mcpServers"')
    try:
        with inside(key):
            servers = {name: _own_keys(entry) for name, entry in as_mapping(document[key]).items() if _is_on(entry)}
            return read_exact(dict[str, ToolServer], servers)
    except InvalidValue as error:
        raise BadInput(f"{path}: {error}") from None


def _is_on(entry: Any) -> bool:
    return not (isinstance(entry, dict) and (entry.get("disabled") or entry.get("enabled") is False))


def _own_keys(entry: Any) -> Any:
    if not isinstance(entry, dict):
        return entry
    kept = {_OTHER_SPELLINGS.get(key, key): value for key, value in entry.items() if key not in _FOR_OTHER_CLIENTS}
    withheld = kept.pop("disabledTools", None)
    if isinstance(kept.get("allow"), list) and isinstance(withheld, list):
        kept["allow"] = [tool for tool in kept["allow"] if tool not in withheld]
    return kept
