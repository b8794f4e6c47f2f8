"""Draws small scenarios that mix the runtime's features. Each takes a few turns, since short runs find more."""

from collections.abc import Callable
from random import Random
from typing import Any

from benchmarks.asking_agents import MINDS, MODEL

Written = dict[str, Any]

NAMES = ("Ada", "Bo", "Cy")
_STEPS: tuple[object, ...] = (
    "wait",
    {"action": "speak", "text": "the key is lost"},
    {"action": "speak", "text": "ask Bo", "to": ["Ada"], "takes": "2s"},
    {"action": "write_artifact", "path": "/room/notes.md", "content": "x"},
    {"action": "read_artifact", "path": "/room/notes.md", "takes": "6s"},
    {"crash": "boom", "takes": "1s"},
    {"raw": "?"},
)
_COMMANDS: tuple[tuple[Written, ...], ...] = (
    ({"say": {"text": "who has the key?", "to": ["Ada"]}},),
    ({"stop": True}, {"start": True}),
    ({"stop": "Ada"}, {"start": "Ada"}),
    ({"pause": True}, {"resume": True}),
    ({"start": True}, {"start": "Ada"}),
    ({"add_compute": 3},),
    ({"set_caps": {"session": 10**13}},),
)


def draw_scenario(random: Random, *, on_models: bool) -> Written:
    shape: Callable[[Random, list[Written]], Written]
    shape = random.choice([_room, _room, _phases, _phases, _game, _game, _network, _story])
    entities = [_entity(random, name, on_models) for name in NAMES[: random.choice((2, 2, 3))]]
    if on_models and random.random() < 0.25:
        entities[0] = {"name": "Ada", "mind": random.choice(list(MINDS))}
    scenario = shape(random, entities)
    scenario["seed"] = random.randrange(1_000)
    scenario.setdefault("until", {})["time"] = "20s"
    session = scenario.setdefault("session", {})
    if shape is _story and on_models:
        scenario["narrator"] = MODEL
    if random.random() < 0.1:
        scenario["copies"] = 2
    if random.random() < 0.2:
        session["window"] = 1
    if random.random() < 0.25:
        scenario["questions"] = [_question(random, on_models)]
    if random.random() < 0.3:
        commands = enumerate(random.choice(_COMMANDS))
        scenario["events"] = [{"at": f"{1 + 3 * place}s", **command} for place, command in commands]
    if shape is not _story and random.random() < 0.2:
        credits = random.randint(2, 5) * (2_500 if on_models else 1)
        session |= random.choice([{"compute": credits}, {"caps": {"session": credits}}, {"caps": {"entity": credits}}])
    return scenario


def _entity(random: Random, name: str, on_models: bool) -> Written:
    if on_models and (name == "Ada" or random.random() < 0.8):
        return {"name": name, "model": MODEL}
    return {"name": name, "repeat": True, "script": random.choices(_STEPS, k=2)}


def _room(random: Random, entities: list[Written]) -> Written:
    """Entities that act on their heartbeats or only when woken, at times with a resident."""
    if random.random() < 0.4:
        entities[0] |= {"heartbeat": "never", **random.choice([{}, {"first_turn": 0}])}
        entities[1] |= {"heartbeat": "never", "first_turn": "1s"}
    scenario: Written = {"entities": entities, "until": {"turns": 4}}
    if random.random() < 0.3:
        scenario["session"] = {"order": "together"}
    if random.random() < 0.4:
        scenario["entities"], scenario["residents"] = entities[:1], [_resident(random, "script" not in entities[0])]
    return scenario


def _resident(random: Random, on_model: bool) -> Written:
    if on_model and random.random() < 0.4:
        return {"name": "Iris", "runtime": "asking_resident"}
    if on_model:
        return {"name": "Iris", "model": MODEL, "limits": {"max_steps": 2}}
    step = {"kind": "continue", "step": {"publish": "news", "to": ["Ada"]}, "takes": random.choice((0, 3))}
    return {"name": "Iris", "script": [step, {"kind": "wait", "for": "1m"}]}


def _phases(random: Random, entities: list[Written]) -> Written:
    order = random.choice(["together", "together", "listed", "shuffled"])
    phases: list[Written] = [{"name": "talk", "order": order, "attempts": random.randint(1, 2)}]
    if random.random() < 0.5:
        phases.insert(random.randint(0, 1), {"name": "speech", "who": "Ada"})
    return {"entities": entities, "phases": phases, "until": {"rounds": 1}}


def _game(random: Random, entities: list[Written]) -> Written:
    """Two players, whose moves are sealed."""
    move = {"script": [{"action": "env_act", "move": "defect"}]}
    players = [entity | move if "script" in entity else entity for entity in entities[:2]]
    options = {"rounds": random.randint(1, 2), "talk": random.random() < 0.3}
    return {
        "entities": players,
        "environment": {"name": "prisoners_dilemma", "options": options},
        "until": {"turns": 4},
    }


def _network(random: Random, entities: list[Written]) -> Written:
    """Of three entities, only Ada and Bo hear each other. Of two, neither hears the other."""
    options = {"links": {"Ada": ["Bo"]}} if len(entities) > 2 else {"shape": "none"}
    environment = {"name": "network", "options": options}
    return {"entities": entities, "environment": environment, "until": {"turns": random.randint(3, 5)}}


def _story(random: Random, entities: list[Written]) -> Written:
    attempt = {"script": [{"action": "attempt", "text": "I look for the key."}]}
    players = [entity | attempt if "script" in entity else entity for entity in entities[: random.randint(1, 2)]]
    environment = {"name": "story", "options": {"premise": "The cellar is locked."}}
    return {"entities": players, "environment": environment, "until": {"rounds": random.randint(1, 2)}}


def _question(random: Random, on_models: bool) -> Written:
    question: Written = {"name": "mood", "ask": "How are things?", "answer": ["good", "bad"]}
    question["when"] = random.choice(["start", "end", "end", "2s"])
    return question | ({"judge": MODEL} if on_models and random.random() < 0.4 else {"of": "Ada"})
