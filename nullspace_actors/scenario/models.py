"""What a scenario says about a model. It can name no endpoint, key or price."""

from typing import Any, ClassVar, Literal

from attrs import frozen

from nullspace_actors import limits
from nullspace_actors.scenario.extra_fields import check_extra
from nullspace_actors.scenario.model_names import ModelName
from nullspace_actors.validation import inside, setting

LEAST_OUTPUT_TOKENS, USUAL_OUTPUT_TOKENS, MOST_OUTPUT_TOKENS = 16, 2048, 128_000
MOST_THINKING_TOKENS = 32_768
"""Unless the scenario states a limit, a model whose thinking uses up the usual one is given more, up to this."""


@frozen(kw_only=True)
class ModelSpec:
    shorthand: ClassVar[str] = "name"

    name: str = setting("PROVIDER/NAME, where the provider is openai, anthropic, gemini, ollama or another.")
    max_output_tokens: int | None = setting(
        "The longest reply, with any reasoning. Left out, it is 2048, and more for a model that needs it to think.",
        None,
        least=LEAST_OUTPUT_TOKENS,
        most=MOST_OUTPUT_TOKENS,
    )
    temperature: float | None = setting("Left to the provider unless given.", None, least=0, most=2)
    top_p: float | None = setting("Left to the provider unless given.", None, least=0, most=1)
    stop: tuple[str, ...] = setting("Texts at which the model stops writing.", (), most=16)
    seed: int | None = setting("Sent with every call, where the protocol has one.", None, least=0)
    extra: dict[str, Any] | None = setting("Further fields for the body of the request.", None, most=50, hash=False)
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
        with inside("extra"):
            check_extra(self.extra or {})

    @property
    def output_tokens(self) -> int:
        """The limit with which a call starts, and for which the session holds."""
        return self.max_output_tokens or USUAL_OUTPUT_TOKENS

    @property
    def model(self) -> ModelName:
        return ModelName.parse(self.name)
