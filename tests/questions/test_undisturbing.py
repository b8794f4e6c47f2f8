"""Questions change no history, and nothing around a run changes their answers."""

import tempfile
from collections import Counter
from pathlib import Path

import pytest
import trio
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from surveyed import DEBATE, MODEL, PAYING, QUESTIONS, Panelist

import nullspace
from nullspace.testing import verify

NAMES = ["Ada", "Bo", "Cy", "Di"]


class Counting:
    """Keeps its state in the instance, and changes it when it is asked too."""

    def __init__(self):
        self.count = 0

    async def __call__(self, observation):
        self.count += 1
        return nullspace.Speak(text=f"count {self.count}")

    async def answer(self, observation, question):
        self.count += 100
        return question.choices[0] if question.choices else len(observation.messages) % 3 + 1


names = st.sampled_from(NAMES)
steps = st.sampled_from(
    [
        {"action": "speak", "text": "the key", "to": ["Ada"], "takes": 2},
        {"action": "write_artifact", "path": "/room/a", "content": "a plan"},
        {"action": "read_artifact", "path": "/room/a"},
        {"action": "spawn", "name": "Kid", "compute": 5},
        {"action": "env_act", "move": "defect"},
        {"action": "leave"},
        {"crash": "boom"},
    ]
)
minds = st.one_of(
    st.just({"model": MODEL}),
    st.just({"model": MODEL | {"reasoning": True}, "compute": 20_000}),
    st.just({"mind": "counting"}),
    st.builds(lambda script: {"script": script, "answers": {"q0": [1, 2]}}, st.lists(steps, max_size=4)),
)
phase_specs = st.fixed_dictionaries(
    {"order": st.sampled_from(["shuffled", "listed", "together"])},
    optional={"who": st.lists(names, min_size=1, max_size=2), "rounds": st.just([1, 3])},
)
commands = st.one_of(
    st.builds(lambda verb, name: {verb: name}, st.sampled_from(["pause", "resume", "stop"]), names),
    st.builds(lambda to: {"say": {"text": "hello", "to": to}}, st.lists(names, max_size=1)),
)
forms = st.sampled_from(
    [{}, {"answer": "number"}, {"answer": {"min": 1, "max": 3}}, {"answer": NAMES, "shuffle": True, "correct": "Bo"}]
)
askees = st.sampled_from([{}, {"of": "Ada"}, {"judge": MODEL}, {"judge": [MODEL, {"script": 1}], "blind": True}])


@st.composite
def scenarios_with_questions(draw):
    scenario = {
        "until": draw(st.sampled_from([{"turns": 9, "time": "1h"}, {"time": "20s", "turns": 14}, {"cycles": 3}])),
        "session": {"enable": ["spawn", "leave"], "window": 2}
        | draw(st.sampled_from([{}, {"compute": 30_000}, {"order": "together"}, {"speech": "private"}])),
        "entities": [{"name": "Ada", "model": MODEL}, *({"name": name, **draw(minds)} for name in NAMES[1:])],
        "residents": draw(st.sampled_from([[], [{"name": "Iris", "script": [{"kind": "wait", "for": 7}] * 3}]])),
        "phases": draw(st.lists(phase_specs, max_size=2)),
        "events": [{"at": draw(st.integers(0, 10)), **command} for command in draw(st.lists(commands, max_size=2))],
        "environment": draw(st.sampled_from([None, {"name": "prisoners_dilemma", "options": {"talk": True}}])),
    }
    scenario["until"] = {"time": "1h"} | scenario["until"]
    whens = st.sampled_from(["start", "end", 0, 1, 3, 7, *["each_round"] * 2 * bool(scenario["phases"])])
    questions = [
        {"name": f"q{n}", "ask": "Who has the key?", "when": ["end", *draw(st.lists(whens, max_size=3))]}
        | draw(forms)
        | draw(askees)
        for n in range(draw(st.integers(1, 3)))
    ]
    return scenario, questions


def said(requests):
    return Counter((request.system, request.user, request.schema_json, request.seed) for request in requests)


@settings(max_examples=40, phases=[Phase.generate])
@given(scenarios_with_questions())
def test_any_questions_leave_any_scenario_as_it_was_and_can_as_well_be_asked_afterwards(drawn):
    scenario, questions = drawn
    options = PAYING | {"minds": {"counting": Counting}}
    with tempfile.TemporaryDirectory() as folder:
        quiet, asked = Panelist(), Panelist()
        plain = nullspace.run(
            nullspace.build_scenario(**scenario), db=Path(folder, "a.db"), model_provider=quiet, **options
        )
        with_questions = nullspace.build_scenario(**scenario, questions=questions)
        surveyed = nullspace.run(with_questions, db=Path(folder, "b.db"), model_provider=asked, **options)
        assert surveyed.sessions == plain.sessions and plain.sessions[0].finished
        assert said(asked.turns) == said(quiet.turns)
        answers = surveyed.history().answers
        assert {row.question for row in answers} == {question["name"] for question in questions}

        later = nullspace.ask(plain.db, questions=questions, model_provider=quiet, **options)
        assert later.answers == {"scenario": answers}
        assert said(quiet.questions) == said(asked.questions)
        assert nullspace.read_run(plain.db).sessions == plain.sessions


def go_on(db, model, max_spend):
    async def main():
        options = PAYING | {"model_provider": model, "max_spend": max_spend}
        with trio.CancelScope() as model.run:
            if db.exists():
                await nullspace.resume_async(db, **options)
            else:
                await nullspace.run_async(nullspace.build_scenario(**DEBATE, questions=QUESTIONS), db=db, **options)

    trio.run(main)
    return nullspace.read_run(db)


@pytest.fixture(scope="module")
def calm(tmp_path_factory):
    model = Panelist()
    return go_on(tmp_path_factory.mktemp("calm") / "run.db", model, 10**9), model


MISHAPS = st.sampled_from([None, None, None, "error", "broken", "bad_key", "interrupt"])


@settings(max_examples=10)
@given(mishaps=st.lists(MISHAPS, max_size=25), raises=st.lists(st.integers(0, 12_000), max_size=4))
@example(mishaps=["error"] * 40, raises=[])
@example(mishaps=[None] * 15 + ["interrupt"] * 3, raises=[])
def test_faults_interruptions_and_caps_end_in_the_same_answers_each_paid_for_once(calm, mishaps, raises):
    (calm_run, calm_model), model, cap = calm, Panelist(mishaps), 0
    with tempfile.TemporaryDirectory() as folder:
        for more in [*raises, *[10**9] * 30]:
            cap += more
            run = go_on(Path(folder, "run.db"), model, cap)
            assert model.billed <= run.counted <= cap
            if run.ok:
                break
        assert run.sessions == calm_run.sessions
        assert run.history().answers == calm_run.history().answers
        assert said(model.questions) == said(calm_model.questions)
        assert verify(run.db).violations == []
