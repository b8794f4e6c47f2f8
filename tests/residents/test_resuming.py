"""Whatever prefix of the log a crash leaves, a scripted run goes on to the same digest."""

from pathlib import Path
from unittest import mock

import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st

import nullspace
from nullspace.runs.running import finish_run, new_sessions
from nullspace.settings import Settings
from nullspace_actors.history import fold
from nullspace_actors.scenario.loading import pack_scenario
from stores import NewSession, budget, open_memory_store, sessions
from stores.journal import SessionJournal


async def finish(scenario, log, options=None, read=lambda db: sessions.log_page(db, 1, 0)):
    async with open_memory_store() as store:
        await store.transact(lambda db: sessions.create(db, pack_scenario(scenario), [NewSession(scenario.name, log)]))
        await finish_run(store, options or Settings())
        return await store.transact(read)


def check_every_commit(scenario):
    commits, release = set(), SessionJournal.release

    def note_commit(journal, state):
        commits.add(state.seq)
        release(journal, state)

    with mock.patch.object(SessionJournal, "release", note_commit):
        whole = trio.run(finish, scenario, new_sessions(scenario)[0].log)
    ending = fold.restore(None, whole)
    assert ending.ended
    for length in sorted(commit for commit in commits if commit < len(whole)):
        resumed = fold.restore(None, trio.run(finish, scenario, whole[:length]))
        assert resumed.digest == ending.digest, f"after {whole[length - 1]}"
        assert fold.snapshot(fold.restore(fold.snapshot(resumed), [])) == fold.snapshot(resumed)


@pytest.mark.parametrize("name", ["minutes", "runaway"])
def test_the_shipped_scenarios(name):
    check_every_commit(nullspace.load_scenario(Path(__file__).parents[2] / "scenarios" / f"{name}.yaml"))


def test_a_decision_that_is_entered_again_counts_against_the_worker_s_cap():
    scenario = nullspace.build_scenario(until=9, residents=[{"name": "Iris", "script": [{"kind": "wait", "takes": 5}]}])
    whole = trio.run(finish, scenario, new_sessions(scenario)[0].log)
    deciding = next(length for length, body in enumerate(whole, 1) if b"callback_began" in body)
    assert trio.run(finish, scenario, whole[:deciding], Settings(max_spend=10), budget.spent) == 1


# Few and small numbers, so that steps, deadlines, stops and turns often fall on one instant.
NAMES = st.sampled_from(["Iris", "Jo"])
TIMING = {"takes": st.sampled_from([0, 1, 2, 3, 5]), "ignores_cancel": st.booleans()}
SPEECH = st.fixed_dictionaries({"text": st.just("hi"), "to": st.sampled_from(["Iris", "Jo", "Ada"])})
DECISIONS = st.one_of(
    st.fixed_dictionaries({"kind": st.just("continue"), "step": st.builds(dict, publish=SPEECH), **TIMING}),
    st.fixed_dictionaries({"kind": st.just("continue"), "step": st.just("work"), **TIMING}),
    st.fixed_dictionaries({"kind": st.just("choose-next"), "agenda": st.integers(0, 3), **TIMING}),
    st.fixed_dictionaries({"kind": st.just("wait"), "for": st.integers(1, 3), **TIMING}),
)
COMMANDS = st.one_of(
    st.builds(dict, stop=NAMES | st.just(True)),
    st.builds(dict, start=NAMES | st.just(True)),
    st.builds(dict, say=SPEECH),
    st.sampled_from([{"pause": True}, {"resume": True}, {"add_compute": 2}]),
)


@settings(max_examples=12)
@given(
    scripts=st.tuples(*[st.lists(DECISIONS, min_size=2, max_size=4)] * 2),
    events=st.lists(st.tuples(st.integers(0, 12), COMMANDS), min_size=2, max_size=8),
    compute=st.integers(1, 14),
    turn_takes=st.integers(0, 2),
)
def test_random_scenarios(scripts, events, compute, turn_takes):
    limits = {"max_steps": 2, "max_step": 3, "lease": 4, "max_run": 6}
    turn = {"action": "speak", "text": "hi", "to": "Jo", "takes": turn_takes}
    scenario = nullspace.build_scenario(
        until=14,
        session={"compute": compute, "wake_gap": 1},
        entities=[{"name": "Ada", "heartbeat": 4, "script": [turn, "wait", turn]}],
        residents=[
            {"name": name, "limits": limits, "script": script, "repeat": True}
            for name, script in zip(["Iris", "Jo"], scripts, strict=True)
        ],
        events=[{"at": at, **command} for at, command in events],
    )
    check_every_commit(scenario)
