"""A reply is read where it holds one action that can be read in only one way. Nothing is guessed."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from model_server import Raw, Say

from nullspace.models import inspect
from nullspace_actors.actions.speak import Speak
from nullspace_actors.actions.tidying import read_action
from nullspace_actors.history.outcomes import Refusal

HI = '{"action": "speak", "text": "Hi"}'
NAMES = ("bo", "cy", "smith, jo", "@home")


def read(text, names=NAMES):
    return read_action(text, ("speak", "wait", "env_act"), lambda name: name.lower() in names)


@pytest.mark.parametrize(
    ("text", "tidied"),
    [
        (HI, None),
        (f"<think>or {{'action': 'wait'}}?</think>\n```json\n{HI}\n```", None),
        (f"Here is my decision:\n{HI}\nI hope {{that}} helps.", "text around the object"),
        (f'I could {{"action": "wait"}}, or {{"act\n</think>\n\n{HI}', "thinking"),
        (f'<thinking>{{"action": "wait"}}</thinking>{HI}', "thinking"),
        (f"[THINK]Hm.[/THINK]{HI}", "thinking"),
        (f"<|channel|>analysis<|message|>Hm.<|end|><|channel|>final<|message|>{HI}", "thinking"),
        (f"<think>{HI}</think>", "answer in the reasoning"),
        (f"```json\n{HI}", "code fence"),
        (f"{HI}\n{HI}", "repeated object"),
        ('{"action": "speak", "text": "Hi", "to": [],}', "trailing comma"),
        ("{'action': 'speak', 'text': 'Hi'}", "other quotes"),
        ("{\u201caction\u201d: \u201cspeak\u201d, \u201ctext\u201d: \u201cHi\u201d}", "other quotes"),
        ('{action: "speak", text: "Hi"}', "unquoted key"),
        ('{"action": "speak", // a greeting\n "text": "Hi"}', "comment"),
        ('{"action": "speak", "text": "Hi", "reply_to": None}', "Python's words"),
        ('{"decision": {"action": " Speak", "text": "Hi"}}', "spelling of the action"),
        ('{"Action": "speak", "TEXT": "Hi"}', "spelling of a key"),
        (f"[{HI}]", "list of one action"),
        (json.dumps(HI), "object inside a text"),
        ('{"speak": {"text": "Hi"}}', "nested fields"),
        ('{"name": "speak", "arguments": {"text": "Hi"}}', "nested fields"),
        ('{"action": "speak", "parameters": {"text": "Hi"}}', "nested fields"),
        (f'{{"action": {HI}}}', "nested fields"),
    ],
)
def test_a_sloppy_reply_is_read_and_says_what_was_tidied(text, tidied):
    action, notes = read(text)
    assert action == Speak(text="Hi")
    assert tidied in notes if tidied else notes == ()


@pytest.mark.parametrize(
    "text",
    [
        f'Either {HI} or {{"action": "wait"}}.',
        f'[{HI}, {{"action": "wait"}}]',
        f'{HI}, and then {{"action": "wa',
        f"[{HI},",
        f"```json\n{HI}\n```\nOr rather {{'action': 'wait'}}",
        f'{{"decision": {HI}',
        f"<think>I might say {HI}",
        f"<think>I might say {HI}, but</think>",
        f"I might say {HI}</think>",
        f'{HI}, "to": ["Bo"]}}',
        f'{{"example": {HI}}}',
        '{"action": "speak", "text": "He said "} and left"}',
        '{"action": "speak", "text": "He said "hi" to me"}',
        '{"action": "speak", "text": "a" "b"}',
        '{"action": "speak", "text": "a", "Text": "b"}',
        '{"action": "speak", "text": "a", "text": "b",}',
        '{"action": "speak", "text": "C:\\path"}',
        '{"action": "speak", "text": Hi}',
        '{"action": "spaek", "text": "Hi"}',
        '{"action": "speak", "text": "a", "args": {"text": "b"}}',
        '{"action": "speak", "text": "Hi", "mood": "glad"}',
        "{'a':" * 5000,
    ],
    ids=lambda text: text[:50],
)
def test_what_needs_a_guess_is_rejected(text):
    assert isinstance(read(text)[0], Refusal)


def test_a_reply_that_stays_rejected_keeps_the_reason_that_is_in_older_digests():
    assert read('Sure: {"action": "fly"}')[0] == Refusal("the reply is not valid JSON")
    assert read(f'{HI} {{"action": "wait"}}')[0] == Refusal("the reply holds more than one action")


MARKS = [
    ("<thinking>", "</thinking>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("\u25c1think\u25b7", "\u25c1/think\u25b7"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|channel|>final <|constrain|>json<|message|>"),
]


@pytest.mark.parametrize(("start", "end"), MARKS)
@pytest.mark.parametrize("draft", ['{"action": "wait"}', '```json\n{"action": "wait"}\n```'])
def test_a_draft_in_the_thinking_is_never_the_action(start, end, draft):
    for opening in (start, ""):
        assert isinstance(read(f"{opening}Maybe {draft}? No.{end}I greet them.")[0], Refusal)
        assert read(f"{opening}Maybe {draft}? No.{end}{HI}")[0] == Speak(text="Hi")
    assert isinstance(read(f"{start}Maybe {draft}")[0], Refusal)


@pytest.mark.parametrize("start", [start for start, _ in MARKS])
def test_thinking_in_any_marks_gets_more_room(start, server, talk):
    server.answer(Say(f"{start}Let me see", "truncated", output_tokens=2048), Say(HI))
    assert [turn.status for turn in talk("local/m").history().turns] == ["executed"]


TRICKY = st.lists(st.sampled_from([*"{}[]\"',:\\\n aé", "</think>", "<think>", "//", "None", HI]), min_size=1).map(
    "".join
)


@given(TRICKY, st.sampled_from([json.dumps, repr]), st.sampled_from(["Well: {}", "Hm.</think>{} Done."]))
def test_the_text_comes_through_whole_and_no_cut_off_reply_is_read(text, write, frame):
    written = write({"action": "speak", "text": text})
    assert read(frame.format(written))[0] == Speak(text=text)
    for end in range(len(written)):
        assert isinstance(read(frame.partition("{}")[0] + written[:end])[0], Refusal), written[:end]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["@Bo"], ("Bo",)),
        ("Bo", ("Bo",)),
        ("Bo, Cy", ("Bo", "Cy")),
        (["@Bo and @Cy"], ("Bo", "Cy")),
        ("@Bo @Cy", ("Bo", "Cy")),
        ("Smith, Jo", ("Smith, Jo",)),
        (["@home"], ("@home",)),
        (["everyone"], ()),
        ("@All", ()),
        (["Bob"], ("Bob",)),
        (["@"], ("@",)),
        ([""], ()),
        (["Bo", "everyone"], ("Bo", "everyone")),
        (["Bo, Bob"], ("Bo, Bob",)),
    ],
)
def test_recipients_are_tidied_but_never_guessed(written, meant):
    assert read({"action": "speak", "text": "Hi", "to": written})[0].to == meant


def test_someone_named_everyone_is_not_everyone():
    assert read({"action": "speak", "text": "Hi", "to": "Everyone"}, ["everyone"])[0].to == ("Everyone",)


def test_a_scripts_raw_step_is_read_in_the_same_way(play):
    raw = "Fine. {'action': 'env-act', 'move': 'Defect'}"
    entities = [{"name": name, "script": [{"raw": raw}]} for name in ("Ada", "Bo")]
    run = play(json.dumps({"until": {"turns": 2}, "environment": "prisoners_dilemma", "entities": entities}))
    assert [move.move for move in run.history().rows("moves")] == ["defect"] * 2
    assert run.history().turns[0].tidied[-2:] == ("spelling of the action", "spelling of the move")


THINKING = {"type": "thinking", "thinking": [{"type": "text", "text": "A greeting will do."}]}


@pytest.mark.parametrize(
    ("message", "said", "reasoning"),
    [
        ({"content": '{"action": "speak", "text": "Good\nmorning"}'}, "Good\nmorning", None),
        ({"content": [THINKING, {"type": "text", "text": HI}]}, "Hi", "A greeting will do."),
        ({"content": HI, "reasoning": "Greet."}, "Hi", "Greet."),
        ({"content": f"<think>Greet.</think>{HI}"}, "Hi", "Greet."),
        ({"content": None, "reasoning_content": HI}, "Hi", HI),
        ({"content": "", "reasoning_content": f"I might say {HI}, but"}, None, f"I might say {HI}, but"),
        ({"content": "", "reasoning_content": f"{HI} or not"}, None, f"{HI} or not"),
    ],
)
def test_a_providers_message_is_read_and_its_reasoning_kept(message, said, reasoning, server, talk):
    server.answer(Raw({"choices": [{"message": message, "finish_reason": "stop"}]}))
    run = talk("local/m")
    assert [each.text for each in run.history().messages] == ([said] if said else [])
    assert inspect(run.db).reasoning == reasoning
    assert talk("local/m", replay=run.db).sessions == run.sessions


def test_inspect_shows_both_kinds_of_reasoning_and_what_was_tidied(server, talk, cli):
    reply = {"reasoning": "As asked.", "decision": {"action": "Wait"}}
    server.answer(Say(reply, reasoning="My own.", reasoning_tokens=7))
    shown = cli("inspect", "--db", talk({"name": "local/m", "reasoning": True}).db).stdout
    assert "reasoning:\n  | My own.\n  | \n  | As asked." in shown
    assert "tidied: spelling of the action" in shown and "(7 of reasoning)" in shown
