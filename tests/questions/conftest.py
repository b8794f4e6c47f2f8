import itertools

import pytest
from surveyed import DEBATE, PAYING, Panelist

import nullspace


@pytest.fixture
def debate(tmp_path):
    """Runs the debate with these questions, and gives the `Run`."""
    numbers = itertools.count()

    def run(questions, model=None, changes=None, **settings):
        scenario = nullspace.build_scenario(**DEBATE | {"questions": questions} | (changes or {}))
        settings = PAYING | {"model_provider": model or Panelist()} | settings
        return nullspace.run(scenario, db=tmp_path / f"debate-{next(numbers)}.db", **settings)

    return run
