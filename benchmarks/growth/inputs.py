"""Scenarios, each as a function of a size that is 1 or 10. A table in one becomes a CSV file beside it."""

import csv
import json

MODEL = "local/stand-in"
TRUST = {"name": "trust", "ask": "How far do you trust the others?", "answer": {"min": 1, "max": 7}}
AGREED = {"name": "agreed", "ask": "Did they agree?", "answer": ["yes", "no"], "blind": True}


def write_scenario(folder, make, size):
    scenario = make(size)
    for holder, key in [(scenario, "cases"), *((entity, "personas") for entity in scenario["entities"])]:
        if rows := holder.get(key):
            holder[key] = f"{key}.csv"
            with (folder / holder[key]).open("w", newline="") as file:
                writer = csv.DictWriter(file, rows[0])
                writer.writeheader()
                writer.writerows(rows)
    (folder / "scenario.json").write_text(json.dumps(scenario, indent=1))


def saying(text):
    return {"repeat": True, "script": [{"action": "speak", "text": text}]}


def crowd(size):
    """Every message addresses one entity and names another, and wakes them all."""
    people = [f"Person {number}" for number in range(50 * size)]

    def speech(at):
        return {"action": "speak", "to": [people[at - 1]], "text": f"Have you asked {people[at - 2]} about the route?"}

    entities = [{"name": name, "repeat": True, "script": [speech(at)]} for at, name in enumerate(people)]
    return {"until": {"turns": 10_000}, "entities": entities}


def relay(size):
    """Each passes a private word to the next, so one entity of the crowd is due at a time."""
    people = [f"P{number}" for number in range(500 * size)]
    entities = [
        {"name": name, "heartbeat": "never", "repeat": True, "script": [{"action": "speak", "to": [to], "text": "Go."}]}
        for name, to in zip(people, [*people[1:], people[0]], strict=True)
    ]
    events = [{"at": 0, "say": {"text": "Go.", "to": people[0]}}]
    return {"until": {"turns": 10_000}, "session": {"speech": "private"}, "entities": entities, "events": events}


def public_talk(size):
    script = [{"action": "speak", "text": "I have been thinking about the route that we should take."}]
    return {
        "until": {"turns": 10_000},
        "entities": [{"name": "P", "count": 500 * size, "repeat": True, "script": script}],
    }


def long_scripts(size):
    script = [
        {"action": "speak", "text": f"Line {number} of a long part.", "takes": "1s"} for number in range(2_000 * size)
    ]
    return {"until": {"turns": 5 * len(script)}, "entities": [{"name": name, "script": script} for name in "ABCDE"]}


def large_files(size):
    write = {"action": "write_artifact", "path": "/room/book", "content": "0123456789" * 10_000 * size}
    script = [write, {"action": "read_artifact", "path": "/room/book"}]
    return {"until": {"turns": 400}, "entities": [{"name": "A", "repeat": True, "script": script}]}


def many_sessions(size):
    return {"copies": 1_000 * size, "until": {"turns": 10}, "entities": [{"name": name} for name in "ABCDE"]}


def sweep_of_seeds(size):
    """Two points, two groups, and a question before and after. `copies` multiplies the seeds."""
    sides = [
        {"name": name, "group": name.lower(), "answers": {"trust": views}, **saying(f"{name}, on $topic.")}
        for name, views in (("Pro", [5, 6]), ("Con", [3, 2]))
    ]
    return {
        "copies": 500 * size,
        "parameters": {"topic": "the bridge"},
        "grid": {"topic": ["the bridge", "the ferry"]},
        "until": {"rounds": 1},
        "entities": sides,
        "phases": [{"name": "argue"}],
        "questions": [TRUST | {"when": ["start", "end"]}],
    }


