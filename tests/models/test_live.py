"""A real model, through both adapters. Opt in with the address of a server that speaks both, such as llama.cpp:

NULLSPACE_TEST_MODEL_URL=http://127.0.0.1:8080 pytest tests/models/test_live.py

NULLSPACE_TEST_MODEL names the model, if the server cares. The checks are of the plumbing, so any model will do.
"""

import json
import os

import jsonschema
import pytest

URL = os.environ.get("NULLSPACE_TEST_MODEL_URL", "").rstrip("/").removesuffix("/v1")
MODEL = os.environ.get("NULLSPACE_TEST_MODEL", "test-model")
ENVIRONMENT = {
    "NULLSPACE_LOCAL_URL": f"{URL}/v1",
    "OPENAI_BASE_URL": f"{URL}/v1",
    "OPENAI_API_KEY": "none",
    "ANTHROPIC_BASE_URL": URL,
    "ANTHROPIC_API_KEY": "none",
}

# llama.cpp ignores the schema in Anthropic's protocol, and a tiny model writes JSON unaided only if it is led.
LEADING = {
    "system": "You output only JSON.",
    "prompt": 'Complete the JSON with a fruit, and write only JSON.\n{"action": "speak", "text": "I like apples"}',
}

pytestmark = pytest.mark.skipif(not URL, reason="set NULLSPACE_TEST_MODEL_URL to try a real model")


def run_and_replay(cli, provider, cast, **until):
    model = {"name": f"{provider}/{MODEL}", "max_output_tokens": 200, "context_bytes": 4000, "temperature": 0}
    model |= LEADING if provider == "anthropic" else {}
    cast = {key: [member | {"model": model} for member in members] for key, members in cast.items()}
    events = [{"at": 0, "say": {"text": "Hello! What is your favourite fruit?", "to": ["Ada"]}}]
    cli.write("live.json", json.dumps({"until": until, "events": events, **cast}))
    flags = () if provider == "local" else ("--max-spend", "$1", "--price", f"{provider}/{MODEL}=1/5")
    live = cli.json("run", "live.json", "--db", "live.db", *flags, env=ENVIRONMENT)
    offline = dict.fromkeys(ENVIRONMENT, "")
    assert cli.json("run", "live.json", "--db", "again.db", "--replay", "live.db", env=offline) == live


def assert_answered_within_schema_and_hold(call):
    assert call["usage"]["input_tokens"] > call["prompt"].count(" ")
    assert call["cost"] <= call["worst_case"]
    if call["finish"] == "complete" and not call["model"].startswith("anthropic/"):
        jsonschema.validate(json.loads(call["reply"]), call["schema"])


@pytest.mark.parametrize("provider", ["local", "openai", "anthropic"])
def test_entities_talk_and_the_run_replays(cli, provider):
    entities = [{"name": "Ada", "directive": "Answer briefly."}, {"name": "Bo", "directive": "Greet Ada."}]
    run_and_replay(cli, provider, {"entities": entities}, turns=4)
    turns = [cli.json("inspect", "--db", "live.db", "--turn", number) for number in range(1, 5)]
    assert "failed" not in [turn["status"] for turn in turns]
    assert "executed" in [turn["status"] for turn in turns]
    for turn in turns:
        assert_answered_within_schema_and_hold(turn)


@pytest.mark.parametrize("provider", ["local", "anthropic"])
def test_a_resident_decides_and_the_run_replays(cli, provider):
    resident = {"name": "Ada", "role": "Answer questions briefly.", "limits": {"max_decisions": 4}}
    run_and_replay(cli, provider, {"residents": [resident]}, time=12)
    first_run = cli.rows("live.db", "runs")[0]
    assert first_run["steps"] or first_run["result"] == "waiting", first_run
    assert_answered_within_schema_and_hold(cli.json("inspect", "--db", "live.db", "--resident", "Ada", "--decision", 1))
