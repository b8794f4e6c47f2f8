import json

import pytest

import nullspace

REST = '{"action": "rest"}'
WAIT = '{"action": "wait"}'


def one_turn(tmp_path, output):
    async def fixed(observation):
        return output

    scenario = nullspace.build_scenario(until={"turns": 1}, entities=[{"name": "Ada", "mind": "fixed"}])
    return nullspace.run(scenario, db=tmp_path / "run.db", minds={"fixed": fixed}).history()


@pytest.mark.parametrize(
    "output",
    [
        f"  {WAIT}\n",
        f"```json\n{WAIT}\n```",
        f"Here it is:\n```\n{WAIT}```\nDone.",
        f'<think>or {{"action": "rest"}}?</think>\n{WAIT}',
        f"<think></think>```json\n{WAIT}\n```",
        '{"decision": {"action": "wait", "remember": null}}',
        {"action": "wait"},
        nullspace.Wait(),
    ],
)
def test_accepted_forms(tmp_path, output):
    (turn,) = one_turn(tmp_path, output).turns
    assert (turn.status, turn.action) == ("executed", "wait")


def test_a_fence_inside_the_speech_is_just_speech(tmp_path):
    text = '```json\n{"action": "rest"}\n``` </think>'
    history = one_turn(tmp_path, f"```json\n{json.dumps({'action': 'speak', 'text': text})}\n```")
    assert [message.text for message in history.messages] == [text]


@pytest.mark.parametrize(
    ("output", "reason"),
    [
        ("", "empty"),
        ("I will wait.", "not valid JSON"),
        (f"I choose {WAIT} or {REST}", "not valid JSON"),
        ('{"action": "speak", "text": "cut o', "not valid JSON"),
        pytest.param("[" * 100_000, "not valid JSON", id="deep"),
        (f"<think>{WAIT}", "<think>"),
        (f"{WAIT}, {{", "text after"),
        (f"{WAIT}{REST}", "more than one"),
        (f"```\n{WAIT}\n```\n```\n{REST}\n```", "more than one"),
        (f"```\n{WAIT}, {{", "closed"),
        (f"[{WAIT}, {REST}]", "one JSON object"),
        ('{"action": "wait", "action": "rest"}', "repeats a key"),
        ('{"text": "hi"}', "name one action"),
        ('{"action": "dance"}', "unknown"),
        ('{"action": "wait", "mood": 1}', "unknown key 'mood'"),
        ('{"action": "wait", "\\ud800": 1}', "unknown key"),
        ('{"action": "speak"}', "'text' is missing"),
        ('{"action": "speak", "text": null}', "expected text"),
        ('{"action": "speak", "text": 5}', "expected text"),
        ('{"action": "speak", "text": " \\n", "remember": "x"}', "blank"),
        ({"action": "speak", "text": "\u200b\ufeff\0"}, "blank"),
        ('{"action": "speak", "text": "\\ud800"}', "surrogate"),
        ('{"action": "speak", "text": "\ud800"}', "surrogate"),
        ('{"action": "speak", "text": "hi", "to": 7}', "expected a list"),
        ('{"action": "speak", "text": "hi", "to": ["Zed"]}', "unknown recipient 'Zed'"),
        ('{"action": "speak", "text": "hi", "reply_to": 1}', "no message 1"),
        ('{"action": "speak", "text": "hi", "reply_to": 1.0}', "whole number"),
        ('{"action": "speak", "text": "hi", "reply_to": true}', "whole number"),
        ('{"action": "speak", "text": "hi", "reply_to": NaN}', "NaN"),
        pytest.param({"action": "speak", "text": "x" * 65_537}, "at most 65,536", id="long"),
        ('{"action": "read_artifact", "path": "/room/none"}', "no file"),
        ({"action": "write_artifact", "path": "/room/../etc/x", "content": ""}, "outside /room/"),
        ({"action": "write_artifact", "path": "/roomy/x", "content": ""}, "outside /room/"),
        ({"action": "write_artifact", "path": "/room/", "content": ""}, "plain file name"),
        ({"action": "write_artifact", "path": "/room/a\0", "content": ""}, "plain file name"),
        (None, "returned None"),
        (nullspace.Reply(WAIT, defect="the reply was cut off"), "cut off"),
    ],
)
def test_a_rejected_turn_is_charged_and_has_no_effect(tmp_path, output, reason):
    history = one_turn(tmp_path, output)
    (turn,) = history.turns
    assert (turn.status, turn.charge) == ("rejected", 1)
    assert reason in turn.reason
    assert turn.raw is not None
    assert history.messages == history.artifacts == history.memories == []


