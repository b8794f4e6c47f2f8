"""What real servers answer, and how a run takes it. Every attempt is a row of `calls`."""

import json

import pytest
from model_server import SERVED_BY, Disconnect, Error, Raw, Say
from served import Served

from nullspace import research

PAID = {"max_spend": "$10", "prices": "openai/m=1/5"}
HELLO = {"action": "speak", "text": "Hello."}


def error(status, message, **fields):
    return Raw({"error": {"message": message, **fields}}, status)


def statuses(run):
    return [call.status for call in run.history().calls]


def test_every_attempt_is_a_row(server, talk, cli):
    server.answer(Error(500), Disconnect(), Say(HELLO, cache_read_tokens=40, reasoning_tokens=5), Say("no", "refused"))
    run = talk("openai/m", turns=2, **PAID)
    rows = cli.rows(run.db, "calls")
    assert [(row["number"], row["status"]) for row in rows] == [
        (1, "failed"),
        (1, "failed"),
        (1, "answered"),
        (2, "refused"),
    ]
    assert rows[2].pop("latency") >= 0
    assert rows[2] == {
        "session": "scenario",
        "t": rows[0]["t"],
        "caller": "Ada",
        "purpose": "turn",
        "number": 1,
        "model": "openai/m",
        "served_by": SERVED_BY,
        "status": "answered",
        "cost": 200,
        "schema_sent": True,
        "input_tokens": 100,
        "cached_tokens": 40,
        "output_tokens": 20,
        "reasoning_tokens": 5,
        "differences": [],
        "error": None,
        "question": None,
    }
    assert research.frame(run, "calls")["cost"].sum() == run.counted > 400
    viewer = Served(cli, db=run.db)
    latest = viewer.call("GET", "sessions/scenario/rows?tables=calls&limit=3")
    assert [row["seq"] for row in latest["rows"]] == [2, 3, 4]
    older = viewer.call("GET", f"sessions/scenario/rows?tables=calls&before={latest['before']}")
    assert ([row["error"] for row in older["rows"]], older["before"]) == ([rows[0]["error"]], None)


def test_a_plan_that_the_gate_refused_is_no_attempt(server, talk):
    assert talk("openai/m", max_spend=10, prices=PAID["prices"]).history().calls == []


@pytest.mark.parametrize(
    "usage",
    [
        {"completion_tokens": 20, "total_tokens": 1620},  # Gemini
        {"completion_tokens": 20, "total_tokens": 1620, "completion_tokens_details": {"reasoning_tokens": 1500}},  # xAI
        {"completion_tokens": 20, "completion_tokens_details": {"reasoning_tokens": 1500}},
        {"completion_tokens": 1520, "total_tokens": 1620, "completion_tokens_details": {"reasoning_tokens": 1500}},
    ],
)
def test_reasoning_tokens_are_counted_once_wherever_they_are_reported(usage, server, talk):
    server.answer(Raw(Say().openai() | {"usage": {"prompt_tokens": 100, **usage}}))
    run = talk("openai/m", turns=50, max_spend="$0.10", prices=PAID["prices"])
    assert run.counted == len(server.requests) * (100 + 5 * 1520) <= 100_000
    assert {(call.output_tokens, call.reasoning_tokens) for call in run.history().calls} == {(1520, 1500)}


def thinker(request):
    """Thinks for 9,000 tokens before it answers."""
    room = request.body["max_tokens"]
    if room < 9020:
        return Say("", "truncated", output_tokens=room, reasoning_tokens=room)
    return Say(HELLO, output_tokens=9020, reasoning_tokens=9000, reasoning="A greeting will do.")


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_model_gets_the_room_that_it_needs_to_think(provider, server, talk):
    server.answer(thinker)
    run = talk(f"{provider}/m", turns=3, max_spend="$10", prices=f"{provider}/m=1/5")
    assert [turn.status for turn in run.history().turns] == ["executed"] * 3
    assert statuses(run) == ["truncated"] * 2 + ["answered"] * 3
    assert run.counted == 5 * 100 + 5 * (2048 + 8192 + 3 * 9020)
    assert talk(f"{provider}/m", turns=3, replay=run.db).sessions == run.sessions


def test_more_room_to_think_stays_under_the_cap(server, talk):
    server.answer(thinker)
    run = talk("openai/m", turns=9, copies=6, max_spend="$0.30", prices=PAID["prices"])
    billed = sum(100 + 5 * thinker(request).output_tokens for request in server.requests)
    assert run.counted == billed <= 300_000
    assert not run.ok


def test_a_stated_limit_stands_and_a_long_answer_gets_no_more_room(server, talk):
    server.answer(thinker)
    assert statuses(talk({"name": "local/m", "max_output_tokens": 2048})) == ["truncated"]
    server.answer(Say('{"action": "speak", "text": "and so', "truncated", output_tokens=2048))
    assert statuses(talk("local/m")) == ["truncated"]


FORBIDDEN = {
    "type": "extra_forbidden",
    "loc": ["body", "max_completion_tokens"],
    "msg": "Extra inputs are not permitted",
}


