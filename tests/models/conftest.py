import json

import pytest


@pytest.fixture
def talk(play):
    """Runs one entity on a model, with no pause before a call is asked again."""

    def run(model, turns=1, copies=1, **options):
        scenario = {"until": {"turns": turns}, "copies": copies, "session": {"turn_cost": 0}}
        scenario["entities"] = [{"name": "Ada", "model": model}]
        return play(json.dumps(scenario), model_backoff_s=0.001, **options)

    return run


@pytest.fixture(params=["openai/gpt-4o-mini", "anthropic/claude-haiku-4-5"])
def paid_model(request):
    return request.param