def test_what_the_next_observation_holds(play):
    seen = []
    answers = [
        nullspace.Reply(nullspace.WriteArtifact(path="/room/a", content="one", remember="mine"), mind_state=[1]),
        nullspace.WriteArtifact(path="/room/a", content="two"),
        nullspace.ReadArtifact(path="/room/a"),
        RuntimeError("secret"),
        "nonsense",
        WAIT,
        WAIT,
    ]

    async def reader(observation):
        seen.append(observation)
        if isinstance(answer := answers[observation.turn], Exception):
            raise answer
        return answer

    run = play("{until: {turns: 7}, entities: [{name: Ada, mind: reader}]}", minds={"reader": reader})
    assert (seen[1].notes, seen[1].mind_state, seen[2].artifacts["/room/a"].version) == (("mine",), [1], 2)
    assert [each.reading and each.reading.content for each in seen] == [None] * 3 + ["two"] * 3 + [None]
    assert (seen[5].last.status, seen[5].last.reason) == ("rejected", "the reply is not valid JSON")
    assert "secret" not in repr(seen) + repr(run.history().memories)


def test_memories_are_private_and_hold_what_was_done_and_heard(play):
    seen = []

    async def listener(observation):
        seen.append(observation)
        return WAIT

    run = play(
        """
        until: {turns: 2}
        entities:
          - {name: Ada, directive: hush, script: [{action: speak, text: hello, remember: hush hush}]}
          - {name: Bo, first_turn: 1, mind: listener}
        """,
        minds={"listener": listener},
    )
    assert [(each.entity, each.kind, each.text) for each in run.history().memories] == [
        ("Ada", "did", "I said to everyone: hello"),
        ("Ada", "note", "hush hush"),
        ("Bo", "heard", "Ada said to everyone: hello"),
        ("Bo", "did", "I chose to wait."),
    ]
    assert "hush" not in repr(seen)


def test_a_busy_room_does_not_push_out_what_was_addressed_to_an_entity(tmp_path):
    seen = []

    async def listener(observation):
        seen.append([message.id for message in observation.new_messages])
        return WAIT

    chatter = [{"at": 0, "say": {"text": "for you", "to": "Ada"}}] + [{"at": 0, "say": "noise"}] * 4
    scenario = nullspace.build_scenario(
        until={"turns": 2}, session={"window": 2}, entities=[{"name": "Ada", "mind": "m"}], events=chatter
    )
    nullspace.run(scenario, db=tmp_path / "run.db", minds={"m": listener})
    assert seen == [[1, 4, 5], []]


def test_five_failures_in_a_row_suspend_an_entity_until_it_is_resumed(play):
    run = play("""
        until: 1001
        entities:
          - {name: Ada, repeat: true, script: [{crash: boom}]}
          - {name: Bo, repeat: true, script: [{crash: a}, {crash: b}, {crash: c}, {crash: d}, {raw: x}]}
        events: [{at: 500, say: {text: up, to: Ada}}, {at: 600, add_compute: 1}, {at: 800, resume: Ada}]
    """)
    turns = [turn for turn in run.history().turns if turn.entity == "Ada"]
    assert [turn.t for turn in turns] == [0, 30, 60, 90, 120, 800, 830, 860, 890, 920]
    assert {(turn.status, turn.charge) for turn in turns} == {("failed", 0)}
    ada, bo = run.sessions[0].entities
    assert (ada.state, bo.state) == ("SUSPENDED", "ACTIVE")
    assert "boom" in ada.reason
