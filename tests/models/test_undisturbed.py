"""With a model that gives one answer to each prompt, nothing around a run changes its history or passes its cap."""

import json
import random
import signal
import tempfile
import threading
import zlib
from pathlib import Path

import pytest
import trio
from hypothesis import example, given, settings
from hypothesis import strategies as st
from interrupted import run_or_resume
from model_server import Disconnect, Error, Hang, Say

import nullspace
from nullspace import research
from nullspace.models import Completion, ProviderFailure, Usage
from nullspace.testing import verify

MODEL = {"name": "openai/m", "max_output_tokens": 100}
PRICES = ["openai/m=1/10"]
AMPLE = 10**9
ROOM = {
    "copies": 2,
    "until": {"time": "70s", "turns": 12},
    "session": {"window": 2},
    "entities": [
        {"name": "Ada", "model": MODEL},
        {"name": "Bo", "model": MODEL, "compute": 9_000},
        {
            "name": "Cy",
            "repeat": True,
            "script": [{"action": "speak", "text": "the key", "takes": 6}, {"crash": "boom", "takes": 7}],
        },
    ],
    "residents": [{"name": "Iris", "model": MODEL}],
    "events": [{"at": 10, "say": {"text": "who has the key?", "to": ["Iris", "Ada"]}}],
}
GAME = {
    "until": {"turns": 14},
    "environment": {"name": "prisoners_dilemma", "options": {"rounds": 4, "talk": True}},
    "entities": [{"name": name, "model": MODEL} for name in ("Ada", "Bo", "Cy", "Di")],
}
DEBATE = {
    "until": {"rounds": 2},
    "session": {"window": 2},
    "entities": [{"name": "Pro", "model": MODEL}, {"name": "Voter", "count": 3, "group": "voters", "model": MODEL}],
    "phases": [
        {"who": "Pro", "cycles": 2, "actions": ["speak"]},
        {"who": "voters", "order": "together", "prompt": "?"},
    ],
}


def reply_to(system, user):
    """Sloppy at times, and always the same for the same prompt."""
    draw = zlib.crc32((system + user).encode())
    if draw % 7 == 0:
        return "Let me think about that."
    if "resident" in system:
        speech = {"action": "speak", "text": f"{draw}", "to": ["Nobody"] if draw % 3 == 0 else []}
        return json.dumps(speech if draw % 4 else {"action": "wait", "seconds": 20})
    if "defect" in system and draw % 3:
        return json.dumps({"action": "env_act", "move": ("cooperate", "defect")[draw % 2]})
    return json.dumps({"action": "speak", "text": f"key {draw}", "remember": f"note {draw % 5}"})


class StandIn:
    """Meets each call with the next mishap, and keeps its own count of what it would bill."""

    def __init__(self, mishaps=()):
        self.mishaps = list(mishaps)
        self.billed = 0
        self.answered = []
        self.run = trio.CancelScope()

    async def complete(self, model, request, session):
        mishap = self.mishaps.pop(0) if self.mishaps else None
        if mishap in ("error", "bad_key"):
            raise ProviderFailure(mishap, outage="bad_key" if mishap == "bad_key" else None)
        usage = Usage(len(request.system + request.user) // 4, 50)
        self.billed += usage.input_tokens + 10 * usage.output_tokens
        if mishap == "broken":
            raise ProviderFailure("the connection broke", maybe_billed=True)
        if mishap in ("interrupt", "interrupt_on_reply"):
            self.run.cancel()
        if mishap == "interrupt":
            await trio.sleep_forever()
        self.answered.append((session, request.seed))
        return Completion(reply_to(request.system, request.user), "complete", usage)


def digests(run):
    return [session.digest for session in run.sessions]


def go_on(scenario, db, model, max_spend):
    return run_or_resume(scenario, db, model, prices=PRICES, max_spend=max_spend, model_backoff_s=0)


@pytest.fixture(scope="module", params=[ROOM, GAME, DEBATE], ids=["room", "game", "debate"])
def undisturbed(request, tmp_path_factory):
    scenario, model = nullspace.build_scenario(**request.param), StandIn()
    run = go_on(scenario, tmp_path_factory.mktemp("calm") / "run.db", model, AMPLE)
    assert run.ok and len(model.answered) > 10
    return scenario, run


MISHAPS = st.sampled_from([None, None, None, "error", "broken", "bad_key", "interrupt", "interrupt_on_reply"])


@settings(max_examples=25)
@given(mishaps=st.lists(MISHAPS, max_size=40), raises=st.lists(st.integers(0, 15_000), max_size=5))
@example(mishaps=["error"] * 25, raises=[])
@example(mishaps=["broken"] * 9, raises=[12_000])
@example(mishaps=["interrupt_on_reply"] * 30, raises=[])
def test_any_mix_of_faults_interruptions_and_caps_ends_in_the_same_history(undisturbed, mishaps, raises):
    (scenario, calm), model, cap = undisturbed, StandIn(mishaps), 0
    with tempfile.TemporaryDirectory() as folder:
        for more in [*raises, *[AMPLE] * 45]:
            cap += more
            run = go_on(scenario, Path(folder, "run.db"), model, cap)
            assert model.billed <= run.counted <= cap
            if all(session.finished for session in run.sessions):
                break
        assert digests(run) == digests(calm)
        assert len(set(model.answered)) == len(model.answered), "an answer was paid for twice"
        assert verify(run.db).violations == []
        assert digests(nullspace.run(scenario, db=Path(folder, "again.db"), replay=run.db)) == digests(calm)


@pytest.mark.parametrize("seed", range(2))
def test_a_sweep_that_is_killed_and_meets_faults_on_any_number_of_jobs_ends_in_the_same_histories(cli, server, seed):
    draw, billed, struck = random.Random(seed), [], threading.Event()
    faults = [Error(500), Error(429, retry_after="0.01"), Disconnect(), Error(504)]
    calls_to_strike = None

    def answer(request):
        nonlocal calls_to_strike
        mishap = None
        if calls_to_strike is not None:
            calls_to_strike -= 1
            mishap = draw.choice(faults) if draw.random() < 0.1 else None
            if calls_to_strike == 0:
                mishap = Hang()
                struck.set()
        if not isinstance(mishap, Error):
            billed.append(100 + 10 * 20)
        return mishap or Say(reply_to(request.system, request.user))

    server.answer(answer)
    path = cli.write("room.json", json.dumps(ROOM))
    calm = research.sweep(path, seeds=2, jobs=1, db=cli.folder / "calm.db", max_spend=AMPLE, prices=PRICES)
    billed.clear()
    command = ("sweep", path, "--seeds", 2, "--db", "rough.db", "--price", *PRICES)
    for ending, jobs in ((signal.SIGKILL, 2), (signal.SIGINT, 1), (signal.SIGKILL, 1)):
        struck.clear()
        calls_to_strike = draw.randint(3, 10)
        process = cli.start(*command, "--jobs", jobs, "--max-spend", 200_000)
        assert struck.wait(120)
        process.send_signal(ending)
        process.communicate()
        assert sum(billed) <= 200_000
    calls_to_strike = -1
    cli(*command, "--jobs", 2, "--max-spend", AMPLE)
    rough = nullspace.read_run(cli.folder / "rough.db")
    assert digests(rough) == digests(calm)
    assert sum(billed) <= rough.counted
