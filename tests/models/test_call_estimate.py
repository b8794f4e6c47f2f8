"""What `check` says of a run's model calls holds for the run."""

import json

import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st
from overlapping import ENVIRONMENTS, EVENTS, MODEL, PAIRS, Lockstep, crowd, sloppy_reply

import nullspace
from nullspace.models import Completion, Usage
from nullspace.runs.call_estimate import CallEstimate, estimate_calls

DEBATE = {
    "entities": [
        {"name": "Pro", "group": "debaters", "model": MODEL},
        {"name": "Con", "group": "debaters", "model": MODEL},
        {"name": "Voter", "count": 20, "group": "audience", "model": MODEL},
    ],
    "phases": [
        {"name": "argue", "who": "debaters", "order": "listed", "cycles": 2, "actions": ["speak"]},
        {"name": "react", "who": "audience", "order": "together", "actions": ["speak", "wait"]},
    ],
    "until": {"rounds": 3},
}
NAMING = {"name": "naming_game", "options": {"rounds": 4}}


class Replying(Lockstep):
    def __init__(self, reply):
        super().__init__()
        self.reply = reply

    async def complete(self, model, request, session):
        await super().complete(model, request, session)
        return Completion(self.reply(request), "complete", Usage(100, 50))


@pytest.mark.parametrize(
    ("scenario", "calls"),
    [
        (nullspace.build_scenario(**DEBATE), 72),
        (crowd(24, until="1h", environment=NAMING), 96),
        (crowd(24, until="1h", environment=NAMING, session={"compute": "$10"}), 96),
        (crowd(20, until={"rounds": 3}, environment="network", phases=[{}]), 60),
        (crowd(40, until={"cycles": 1}, environment=PAIRS), 40),
    ],
    ids=["debate", "naming game", "a shown balance", "ring", "pairs"],
)
async def test_it_is_exact_where_the_schedule_is_known(scenario, calls):
    waves, estimate = await Lockstep().run(scenario), estimate_calls(scenario)
    assert (estimate.planned, estimate.in_sequence) == (calls, len(waves))
    assert sum(waves) == calls


async def test_rejected_replies_reach_the_most():
    scenario = nullspace.build_scenario(
        **DEBATE | {"until": {"rounds": 1}, "entities": DEBATE["entities"][:2], "phases": DEBATE["phases"][:1]}
    )
    assert sum(await Replying(lambda _: "Hmm.").run(scenario)) == estimate_calls(scenario).most == 12


async def test_those_who_have_read_a_file_are_still_asked_together():
    def reply(request):
        if "read_artifact" in request.schema_json:
            return json.dumps({"action": "read_artifact", "path": "/room/a"})
        return json.dumps({"action": "write_artifact", "path": "/room/a", "content": "a"})

    scenario = crowd(4, until={"rounds": 3}, phases=[{"order": "together"}])
    assert await Replying(reply).run(scenario) == [4, 4, 4]
    assert estimate_calls(scenario).in_sequence == 3


PHASES = [
    {"name": "one", "order": "together"},
    {"name": "two", "attempts": 2, "rounds": [2]},
    {"name": "three", "order": "listed", "who": ["P-3", "P-1"], "cycles": 2, "every": 5},
    {"name": "four", "actions": ["speak", "wait"]},
]


@st.composite
def scenarios(draw):
    entities = [{"name": "P", "count": 6, "model": MODEL}]
    if draw(st.booleans()):
        entities.append({"name": "Di", "model": MODEL, "heartbeat": 2, "first_turn": 1})
        entities.append(
            {"name": "Cy", "actions": ["speak"], "repeat": True, "script": [{"action": "speak", "text": "hi"}]}
        )
    phases = draw(st.lists(st.sampled_from(PHASES), unique_by=str, max_size=2))
    return nullspace.build_scenario(
        seed=draw(st.integers(0, 99)),
        until=draw(st.sampled_from([{"rounds": 2}] * 3 * bool(phases) + [{"cycles": 3}, {"time": 10}, {"turns": 9}])),
        entities=entities,
        environment=draw(st.sampled_from(ENVIRONMENTS)),
        phases=phases,
        events=draw(st.lists(st.sampled_from(EVENTS), max_size=1)),
    )


@settings(max_examples=30)
@given(scenario=scenarios())
def test_real_runs_stay_within_it(scenario):
    estimate = estimate_calls(scenario)
    assert sum(trio.run(Replying(sloppy_reply).run, scenario)) <= estimate.most
    waves = trio.run(Lockstep().run, scenario)
    assert sum(waves) <= estimate.planned <= estimate.most
    assert len(waves) <= estimate.in_sequence <= estimate.planned


def test_copies_and_cases_multiply_the_calls_and_not_the_chain():
    assert estimate_calls(nullspace.build_scenario(**DEBATE, copies=10)) == CallEstimate(720, 15, 2160)
    assert estimate_calls(*[nullspace.build_scenario(**DEBATE)] * 2) == CallEstimate(144, 15, 432)


def test_a_long_run_is_not_drawn_turn_by_turn():
    scenario = crowd(40, until={"rounds": 10**9}, environment=PAIRS, phases=[{"attempts": 1}])
    assert estimate_calls(scenario) == CallEstimate(40 * 10**9, 2 * 10**9, 40 * 10**9)


def test_check_prints_it(cli):
    def said(scenario):
        return cli("check", cli.write("s.yaml", json.dumps(scenario)), "--price", "openai/m=1/1").stdout

    assert said(DEBATE).endswith(
        "up to 72 model calls, of which up to 15 must follow one another.\n"
        "Rejected replies can raise that to 216 calls.\n"
    )
    assert "no limit on its entities' model calls" in said(DEBATE | {"until": {"said": "done"}})
