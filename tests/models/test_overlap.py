"""Calls overlap wherever that cannot change the history."""

import itertools
import random
import tempfile
from pathlib import Path

import pytest
import trio
import trio.testing
from hypothesis import given, settings
from hypothesis import strategies as st
from interrupted import run_or_resume
from model_server import Hang, Say
from overlapping import AMPLE, ENVIRONMENTS, EVENTS, MODEL, PAID, PAIRS, Lockstep, crowd, sloppy_reply
from served import Served, eventually

import nullspace
from nullspace.models import Completion, ProviderFailure, Usage, inspect
from nullspace.testing import verify
from nullspace_actors.randomness import shuffled


class Model:
    """Answers after a random number of passes of the event loop, and fails or interrupts the run when told to."""

    def __init__(self, seed=0, mishaps=(), reply=sloppy_reply):
        self.delays, self.mishaps, self.reply = random.Random(seed), list(mishaps), reply
        self.answered, self.billed = [], 0
        self.run = trio.CancelScope()

    async def complete(self, model, request, session):
        mishap = self.mishaps.pop(0) if self.mishaps else None
        if mishap in ("error", "bad_key"):
            raise ProviderFailure(mishap, outage="bad_key" if mishap == "bad_key" else None)
        self.billed += 600
        if mishap == "interrupt":
            self.run.cancel()
        for _ in range(self.delays.choice([1, 1, 30, 300])):
            await trio.lowlevel.checkpoint()
        self.answered.append((request.system, request.user, request.schema_json, request.seed))
        return Completion(self.reply(request), "complete", Usage(100, 50))


def go_on(scenario, db, model, max_spend=AMPLE, **more):
    return run_or_resume(scenario, db, model, max_spend=max_spend, **PAID | more)


PHASES = [{"name": "one", "order": "together"}, {"name": "two", "attempts": 2}, {"name": "three", "order": "listed"}]
MONEY = [{}, {}, {}, {"compute": 100_000}, {"caps": {"session": 60_000}}, {"caps": {"entity": 8_000}}]


@st.composite
def scenarios(draw):
    entities = [{"name": "P", "count": draw(st.sampled_from([4, 8])), "model": MODEL}]
    if draw(st.booleans()):
        talker = {"repeat": True, "script": [{"action": "speak", "text": "hi", "takes": draw(st.sampled_from([0, 1]))}]}
        entities += [{"name": "Cy", "actions": ["speak"], **talker}, {"name": "Di", "model": MODEL, "compute": 9_000}]
    return nullspace.build_scenario(
        seed=draw(st.integers(0, 99)),
        until={"time": 200, "turns": draw(st.integers(5, 40))},
        entities=entities,
        environment=draw(st.sampled_from(ENVIRONMENTS)),
        phases=draw(st.lists(st.sampled_from(PHASES), unique_by=str)),
        session={"window": draw(st.sampled_from([1, 3, 20])), **draw(st.sampled_from(MONEY))},
        events=draw(st.lists(st.sampled_from(EVENTS), unique_by=str)),
    )


@settings(max_examples=30)
@given(
    scenario=scenarios(),
    seed=st.integers(0, 99),
    mishaps=st.lists(st.sampled_from([None] * 6 + ["error", "bad_key", "interrupt"]), max_size=30),
    raises=st.lists(st.integers(0, 30_000), max_size=3),
)
def test_an_overlapped_run_is_the_run_with_one_call_at_a_time(scenario, seed, mishaps, raises):
    with tempfile.TemporaryDirectory() as folder:
        one_by_one, model, cap = Model(), Model(seed, mishaps), 0
        serial = go_on(scenario, Path(folder, "serial.db"), one_by_one, model_concurrency=1)
        for more in [*raises, *[AMPLE] * 35]:
            run = go_on(scenario, Path(folder, "run.db"), model, cap := cap + more)
            assert model.billed <= run.counted <= cap
            if run.sessions[0].finished:
                break
        assert run.sessions == serial.sessions
        assert set(model.answered) >= set(one_by_one.answered)
        # Only a game that ends in the middle of a `together` cycle leaves calls unused.
        if not (scenario.environment and any(phase.order == "together" for phase in scenario.phases)):
            assert set(model.answered) == set(one_by_one.answered)
        if "interrupt" not in mishaps:
            assert len(set(model.answered)) == len(model.answered)
        assert verify(run.db).violations == []
        if run.turns:
            assert inspect(run.db) == inspect(serial.db)
        assert nullspace.run(scenario, db=Path(folder, "again.db"), replay=run.db).sessions == serial.sessions


