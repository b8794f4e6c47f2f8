"""In virtual time, a turn during which the operator gave a command still outlives its process."""

import functools

import pytest

import nullspace
from nullspace.testing import FakeProvider, run_scenario, simulate

ON_A_MODEL = nullspace.build_scenario(
    until={"turns": 3},
    session={"compute": 90_000},
    entities=[{"name": n, "model": "openai/any"} for n in ("Ada", "Bo")],
)
SCRIPTED = nullspace.build_scenario(until={"turns": 3}, entities=[{"name": "Ada"}, {"name": "Bo"}])


@functools.cache
def outcome(scenario_name, faults):
    seen = {}

    async def trial():
        provider = FakeProvider()
        played = await run_scenario(globals()[scenario_name], model_provider=provider)
        statuses = [turn.status for turn in played.rows("turns")]
        seen.update(digest=played.sessions[0].digest, statuses=statuses, requests=set(provider.requests))

    simulate(trial, faults)
    return seen


@pytest.mark.parametrize("ending", ["crash@obeyed", "cancel@obeyed"])
@pytest.mark.parametrize("command", ["command:0", "command:1"], ids=["say", "add_compute"])
@pytest.mark.parametrize(("scenario", "moment"), [("ON_A_MODEL", "model_call"), ("SCRIPTED", "think")])
def test_the_turn_goes_on_from_what_it_had_observed(scenario, moment, command, ending):
    faults = f"{command}@{moment},hang:5@{moment}"
    interrupted = outcome(scenario, f"{faults},{ending}")
    assert interrupted == outcome(scenario, faults)
    assert "failed" not in interrupted["statuses"]


def test_the_turn_goes_on_after_a_halt():
    # The first attempt times out, and the second meets the outage.
    faults = "command@model_call,hang@model_call"
    assert outcome("ON_A_MODEL", f"{faults},outage@model_call:2") == outcome("ON_A_MODEL", faults)


def test_a_stop_that_waits_in_the_inbox_still_ends_the_turn():
    faults = "command@model_call,hang:5@model_call,stop@obeyed,crash@obeyed"
    assert outcome("ON_A_MODEL", faults)["statuses"][0] == "failed"
