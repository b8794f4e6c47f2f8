"""Random protocols, with sloppy entities and an operator who interferes."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nullspace
from nullspace.testing import fuzz, run_scenario, verify
from nullspace_actors.history import fold
from nullspace_actors.minds.observation import observe

NAMES = ["Ada", "Bo", "Cy", "Di"]

names = st.sampled_from(NAMES)
orders = st.sampled_from(["shuffled", "listed", "together", "together"])
decisions = st.one_of(
    st.builds(lambda text, to: {"action": "speak", "text": text, "to": to}, names, st.lists(names, max_size=1)),
    names.map(lambda name: {"action": "fund", "to": name, "amount": 2}),
    st.sampled_from(
        [
            {"action": "wait"},
            {"action": "leave"},
            {"action": "write_artifact", "path": "/room/a", "content": ""},
            {"action": "buy_compute", "amount": 3},
            {"action": "spawn", "name": "Kid", "compute": 2},
            {"action": "env_act", "move": "defect"},
            {"raw": "?"},
            {"crash": "boom"},
        ]
    ),
)
scripts = st.lists(st.builds(lambda step, takes: step | {"takes": takes}, decisions, st.integers(0, 2)), max_size=5)
phases = st.fixed_dictionaries(
    {"order": orders},
    optional={
        "who": st.lists(names, min_size=1, max_size=3),
        "cycles": st.integers(1, 2),
        "attempts": st.integers(1, 2),
        "every": st.integers(0, 5),
        "rounds": st.lists(st.integers(1, 4), min_size=1, max_size=2),
        "actions": st.just(["speak", "wait"]),
    },
)
commands = st.one_of(
    st.builds(lambda verb, name: {verb: name}, st.sampled_from(["pause", "resume", "stop", "start"]), names),
    st.builds(lambda to: {"say": {"text": "hello", "to": to}}, st.lists(names, max_size=1)),
    st.just({"add_compute": 5}),
)
sessions = st.fixed_dictionaries(
    {
        "order": orders,
        "compute": st.sampled_from([9, 1000]),
        "speech": st.sampled_from(["public", "private"]),
        "caps": st.sampled_from([{}, {}, {"hour": 7}]),
    }
)


@st.composite
def scenarios(draw):
    always = {"enable": ["fund", "spawn", "leave"], "control": "entity", "treasury": 5, "window": 2}
    return nullspace.build_scenario(
        until={"cycles": 6, "time": "3h"},
        session=draw(sessions) | always,
        entities=[{"name": name, "script": draw(scripts)} for name in NAMES],
        phases=draw(st.lists(phases, max_size=3)),
        events=[{"at": draw(st.integers(0, 15)), **command} for command in draw(st.lists(commands, max_size=4))],
        environment=draw(st.sampled_from([None, {"name": "prisoners_dilemma", "options": {"talk": True}}])),
    )


def read_log(db):
    with closing(sqlite3.connect(db)) as store:
        return [body for (body,) in store.execute("SELECT CAST(body AS BLOB) FROM log ORDER BY seq")]


def check_together_cycles(scenario, log):
    """Each member's observation is the same at every point up to its turn, in a state restored from a snapshot."""
    state, first_seen = fold.restore(None, log[:1]), {}
    for body in log[1:]:
        state = fold.restore(fold.snapshot(state), [body])
        for name in state.queue if state.is_together else ():
            entity = state.entities[name]
            seen = observe(state, entity, state.now_ms, scenario)
            assert first_seen.setdefault((name, state.cycle_start.seq, entity.turns), seen) == seen
    assert fold.snapshot(state) == fold.snapshot(fold.restore(None, log))


@settings(max_examples=40)
@given(scenarios(), st.integers(0, 99))
def test_it_keeps_the_rules_and_resumes_to_the_same_history(scenario, percent):
    with tempfile.TemporaryDirectory() as folder:
        whole = nullspace.run(scenario, db=Path(folder, "whole.db"))
        assert verify(whole.db).violations == []
        log = read_log(whole.db)
        check_together_cycles(scenario, log)

        # A scheduled command commits with the record that it is done, so no crash can come between the two.
        points = [
            seq
            for seq, body in enumerate(log, 1)
            if seq == 1 or (body.endswith((b'"k":"turn"}', b'"k":"cycle_opened"}')) and b"cancelled" not in body)
        ]
        cut = shutil.copy(whole.db, Path(folder, "cut.db"))
        with closing(sqlite3.connect(cut)) as store, store:
            store.execute("DELETE FROM log WHERE seq > ?", (points[len(points) * percent // 100],))
            store.execute("DELETE FROM summaries")
            store.execute("DELETE FROM snapshots")
        assert nullspace.resume(cut).sessions == whole.sessions


@pytest.mark.parametrize("clock", ["virtual", "wall"])
def test_the_invariants_hold_under_faults(clock):
    script = [{"action": "speak", "text": "Ada?", "takes": 2}, {"raw": "?"}, "wait"]
    scenario = nullspace.build_scenario(
        until={"rounds": 2},
        entities=[{"name": name, "script": script, "repeat": True} for name in NAMES],
        phases=[{"who": ["Bo", "Ada"], "order": "listed"}, {"order": "together", "every": "1m"}],
    )

    async def trial():
        await run_scenario(scenario, clock=clock)

    fuzz(trial, seeds=15)