@pytest.mark.parametrize(
    ("scenario", "waves"),
    [
        (crowd(24, until="1h", environment={"name": "naming_game", "options": {"rounds": 3}}), [24] * 3),
        (crowd(40, until={"cycles": 1}, environment=PAIRS), [20, 20]),
        (crowd(30, until={"rounds": 2}, phases=[{"name": "all", "order": "together"}]), [30, 30]),
        (crowd(30, until={"turns": 7}, session={"order": "together", "compute": "$1"}), [7]),
        (crowd(4, until={"cycles": 1}), [1] * 4),
    ],
    ids=["sealed", "pairs", "together", "turn limit", "open room"],
)
async def test_calls_wait_only_for_the_turns_that_could_change_them(scenario, waves):
    assert await Lockstep().run(scenario) == waves


async def test_those_who_try_again_in_a_together_phase_do_so_at_the_same_time():
    scenario = crowd(12, until={"rounds": 1}, phases=[{"order": "together"}])
    assert await Lockstep(prose_waves=2).run(scenario) == [12, 12, 12]


@pytest.mark.parametrize(("stubborn", "reason"), [("P-1", None), ("P-", "no_valid_reply")])
def test_a_together_phase_halts_for_a_model_that_is_never_valid_but_not_for_a_few_members(tmp_path, stubborn, reason):
    scenario = crowd(20, until={"rounds": 2}, phases=[{"order": "together", "attempts": 4}])
    model = Model(reply=lambda request: "Hmm." if f'"{stubborn}' in request.system else '{"action":"wait"}')
    (session,) = go_on(scenario, tmp_path / "run.db", model).sessions
    assert (session.reason, session.finished) == (reason, reason is None)


async def test_a_ring_takes_as_long_as_its_longest_chain_of_neighbours():
    scenario = crowd(60, until={"cycles": 1}, environment="network")
    depth = {}
    for name in shuffled([each.name for each in scenario.entities], scenario.seed, scenario.name, 1):
        place = int(name[2:]) - 1
        depth[place] = 1 + max(depth.get((place + side) % 60, 0) for side in (-1, 1))
    assert await Lockstep().run(scenario) == [len(list(same)) for _, same in itertools.groupby(sorted(depth.values()))]


def test_a_cap_lets_the_first_turns_through_and_pays_for_no_other(tmp_path):
    scenario, model = (
        crowd(20, until={"cycles": 1}, session={"order": "together"}),
        Model(reply=lambda _: '{"action":"wait"}'),
    )
    run = go_on(scenario, tmp_path / "run.db", model, 7 * 1001, prices="openai/m=0/10")
    assert (run.turns, len(model.answered), run.sessions[0].reason) == (12, 12, "cap_reached")


def test_served_calls_overlap_and_a_stop_cancels_every_one(cli, server):
    server.answer(*[Say(delay_s=0.2)] * 3, Hang())
    worker = Served(cli, "--model-concurrency", 8)
    entities = [{"name": "P", "count": 3, "model": "local/m"}]
    worker.create(
        "s",
        scenario={"until": "1h", "entities": entities, "phases": [{"name": "a", "order": "together", "every": 0.1}]},
    )
    eventually(lambda: len(server.requests) == 6)
    assert worker.session("s")["turns"] == 3
    worker.command("s", stop=True)
    assert server.hung_up.wait(30)
    eventually(lambda: server.hanging_now == 0)
    assert (len(server.requests), worker.session("s")["messages"]) == (6, 0)