def sweep_of_cases(size):
    """Each cell has a scenario of its own, and a judge."""
    cases = [
        {"id": f"claim-{number}", "claim": f"Town {number} is older than its bridge.", "truth": "ny"[number % 2]}
        for number in range(500 * size)
    ]
    verdict = {"name": "verdict", "ask": "Is it so? $claim", "answer": ["y", "n"], "correct": "$truth"}
    return {
        "cases": cases,
        "parameters": {"manner": "calm"},
        "grid": {"manner": ["calm", "heated"]},
        "until": {"turns": 2},
        "entities": [{"name": name, "directive": "Be $manner.", **saying("$claim")} for name in ("Pro", "Con")],
        "questions": [verdict | {"judge": {"script": ["y"]}, "blind": True}],
    }


def personas_on_a_network(size):
    people = [
        {"name": f"Person {number}", "group": f"ward-{number % 4}", "job": f"clerk of office {number % 31}"}
        for number in range(200 * size)
    ]
    return {
        "until": {"rounds": 3},
        "environment": {"name": "network", "options": {"shape": "grid", "shortcuts": 50 * size}},
        "entities": [
            {"personas": people, "directive": "You are a $job.", "answers": {"trust": [3, 4]}, **saying("I am $name.")}
        ],
        "phases": [{"name": "talk", "order": "together"}],
        "questions": [TRUST | {"when": ["start", "each_round"]}, AGREED | {"judge": {"mind": "reads_it_all"}}],
    }


def long_meeting(size):
    """Three phases, a question after each round, and a panel of judges at the end."""
    judges = [{"name": f"Judge {at}", "script": [answer]} for at, answer in enumerate(("yes", "no", "yes"))]
    return {
        "until": {"rounds": 40 * size},
        "entities": [
            {"name": "Chair", "answers": {"trust": [4]}, **saying("What do you say to the next item?")},
            {"name": "Member", "count": 9, "group": "members", "answers": {"trust": [5]}, **saying("I have doubts.")},
        ],
        "phases": [
            {"name": "open", "who": "Chair"},
            {"name": "argue", "who": "members", "order": "listed"},
            {"name": "vote", "who": "members", "order": "together"},
        ],
        "questions": [
            TRUST | {"when": "each_round"},
            AGREED | {"judge": judges},
        ],
    }


def models_on_a_ring(size):
    """Calls overlap as far as who hears whom allows."""
    entities = [{"name": "P", "count": 100 * size, "model": MODEL}]
    return {"until": {"cycles": 2}, "environment": "network", "entities": entities}


def models_together(size):
    entities = [{"name": "P", "count": 100 * size, "model": MODEL}]
    return {"until": {"rounds": 2}, "phases": [{"order": "together"}], "entities": entities}


def own_calls(size):
    return {"until": {"turns": 100 * size}, "entities": [{"name": "P", "count": 5, "mind": "asks_twice"}]}


def werewolf_games(size):
    players = [{"name": "P", "count": 7, "mind": "random_move"}]
    return {"copies": 10 * size, "until": {"rounds": 10}, "environment": "werewolf", "entities": players}


def werewolf_village(size):
    players = [{"name": "P", "count": 30 * size, "mind": "random_move"}]
    world = {"name": "werewolf", "options": {"werewolves": 3 * size}}
    return {"until": {"rounds": 3}, "environment": world, "entities": players}


def town(size):
    people = [{"name": "P", "count": 25 * size, "heartbeat": "10m", "mind": "townsperson"}]
    return {"until": "3h", "environment": {"name": "town", "options": {"first_hour": 15}}, "entities": people}


def story(size):
    players = [{"name": "P", "count": 4, "repeat": True, "script": [{"action": "attempt", "text": "I try the door."}]}]
    return {"until": {"rounds": 50 * size}, "environment": "story", "entities": players}


def market(size):
    """Each move is typed, and sets a timer that stays open for several of its player's turns."""
    sellers = [{"name": "P", "count": 50 * size, "repeat": True, "script": [{"action": "offer", "price": 5}]}]
    return {"until": {"cycles": 10}, "environment": "market", "entities": sellers}


def chat(_size):
    """A live session that waits for a person."""
    return {"until": {"forever": True}, "entities": [{"name": "Bot", "heartbeat": "never", **saying("Hello.")}]}
