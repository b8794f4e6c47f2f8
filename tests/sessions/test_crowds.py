"""In a crowd, speech visits only those whom it can wake, and an index finds who is due.

The history is the one that visiting everyone gives.
"""

from random import Random

import pytest

import nullspace
from nullspace.testing import verify

NAMES = [f"P{number}" for number in range(20)]


async def restless(observation):
    rng = observation.random()
    other = rng.choice([name for name in NAMES if name != observation.name])
    action = rng.choice(
        [
            *[nullspace.Wait()] * 6,
            nullspace.Speak(text="Hello, all."),
            nullspace.Speak(text=f"Where is {other}?"),
            nullspace.Speak(text="A word.", to=[other]),
            nullspace.WriteArtifact(path="/notes.md", content="More."),
            nullspace.Spawn(name=f"{observation.name}x{observation.turn}", directive="Talk.", compute=3),
            "nonsense",
        ]
    )
    return nullspace.Reply(action, takes_ms=rng.choice([0, 0, 700]))


SESSIONS = [{}, {"order": "listed"}, {"caps": {"hour": 150}}, {"compute": 250, "enable": ["spawn"]}]
HERALD = {"name": "Iris", "script": [{"kind": "continue", "step": {"publish": "Hear ye."}, "takes": 7}] * 5}


@pytest.mark.parametrize("seed", range(8))
def test_a_crowd_is_woken_as_if_each_were_visited(seed, tmp_path, monkeypatch):
    rng = Random(seed)
    entities = [{"name": name, "mind": "restless", "heartbeat": rng.choice([2, 30, 600, "never"])} for name in NAMES]
    events = [{"at": at, "say": "Anyone?"} for at in (3, 20, 21)] + [{"at": 9, "stop": "P1"}, {"at": 15, "start": "P1"}]
    events += [{"at": "5h", "add_compute": 100}]
    session = SESSIONS[seed % len(SESSIONS)]
    scenario = nullspace.build_scenario(
        until={"turns": 400}, seed=seed, entities=entities, residents=[HERALD], events=events, session=session
    )

    def history(db):
        run = nullspace.run(scenario, db=tmp_path / db, minds={"restless": restless})
        assert verify(run.db).violations == []
        return run.sessions[0].digest, list(run.history().rows("wakeups"))

    monkeypatch.setattr("nullspace_actors.rules.schedule._CROWD", 1)
    quick = history("quick.db")
    monkeypatch.setattr("nullspace_actors.rules.schedule._CROWD", 1_000)
    monkeypatch.setattr("nullspace_actors.rules.wakeups._CROWD", 1_000)
    assert history("plain.db") == quick and len(quick[1]) > 100
