"""What a scenario says about a model. It can name no endpoint, key or price."""

from typing import ClassVar, Literal

from attrs import frozen

from nullspace_actors import limits
from nullspace_actors.scenario.model_names import ModelName
from nullspace_actors.validation import inside, setting


@frozen(kw_only=True)
class ModelSpec:
    shorthand: ClassVar[str] = "name"

    name: str = setting("openai/NAME, anthropic/NAME or local/NAME.")
    max_output_tokens: int = setting("The longest reply, with any reasoning.", 2048, least=16, most=128_000)
    temperature: float | None = setting("Left to the provider unless given.", None, least=0, most=2)
    effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = setting(
        "How hard a reasoning model thinks. Left to the provider unless given.", None
    )
    reasoning: bool = setting("Asks for its thinking before each action. That is stored, and shown to nobody.", False)
    context_bytes: int = setting(
        "The most that messages, memories, files and results take up in a prompt.", 16_000, least=4_000, most=4_000_000
    )
    recall: Literal["lexical", "embeddings", "none"] = setting("How an entity's older memories are found.", "lexical")
    system: str | None = setting("A template in place of the system prompt.", None, least=1, most=limits.TEXT_CHARS)
    prompt: str | None = setting("A template in place of the prompt of a turn.", None, least=1, most=limits.TEXT_CHARS)

    def __attrs_post_init__(self) -> None:
        with inside("name"):
            ModelName.parse(self.name)

    @property
    def model(self) -> ModelName:
        return ModelName.parse(self.name)
