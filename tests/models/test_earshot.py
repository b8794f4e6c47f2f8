"""A prompt holds nothing that its reader could not perceive."""

import json
import random
import re

import pytest
from model_server import Say

WORDS = ("lamp", "key", "boat", "tide", "rope", "gull")


def say(text, *to, **more):
    return {"action": "speak", "text": text, "to": to, **more}


def answers_by_prompt(request):
    """Answers the latest message, or guesses at a number or a name, so that a difference in the prompts grows."""
    numbers = [int(number) for number in re.findall(r"^#(\d+)", request.user, re.MULTILINE)]
    rng = random.Random(request.user)
    to = rng.choice(([], [], [], ["Max"]))
    return Say(say(rng.choice(WORDS), *to, reply_to=max(numbers, default=0) + rng.choice((0, 0, 0, 1, -4))))


def prompts(requests):
    return [(request.system, request.user, request.schema) for request in requests]


def room(seed, *, with_hidden):
    """Ada hears Bo. Cy and Max speak only to others, and Bo sometimes answers what Ada could not hear."""
    rng = random.Random(seed)

    def words():
        return " ".join(rng.sample(WORDS, 3))

    bo = [say(words(), *rng.choice(([], ["Ada"], ["Ada", "Cy"]))) for _ in range(12)]
    cy = [say(f"{words()}, Ada", rng.choice(("Bo", "Cy"))) for _ in range(40)]
    if with_hidden:
        bo[::2] = [step | {"reply_to": 1} for step in bo[::2]]
    entities = [
        {"name": "Ada", "directive": words(), "model": "local/m", "first_turn": 2},
        {"name": "Bo", "script": bo, "first_turn": 1},
        {"name": "Cy", "script": cy if with_hidden else [], "heartbeat": rng.choice((10, 15, 30))},
    ]
    session = {"speech": "private", "window": rng.choice((2, 5)), "wake_gap": "1m"}
    events = [{"at": 70, "say": {"text": words(), "to": ["Cy"], "from": "Max"}}] if with_hidden else []
    return json.dumps({"until": "6m", "session": session, "entities": entities, "events": events})


@pytest.mark.parametrize("seed", range(4))
def test_speech_that_an_entity_cannot_hear_changes_none_of_its_prompts(play, server, seed):
    server.answer(answers_by_prompt)
    quiet = play(room(seed, with_hidden=False))
    before, server.requests = server.requests, []
    busy = play(room(seed, with_hidden=True))
    assert len(busy.history().messages) > len(quiet.history().messages) + 10
    assert any("You remember" in request.user for request in before)
    assert prompts(server.requests) == prompts(before)


def whispers(ada):
    bo = {"name": "Bo", "heartbeat": 1, "script": [say("psst", "Cy"), say("psst", "Cy"), say("Ada, well?", "Ada")]}
    scenario = {"until": 20, "session": {"speech": "private", "wake_gap": "1m"}, "entities": [bo, {"name": "Cy"}]}
    for key, members in ada.items():
        scenario[key] = scenario.get(key, []) + members
    return json.dumps(scenario)


def test_a_reply_to_an_entitys_own_number_names_the_right_message_and_replays(play, server):
    server.answer(Say(say("Yes.", reply_to=1)))
    scenario = whispers({"entities": [{"name": "Ada", "model": "local/m", "first_turn": 5}]})
    run = play(scenario)
    *_, asked, answer = run.history().messages
    assert (asked.id, answer.reply_to) == (3, 3)
    assert play(scenario, replay=run.db).sessions[0].digest == run.sessions[0].digest


def test_a_resident_has_its_own_numbers_too(play, server):
    wait = Say({"action": "wait", "seconds": None})
    server.answer(wait, Say(say("Yes.", reply_to=1)), wait)
    run = play(whispers({"residents": [{"name": "Ada", "role": "Answer.", "model": "local/m"}]}))
    assert run.history().messages[-1].reply_to == 3
    last = server.requests[-1].user
    assert sorted(re.findall(r"^#(\d+)", last, re.MULTILINE)) == ["1", "2"]
    assert not re.search(r'"id"|reply_to', last)


def test_speech_within_earshot_is_not_said_to_be_for_everyone(play, server):
    bo = {"name": "Bo", "heartbeat": 1, "script": [say("The lamp is lit."), say("Hm."), say("Which lamp?")]}
    entities = [{"name": "Ada", "model": "local/m", "first_turn": 5}, bo]
    game = {"name": "prisoners_dilemma", "options": {"talk": True}}
    play(
        json.dumps({"until": 6, "session": {"window": 1, "wake_gap": "1m"}, "environment": game, "entities": entities})
    )
    prompt = server.requests[-1].user
    assert 'said to those in earshot: "The lamp is lit."' in prompt
    assert 'to those in earshot: "Which lamp?"' in prompt
    assert "everyone" not in prompt


@pytest.mark.parametrize(
    ("session", "ada", "shown"),
    [
        ({}, {}, False),
        ({"enable": ["browse"]}, {}, False),
        ({"compute": 50}, {}, True),
        ({}, {"compute": 50}, True),
        ({"enable": ["fund"]}, {}, True),
        ({"enable": ["spawn"]}, {}, True),
        ({"control": "entity"}, {}, True),
    ],
)
def test_credits_appear_only_where_money_is_part_of_the_scenario(play, server, session, ada, shown):
    entities = [{"name": "Ada", "model": "local/m", **ada}]
    play(json.dumps({"until": 1, "session": session, "entities": entities, "web": {}}))
    (request,) = server.requests
    assert bool(re.search(r"You have \d+ credits", request.user)) == shown
    assert shown or "credit" not in request.system + request.user
