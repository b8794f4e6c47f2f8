"""How a model is named: `provider/name`."""

import re
from functools import lru_cache

import attrs

from nullspace_actors.errors import BadInput

MAX_NAME_CHARS = 200
_PROVIDER = re.compile(r"[a-z][a-z0-9_-]{0,31}")


@attrs.frozen(cache_hash=True)
class ModelName:
    provider: str
    name: str

    @staticmethod
    @lru_cache(1024)
    def parse(text: str) -> "ModelName":
        provider, _, name = text.strip().partition("/")
        provider = provider.lower()
        if not _PROVIDER.fullmatch(provider) or not name or not name.isprintable() or len(name) > MAX_NAME_CHARS:
            raise BadInput(
                f"{text[:MAX_NAME_CHARS]!r} is not a model: write openai/NAME, anthropic/NAME, ollama/NAME, "
                "or another PROVIDER/NAME"
            )
        return ModelName(provider, name)

    def __str__(self) -> str:
        return f"{self.provider}/{self.name}"
