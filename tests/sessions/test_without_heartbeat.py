"""`heartbeat: never`: an entity that acts only when it is woken."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from model_server import Error, ModelServer, Say
from served import Served, eventually

import nullspace
from nullspace.runs.call_estimate import CallEstimate, estimate_calls
from nullspace.testing import verify

ASKED = "{at: 10, say: {text: hello, to: [Bot]}}"


def times(run, name="Bot"):
    assert not verify(run.db).violations
    return [turn.t for turn in run.history().turns if turn.entity == name]


def bot(play, *events, fields="", session="{}"):
    entity = f"{{name: Bot, heartbeat: never, {fields}}}"
    return play(f"{{until: 1d, session: {session}, entities: [{entity}], events: [{', '.join(events)}]}}")


def test_it_takes_one_turn_for_a_wake_up_and_none_otherwise(play):
    assert times(bot(play)) == []
    assert times(bot(play, ASKED)) == [13]
    assert times(bot(play, ASKED, fields="first_turn: 0")) == [0, 13]


@pytest.mark.parametrize(
    ("step", "turns"),
    [
        ("{action: speak, to: [Bot], text: hi}", [3]),
        ("{action: speak, to: [Cy], text: ask the bot}", [6]),
        ("{action: speak, text: anyone}", [9]),
        ("{action: speak, to: [Cy], text: hi}", []),
        ("{action: write_artifact, path: /room/a, content: Bot}", []),
    ],
)
def test_what_wakes_it(play, step, turns):
    entities = f"[{{name: Ada, script: [{step}]}}, {{name: Cy}}, {{name: Bot, heartbeat: never}}]"
    assert times(play(f"{{until: 1h, entities: {entities}}}")) == turns


@pytest.mark.parametrize("step", ["{raw: nonsense}", "{crash: boom}"])
def test_a_turn_that_is_not_executed_is_tried_again_five_times_in_all(play, step):
    assert times(bot(play, ASKED, fields=f"repeat: true, script: [{step}]")) == [13, 15, 25, 85, 685]
    assert times(bot(play, ASKED, fields=f"script: [{step}, {step}]")) == [13, 15, 25]


def test_each_wake_up_gives_new_tries(play):
    run = bot(play, ASKED, "{at: 100, say: again}", fields="repeat: true, script: [{raw: nonsense}]")
    assert times(run) == [13, 15, 25, 85, 109, 111, 121, 181, 781]


def test_a_suspended_one_acts_on_its_wake_up_when_it_is_resumed(play):
    run = bot(play, ASKED, "{at: 1000, resume: Bot}", fields=f"script: [{'{crash: boom}, ' * 5}]")
    assert times(run) == [13, 15, 25, 85, 685, 1000]


@pytest.mark.parametrize(("off", "on"), [("pause", "resume"), ("stop", "start")])
def test_letting_it_back_gives_a_turn_only_if_it_was_woken(play, off, on):
    switches = f"{{at: 5, {off}: Bot}}", f"{{at: 50, {on}: Bot}}"
    assert times(bot(play, *switches)) == []
    assert times(bot(play, *switches, ASKED)) == [50]


def test_a_refusal_by_the_gate_uses_no_try(play):
    events = ASKED, "{at: 1000, add_compute: 100}"
    run = bot(play, *events, fields="repeat: true, script: [{raw: nonsense}]", session="{compute: 1}")
    assert times(run) == [13, 1000, 1010, 1070, 1670]


def test_its_descendant_takes_a_first_turn_and_has_no_heartbeat(play):
    script = "script: [{action: spawn, name: Kid, directive: Help., compute: 50}]"
    run = bot(play, ASKED, fields=script, session="{enable: [spawn], compute: 100}")
    assert (times(run), times(run, "Kid")) == ([13], [16])


def test_phases_alone_make_it_due(play):
    entity = "{name: Bot, heartbeat: never, script: [{crash: boom}]}"
    assert times(play(f"{{until: {{rounds: 2}}, entities: [{entity}], phases: [{{every: 1m}}]}}")) == [0, 60]


def test_check_counts_its_tries_and_warns_if_nothing_wakes_it(cli):
    entities = [{"name": "Bot", "heartbeat": "never", "model": "local/m"}]
    asked = nullspace.build_scenario(until="1d", entities=entities, events=[{"at": 1, "say": "hi"}])
    assert estimate_calls(asked) == CallEstimate(planned=1, in_sequence=1, most=5)
    done = cli("check", cli.write("idle.yaml", "{until: 1h, entities: [{name: Bot, heartbeat: never}]}"))
    assert "nothing in a run wakes them" in done.stdout + done.stderr


def test_residents_that_might_never_wake_it_need_a_time_limit():
    resident = {"name": "Iris", "repeat": True, "script": [{"kind": "wait", "for": "1m", "reason": "quiet"}]}
    with pytest.raises(nullspace.BadInput, match="no entity has a heartbeat"):
        nullspace.build_scenario(
            until={"turns": 1}, entities=[{"name": "Bot", "heartbeat": "never"}], residents=[resident]
        )


def test_a_served_bot_answers_after_its_provider_has_failed(cli):
    with ModelServer(
        *[Error(500, retry_after="0")] * 4, Say('{"action": "speak", "text": "sorry for the wait"}')
    ) as server:
        worker = Served(cli, env=server.environment)
        entities = [{"name": "Bot", "heartbeat": "never", "model": "local/m"}]
        worker.create("chat", scenario={"until": {"forever": True}, "entities": entities, "session": {"wake_gap": 0}})
        assert worker.session("chat")["entities"][0]["heartbeat"] is None
        worker.command("chat", say="hello")
        eventually(lambda: len(worker.rows("chat", "messages")) == 2)
    turns = [(turn["status"], turn["next"] is None) for turn in worker.rows("chat", "turns")]
    assert turns == [("failed", False), ("executed", True)]


NAMES = ["Ada", "Bo", "Cy"]
names = st.sampled_from(NAMES)
speech = st.fixed_dictionaries(
    {"text": st.sampled_from(["hi", "ask Bo", "olá Cy", "olá Cyril"]), "to": st.lists(names, max_size=1)}
)
steps = st.builds(
    lambda step, takes: step | {"takes": takes},
    st.sampled_from([{"action": "wait"}, {"raw": "?"}, {"crash": "boom"}])
    | speech.map(lambda fields: {"action": "speak", **fields}),
    st.sampled_from([0, 0, 4]),
)
members = st.fixed_dictionaries(
    {
        "heartbeat": st.sampled_from(["never", "never", "never", 50]),
        "first_turn": st.none() | st.integers(0, 9),
        "script": st.lists(steps, min_size=4, max_size=9),
    }
)
commands = st.one_of(
    st.fixed_dictionaries({"say": speech}),
    st.dictionaries(st.sampled_from(["pause", "resume", "stop", "start"]), names, min_size=1, max_size=1),
    st.just({"add_compute": 5}),
)


@settings(max_examples=30)
@given(
    st.tuples(members, members, members),
    st.lists(st.tuples(st.integers(0, 40), commands), max_size=10),
    st.sampled_from(["shuffled", "listed", "together"]),
    st.sampled_from([4, 1000]),
)
def test_the_independent_checker_agrees_with_any_run(specs, events, order, compute):
    scenario = nullspace.build_scenario(
        until="20m",
        session={"order": order, "compute": compute},
        entities=[{"name": name, **spec} for name, spec in zip(NAMES, specs, strict=True)],
        events=[{"at": at, **command} for at, command in events],
    )
    with tempfile.TemporaryDirectory() as folder:
        assert not verify(nullspace.run(scenario, db=Path(folder, "run.db")).db).violations


def test_tries_survive_crashes_and_cancellations(cli):
    entity = "{name: Bot, heartbeat: never, script: [{crash: boom, takes: 1}, {raw: '?'}, {crash: boom}]}"
    cli("stress", cli.write("bot.yaml", f"{{until: 1h, entities: [{entity}], events: [{ASKED}]}}"), "--seeds", 1)
