"""Where a provider is and the key to it. Both come from the operator's environment, never from a scenario."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import urlsplit

import attrs

from nullspace.adapters.web.guard import is_http_url
from nullspace_actors.errors import BadInput

_URL_VARIABLES = {"openai": "OPENAI_BASE_URL", "anthropic": "ANTHROPIC_BASE_URL", "local": "NULLSPACE_LOCAL_URL"}
_KEY_VARIABLES = {
    "openai": ("OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    "local": ("NULLSPACE_LOCAL_KEY",),
}
_SHORTEST_SECRET_CHARS = 8
"""Shorter keys are placeholders such as "none", and blanking them would damage ordinary text."""
_KEY_SHAPE = re.compile(r"\bsk-[\w*.-]{6,}")
_BLANK = "[redacted]"


@attrs.frozen
class Endpoint:
    provider: str
    url: str | None = attrs.field(repr=False)
    """None leaves the choice to the SDK."""
    key: str = attrs.field(repr=False)
    key_variable: str

    @classmethod
    def from_environment(cls, provider: str, environ: Mapping[str, str]) -> "Endpoint":
        variables = _KEY_VARIABLES[provider]
        variable = next((name for name in variables if environ.get(name, "").strip()), variables[0])
        key = environ.get(variable, "").strip()
        if not key and provider != "local":
            raise BadInput(f"{provider}/ models need a key: set {variable}")
        if not (key.isascii() and key.isprintable()):
            raise BadInput(f"{variable} holds a line break or another character that no key has")
        return cls(provider, base_url(provider, environ), key, variable)

    @property
    def address(self) -> str:
        """The URL without the parts that can hold a secret."""
        if self.url is None:
            return self.provider
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"

    def redact(self, text: str) -> str:
        return blank_out(text, (self.key, urlsplit(self.url or "").password or ""))

    def redact_error(self, text: str) -> str:
        """Providers also quote the two ends of a key that they refuse."""
        return _KEY_SHAPE.sub(_BLANK, self.redact(text))


def blank_out(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET_CHARS:
            text = text.replace(secret, _BLANK)
    return text


def base_url(provider: str, environ: Mapping[str, str]) -> str | None:
    variable = _URL_VARIABLES[provider]
    url = environ.get(variable, "").strip().rstrip("/")
    if not url and provider != "local":
        return None
    if not is_http_url(url):
        raise BadInput(f"set {variable} to the address of the model server, such as http://127.0.0.1:11434/v1")
    # llama.cpp, Ollama and vLLM all print a bare address and serve the protocol under /v1.
    return f"{url}/v1" if provider == "local" and not urlsplit(url).path else url
