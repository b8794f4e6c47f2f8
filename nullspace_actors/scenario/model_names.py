"""How a model is named: `provider/name`."""

import attrs

from nullspace_actors.errors import BadInput

PROVIDERS = ("openai", "anthropic", "local")
MAX_NAME_CHARS = 200


@attrs.frozen
class ModelName:
    provider: str
    name: str

    @classmethod
    def parse(cls, text: str) -> "ModelName":
        provider, _, name = text.strip().partition("/")
        provider = provider.lower()
        if provider not in PROVIDERS or not name or not name.isprintable() or len(name) > MAX_NAME_CHARS:
            raise BadInput(
                f"{text[:MAX_NAME_CHARS]!r} is not a model: write openai/NAME, anthropic/NAME, "
                "or local/NAME for your own llama.cpp, Ollama or vLLM server"
            )
        return cls(provider, name)

    @property
    def paid(self) -> bool:
        return self.provider != "local"

    def __str__(self) -> str:
        return f"{self.provider}/{self.name}"
