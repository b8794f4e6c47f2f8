"""A store that fails while a turn reads it stops the process, and leaves no trace in the history."""

from pathlib import Path

import nullspace
from nullspace.testing.stress import StressedScenario


def test_a_failed_read_is_blamed_on_no_entity_or_resident():
    scenario = nullspace.load_scenario(Path(__file__).with_name("on_models.yaml"))
    search = StressedScenario(scenario, "virtual").search
    assert [search.attempt(plan) for plan in search.random([210687, 221506])] == [None, None]
