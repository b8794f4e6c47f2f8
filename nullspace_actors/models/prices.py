"""What a call costs, and the most that it can cost.

A dollar per million tokens is one credit per token, so list prices serve as rates without conversion.
"""

import math
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

import attrs

from nullspace_actors.errors import BadInput
from nullspace_actors.models.exchange import Request, Usage
from nullspace_actors.scenario.model_names import ModelName

FRAMING_TOKENS = 512
"""Room for what a provider adds to a prompt: role markers, and its own words about the schema."""

_AMOUNT = r"\s*\$?(\d{1,6}(?:\.\d{0,9})?|\.\d{1,9})\s*"
_OVERRIDE = re.compile(rf"(.+)={_AMOUNT}/{_AMOUNT}(?:/{_AMOUNT})?(?:/{_AMOUNT})?", re.ASCII)


@attrs.frozen
class Rates:
    """Credits per token, for calls with more than `above_input_tokens` of input."""

    input: Decimal
    output: Decimal
    cache_read: Decimal
    cache_write: Decimal
    above_input_tokens: int = 0


@attrs.frozen
class Price:
    tiers: tuple[Rates, ...]
    per_call: Decimal = Decimal(0)

    def cost(self, usage: Usage) -> int:
        rates = self._tiers_up_to(usage.input_tokens)[-1]
        uncached_tokens = usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens
        return math.ceil(
            self.per_call
            + uncached_tokens * rates.input
            + usage.cache_read_tokens * rates.cache_read
            + usage.cache_write_tokens * rates.cache_write
            + usage.output_tokens * rates.output
        )

    def worst_case(self, input_tokens: int, output_tokens: int) -> int:
        """The most that usage within these bounds can cost, however it is cached and in whichever tier."""
        dearest = max(
            input_tokens * max(rates.input, rates.cache_read, rates.cache_write) + output_tokens * rates.output
            for rates in self._tiers_up_to(input_tokens)
        )
        return math.ceil(self.per_call + dearest)

    def _tiers_up_to(self, input_tokens: int) -> list[Rates]:
        return [self.tiers[0], *(rates for rates in self.tiers[1:] if input_tokens > rates.above_input_tokens)]


FREE = Price((Rates(Decimal(0), Decimal(0), Decimal(0), Decimal(0)),))


def most_tokens(text: str) -> int:
    """The most tokens that the text can be: its bytes, before or after a tokenizer normalises it."""
    if text.isascii():
        return len(text)
    return max(len(text.encode()), len(unicodedata.normalize("NFKC", text).encode()))


def most_input_tokens(request: Request) -> int:
    texts = (request.system, request.user, request.schema_json, str(request.extra or ""))
    unseen = request.forwarded.unseen_input_tokens if request.forwarded else 0
    return FRAMING_TOKENS + unseen + sum(map(most_tokens, texts))


def parse_prices(overrides: Iterable[str]) -> dict[ModelName, Price]:
    return dict(map(_parse_price, overrides))


def _parse_price(text: str) -> tuple[ModelName, Price]:
    match = _OVERRIDE.fullmatch(text)
    if match is None:
        raise BadInput(
            f"{text!r} is not a price: write MODEL=INPUT/OUTPUT in dollars per million tokens, "
            "such as openai/my-model=0.15/0.60, and add /CACHE_READ/CACHE_WRITE if they differ from INPUT"
        )
    model, per_input, per_output, per_read, per_write = match.groups()
    name = ModelName.parse(model)
    # Anthropic marks up what it caches, and every prompt sent there asks for caching.
    usual_write = Decimal(per_input) * (Decimal("1.25") if name.provider == "anthropic" else 1)
    rates = Rates(
        Decimal(per_input), Decimal(per_output), Decimal(per_read or per_input), Decimal(per_write or usual_write)
    )
    return name, Price((rates,))
