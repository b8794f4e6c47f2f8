import math
import re
from pathlib import Path

import genai_prices
import openai.types.shared.chat_model
import pytest
from anthropic.resources.messages.messages import DEPRECATED_MODELS
from hypothesis import given, settings
from hypothesis import strategies as st

from nullspace.adapters.price_list import list_price
from nullspace_actors.errors import BadInput
from nullspace_actors.models.exchange import Usage
from nullspace_actors.models.prices import parse_prices
from nullspace_actors.scenario.model_names import ModelName

MODELS = [ModelName.parse(name) for name in ("openai/gpt-4o-mini", "openai/o3", "anthropic/claude-sonnet-4-5")]
PRICES = {model: list_price(model) for model in MODELS}
tokens = st.integers(0, 150_000)


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(MODELS), tokens, tokens, tokens, tokens, tokens)
def test_cost_agrees_with_the_price_list_and_never_passes_the_worst_case(model, fresh, read, written, output, slack):
    total = fresh + read + written
    listed = genai_prices.calc_price(
        genai_prices.Usage(
            input_tokens=total, output_tokens=output, cache_read_tokens=read, cache_write_tokens=written
        ),
        model.name,
        provider_id=model.provider,
    )
    cost = PRICES[model].cost(Usage(total, output, read, written))
    assert cost == math.ceil(listed.total_price * 1_000_000)
    assert cost <= PRICES[model].worst_case(total + slack, output)


@pytest.mark.parametrize("name", ["openai/no-such-model", "openai/whisper-1"])
def test_a_model_with_no_token_price_does_not_run(name):
    with pytest.raises(BadInput, match=f"--price {name}=INPUT/OUTPUT"):
        list_price(ModelName.parse(name))


def test_the_operator_sets_a_price():
    (price,) = parse_prices(["openai/ft:mine/v2=$2 / 10.5/.5"]).values()
    assert price.cost(Usage(100, 10, cache_read_tokens=40)) == 120 + 105 + 20


@pytest.mark.parametrize("text", ["openai/x", "openai/x=1", "openai/x=-1/2", "openai/x=nan/1", "openai/x=0,15/0,6"])
def test_a_malformed_price_is_refused(text):
    with pytest.raises(BadInput, match="is not a price"):
        parse_prices([text])


def test_the_models_that_the_docs_name_have_a_price_and_are_not_being_retired():
    root = Path(__file__).parents[2]
    text = (root / "docs/providers.md").read_text("utf-8")
    named = set(re.findall(r"`(\w+/[a-z][\w./-]+)` \|$", text, re.MULTILINE))
    assert len(named) > 5
    assert set(re.findall(r"--model ([a-z]\S+)", (root / "README.md").read_text("utf-8"))) <= named
    retiring = Path(openai.types.shared.chat_model.__file__).read_text("utf-8").partition("Deprecated values")[2]
    for model in map(ModelName.parse, named):
        assert list_price(model).worst_case(1000, 1000) > 0
        assert f'"{model.name}"' not in retiring and model.name not in DEPRECATED_MODELS