@pytest.mark.parametrize(
    ("difference", "is_refused", "refusal"),
    [
        ("no_max_completion_tokens", "max_completion_tokens", Raw({"detail": [FORBIDDEN]}, 422)),
        ("no_max_completion_tokens", "max_completion_tokens", Raw({"message": {"detail": [FORBIDDEN]}}, 422)),
        ("no_max_tokens", "max_tokens", error(400, "max_tokens and max_completion_tokens cannot both be set")),
        ("no_system_role", "system", Raw({"object": "error", "message": "System role not supported"}, 400)),
        ("no_system_role", "system", error(400, "Developer instruction is not enabled for models/gemma")),
        ("no_system_role", "system", error(500, "System role not supported")),
        ("no_seed", "seed", Raw([{"error": {"message": 'Unknown name "seed": Cannot find field.'}}], 400)),
        ("no_schema", "response_format", error(400, "This response_format type is unavailable now")),
        ("no_schema", "response_format", error(500, "Failed to parse grammar")),
    ],
)
def test_a_difference_is_learnt_once_and_costs_no_turn(difference, is_refused, refusal, server, talk):
    def answer(request):
        return refusal if is_refused in (*request.body, request.body["messages"][0]["role"]) else Say(HELLO)

    server.answer(answer)
    run = talk("local/m", turns=3)
    calls = run.history().calls
    assert [(call.status, call.differences) for call in calls] == [("failed", ())] + [("answered", (difference,))] * 3
    assert [call.schema_sent for call in calls] == [bool(request.schema) for request in server.requests]
    assert len(run.history().messages) == 3
    assert server.requests[0].system in server.requests[1].system


UPSTREAM = json.dumps({"error": {"message": "Grammar compilation rate limit exceeded."}})


@pytest.mark.parametrize("answered_before", [0, 1])
@pytest.mark.parametrize(
    "fault",
    [
        error(400, "Grammar compilation rate limit exceeded. You can try again later."),
        error(400, "Provider returned error", code=400, metadata={"raw": UPSTREAM}),
        error(400, "Schema compilation timed out"),
        error(500, "the grammar worker crashed"),
        error(200, "Upstream provider returned an error", code=502),
        error(429, "You exceeded your current quota, please check your plan and billing details."),
        Raw({"choices": [{"message": {"content": "{"}, "finish_reason": "error"}]}),
    ],
)
def test_a_passing_error_costs_neither_a_turn_nor_the_schema(fault, answered_before, server, talk):
    server.answer(*[Say(HELLO)] * answered_before, fault, Say(HELLO))
    assert len(talk("local/m", turns=3).history().messages) == 3
    assert [bool(request.schema) for request in server.requests] == [True] * 4


def test_a_schema_that_has_been_taken_is_never_dropped(server, talk):
    server.answer(Say(HELLO), error(400, "json_schema is not supported"), Say(HELLO))
    assert talk("local/m", turns=3).ok
    assert all(request.schema for request in server.requests)


DAILY = [{"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]}, {"retryDelay": "9s"}]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (Raw([{"error": {"code": 400, "message": "API key not valid. Please pass a valid API key."}}], 400), "bad_key"),
        (Raw({"code": "Client specified an invalid argument", "error": "Incorrect API key provided"}, 400), "bad_key"),
        (error(200, "No auth credentials found", code=401), "bad_key"),
        (error(429, "Quota exceeded for requests per day."), "quota_exhausted"),
        (error(429, "You exceeded your current quota.", details=DAILY), "quota_exhausted"),
        (error(402, "Insufficient Balance"), "quota_exhausted"),
        (error(400, "Model Not Exist"), "unknown_model"),
        (error(400, "'temperature' is not supported with this model"), "bad_options"),
        (error(400, "max_tokens is too large: 2048"), "bad_options"),
        (error(403, "Input token count + max_tokens must be less than the context length"), "provider_error"),
    ],
)
def test_a_lasting_error_halts_with_its_reason(answer, reason, server, talk):
    server.answer(answer)
    run = talk("local/m")
    assert (run.sessions[0].reason, run.turns, len(server.requests)) == (reason, 0, 1)


def test_moderation_is_an_answer(server, talk):
    server.answer(error(403, "Your input was flagged for harassment", code=403))
    assert [turn.status for turn in talk("local/m").history().turns] == ["rejected"]


@pytest.mark.parametrize(("context", "reason"), [(2050, "prompt_cut"), (4096, "prompt_cut"), (32768, None)])
def test_a_prompt_that_the_server_cuts_is_noticed(context, reason, server, talk):
    def ollama(request):
        tokens = min(context, len(request.system + request.user) // 4)
        return Say({"action": "speak", "text": f"{len(server.requests)} " + "word " * 350}, input_tokens=tokens)

    server.answer(ollama)
    run = talk({"name": "local/m", "context_bytes": 40_000}, turns=16)
    assert (run.sessions[0].reason if not run.ok else None) == reason
