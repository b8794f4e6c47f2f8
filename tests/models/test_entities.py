"""Entities on models, through the Python API and the command line."""

import json
import signal
from pathlib import Path

import jsonschema
import pytest
from model_server import KEY, Disconnect, Error, Hang, Say

import nullspace
from nullspace.models import Completion, Usage, inspect
from nullspace.testing import verify

SPEAK = {"action": "speak", "text": "hello"}


def solo(model, turns=1, extra=""):
    return f"until: {{turns: {turns}}}\nentities: [{{name: Ada, directive: Find the key., model: {model}}}]\n{extra}"


def priced(model, rates="1/10"):
    return {"max_spend": "$1", "prices": [f"{model}={rates}"]}


def test_a_turn_costs_its_tokens_with_cached_ones_at_their_own_rate(play, server, paid_model):
    server.answer(Say({"decision": SPEAK}, input_tokens=1000, cache_read_tokens=600, output_tokens=50))
    run = play(solo(paid_model), **priced(paid_model, "2/10/0.5"))
    (turn,) = run.history().turns
    assert (turn.status, turn.action, turn.charge) == ("executed", "speak", 1 + 800 + 300 + 500)
    assert (run.sessions[0].entities[0].input_tokens, run.sessions[0].entities[0].output_tokens) == (1000, 50)


def test_missing_usage_is_billed_as_the_hold(play, server, paid_model):
    server.answer(Say(input_tokens=None))
    run = play(solo(paid_model), **priced(paid_model))
    assert run.history().turns[0].charge == 1 + inspect(run.db).worst_case > 2048 * 10


@pytest.mark.parametrize(("finish", "reason"), [("truncated", "cut off"), ("refused", "refused")])
def test_a_cut_off_or_refused_reply_is_rejected_and_charged(play, server, paid_model, finish, reason):
    server.answer(Say(SPEAK, finish=finish), Say())
    history = play(solo(paid_model, 2), **priced(paid_model)).history()
    assert (history.turns[0].status, history.turns[0].charge, history.messages) == ("rejected", 301, [])
    assert reason in server.requests[1].user


def test_a_call_that_cannot_be_answered_halts_the_session_and_records_no_turn(play, server, paid_model):
    server.answer(Error(400, message="flux capacitor"), Say())
    run = play(solo(paid_model, 2), **priced(paid_model))
    (session,) = run.sessions
    assert (session.turns, session.spent, session.reason, run.ok) == (0, 0, "provider_error", False)
    assert "flux capacitor" in session.detail
    assert nullspace.resume(run.db, **priced(paid_model)).turns == 2
    assert server.requests[1].body == server.requests[0].body


@pytest.mark.parametrize(("fault", "attempts"), [(Error(500), 10), (Error(429), 10), (Disconnect(), 4)])
def test_a_fault_is_asked_again_a_bounded_number_of_times(play, server, fault, attempts):
    server.answer(*[fault] * (attempts - 1), Say(), fault)
    run = play(solo("local/m", 2), model_backoff_s=0)
    assert (run.turns, run.sessions[0].reason, len(server.requests)) == (1, "provider_error", 2 * attempts)


def test_a_providers_refusal_of_the_content_is_a_rejected_turn(play, server):
    server.answer(Error(400, "content_filter", "The prompt triggered the content management policy"), Say())
    turns = play(solo("openai/m", 2), **priced("openai/m")).history().turns
    assert [(turn.status, turn.charge) for turn in turns] == [("rejected", 1), ("executed", 301)]


def test_thirty_rejected_model_turns_in_a_row_halt_the_session(play, server):
    server.answer(*[Say("nonsense")] * 29, Say(), Say("nonsense"))
    entities = "[{name: Ada, model: local/m}, {name: Bo, model: local/m}, {name: Cy, heartbeat: 1}]"
    run = play(f"until: 1d\nentities: {entities}")
    assert (run.sessions[0].reason, len(server.requests), run.ok) == ("no_valid_reply", 60, False)
    assert "JSON" in run.sessions[0].detail
    nullspace.resume(run.db)
    assert len(server.requests) == 90


def test_compute_that_is_not_stated_is_topped_up_in_the_ledger(play, server):
    server.answer(Say(output_tokens=1000))
    dear = {"max_spend": "$20", "prices": "openai/m=0/600"}
    run = play(solo("openai/m", 4), **dear)
    top_ups = [row.amount for row in run.history().ledger if row.purpose == "top-up"]
    assert (run.turns, run.sessions[0].compute, top_ups) == (4, 0, [200_002, 600_001, 600_001])
    assert verify(run.db).violations == []
    assert play(solo("openai/m", 4, "session: {compute: $1}"), **dear).sessions[0].reason == "out_of_compute"


def test_a_model_over_scripts_leaves_the_amounts_their_meaning(play, server):
    server.answer(Say(SPEAK))
    scenario = "until: 1h\nsession: {compute: 3}\nentities: [{name: Ada}]"
    run = play(scenario, model="openai/m", **priced("openai/m"))
    assert (run.turns, run.sessions[0].spent, run.sessions[0].state, run.counted) == (3, 3, "DORMANT", 903)


def test_the_schema_lists_only_the_actions_allowed_and_the_platform_checks_again(play, server):
    server.answer(Say({"action": "spawn", "name": "Eve"}))
    assert play(solo("local/m")).history().turns[0].status == "rejected"
    schema = server.requests[0].schema
    kinds = [variant["properties"]["action"]["enum"][0] for variant in schema["properties"]["decision"]["anyOf"]]
    assert sorted(kinds) == ["rest", "speak", "wait", "write_artifact"]
    assert all(f'"action": "{kind}"' in server.requests[0].system for kind in kinds)
    jsonschema.validate({"decision": SPEAK | {"to": [], "reply_to": None, "remember": None}}, schema)


def test_fifty_sessions_with_money_for_ten_calls_make_ten(play, server, paid_model):
    server.answer(Say(output_tokens=100, delay_s=0.02))
    scenario = solo(f"{{name: {paid_model}, max_output_tokens: 100}}", 5, "copies: 50")
    run = play(scenario, max_spend=10 * 1001, prices=[f"{paid_model}=0/10"])
    assert len(server.requests) == run.turns == 10
    assert {session.reason for session in run.sessions} == {"cap_reached"}

    assert nullspace.resume(run.db).turns == 10
    assert (
        nullspace.resume(run.db, max_spend=13 * 1001, prices=[f"{paid_model}=0/10"]).turns == len(server.requests) == 13
    )


def test_a_call_that_may_have_been_billed_counts_against_the_cap(play, server):
    server.answer(Error(504))
    scenario = solo("{name: openai/m, max_output_tokens: 100}", 4)
    run = play(scenario, max_spend=2500, prices=["openai/m=0/10"], model_backoff_s=0)
    assert (len(server.requests), run.sessions[0].spent, run.sessions[0].reason) == (2, 0, "cap_reached")


def test_a_server_that_bills_past_the_worst_case_gets_no_more_calls(play, server):
    server.answer(Say(output_tokens=50_000))
    run = play(solo("openai/m", 3), **priced("openai/m"))
    assert (len(server.requests), run.sessions[0].reason) == (1, "overbilled")


def test_calls_that_were_queued_behind_an_overbilled_one_are_not_sent(play, server):
    server.answer(Say(output_tokens=50_000))
    run = play(solo("openai/m", 3, "copies: 10"), **priced("openai/m"), model_concurrency=1)
    assert len(server.requests) == 1
    assert sum(session.spent for session in run.sessions) < 500_000 < run.counted < run.max_spend


def test_resume_does_not_pay_for_a_fork_that_was_given_no_cap(cli, server):
    cli.write("a.yaml", solo("openai/gpt-4o-mini", 3))
    assert "of the $1.00 spending cap is used" in cli("run", "a.yaml", "--db", "a.db", "--max-spend", "$1").stdout
    assert "--db a.db --max-spend '$1.00'" in cli("fork", "--db", "a.db", "--cycle", 1, expect=1).stderr
    cli("resume", "--db", "a.db", expect=1)
    assert len(server.requests) == 3
    cli("resume", "--db", "a.db", "--max-spend", "$1")
    assert len(server.requests) == 5


def test_paid_models_need_the_switch_and_then_a_key(play, server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    run = play(solo("openai/gpt-4o-mini"))
    assert (run.turns, run.sessions[0].reason) == (0, "paid_disabled")
    assert (
        nullspace.resume(run.db, max_spend="$1").sessions[0].detail == "openai/ models need a key: set OPENAI_API_KEY"
    )
    with pytest.raises(nullspace.BadInput, match="OPENAI_API_KEY"):
        play(solo("openai/gpt-4o-mini"), max_spend="$1")
    with pytest.raises(nullspace.BadInput, match=r"scenario.yaml:2.*no price is known"):
        play(solo("openai/unheard-of"), max_spend="$1")
    assert server.requests == []


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (Error(401, "invalid_api_key", f"Incorrect API key provided: {KEY}"), "bad_key"),
        (Error(404, "model_not_found"), "unknown_model"),
        (Error(429, "insufficient_quota"), "quota_exhausted"),
    ],
)
def test_an_outage_stops_every_session_and_the_run_can_be_resumed(play, server, error, reason):
    server.answer(error)
    run = play(solo("openai/m", 3, "copies: 8"), model_concurrency=1, **priced("openai/m"))
    assert {(session.reason, session.finished, session.spent) for session in run.sessions} == {(reason, False, 0)}
    assert len(server.requests) == 1
    assert KEY.encode() not in run.db.read_bytes()
    server.answer(Say())
    assert nullspace.resume(run.db, **priced("openai/m")).ok


def test_an_interrupt_closes_the_call_and_queued_calls_cost_nothing(cli, server):
    server.answer(Hang(), Say(output_tokens=100))
    cli.write("s.yaml", solo("{name: openai/m, max_output_tokens: 100}", 9, "copies: 3"))
    flags = ("--max-spend", 4 * 1001, "--price", "openai/m=0/10", "--model-concurrency", 1)
    process = cli.start("run", "s.yaml", "--db", "s.db", *flags)
    assert server.hanging.wait(60)
    process.send_signal(signal.SIGINT)
    assert server.hung_up.wait(60)
    process.wait()
    nullspace.resume(cli.folder / "s.db", max_spend=4 * 1001, prices="openai/m=0/10")
    assert len(server.requests) == 4


def test_one_flag_puts_a_model_in_a_shipped_scenario(cli, server):
    server.answer(Say(SPEAK))
    done = cli("run", "greeting", "--db", "g.db", "--model", "openai/gpt-4o-mini", "--max-spend", "$1")
    assert "tokens in" in done.stdout
    first = server.requests[0]
    shown = cli.json("inspect", "--db", "g.db", "--turn", 1)
    assert (shown["system"], shown["prompt"], shown["schema"]) == (first.system, first.user, first.schema)
    assert (json.loads(shown["reply"]), shown["status"], shown["charge"]) == (SPEAK, "executed", 1)
    assert "verdict: executed, speak" in cli("inspect", "--db", "g.db").stdout
    assert "no turn 0" in cli("inspect", "--db", "g.db", "--turn", 0, expect=2).stderr


def test_check_gives_a_bound_that_the_dearest_run_stays_under(cli, play, server):
    server.answer(Say({"action": "speak", "text": "\ufdfa<b>" * 4000, "remember": "x" * 9000}, input_tokens=None))
    scenario = solo("openai/m", 30, "session: {compute: $50}")
    printed = cli("check", cli.write("s.yaml", scenario), "--price", "openai/m=1/10").stdout
    most = int(printed.partition("(")[2].split()[0].replace(",", ""))
    assert "set by the number of turns" in printed
    assert most * 0.6 < play(scenario, max_spend="$50", prices=["openai/m=1/10"]).sessions[0].spent <= most


class Guesser:
    """Takes a legal move where there is one, answers a question, narrates, and otherwise speaks or waits."""

    def __init__(self):
        self.calls = 0

    async def complete(self, model, request, session):
        self.calls += 1
        if question := json.loads(request.schema_json)["properties"].get("answer"):
            return Completion(json.dumps({"answer": question.get("enum", [3])[0]}), "complete", Usage(100, 20))
        if "happens" in json.loads(request.schema_json)["properties"]:
            return Completion('{"happens": "Nothing."}', "complete", Usage(100, 20))
        variants = {
            each["properties"]["action"]["enum"][0]: each["properties"]
            for each in json.loads(request.schema_json)["properties"]["decision"]["anyOf"]
        }
        moves = variants.get("env_act", {}).get("move", {}).get("enum")
        reply = {"action": "env_act", "move": moves[0]} if moves else SPEAK if self.calls % 2 else {"action": "wait"}
        if "attempt" in variants:
            reply = {"action": "attempt", "text": "I look around."}
        return Completion(json.dumps(reply), "complete", Usage(100, 20))


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[2].glob("scenarios/*.yaml")), ids=lambda path: path.stem)
def test_every_shipped_scenario_runs_on_a_paid_model_and_replays(path, tmp_path):
    scenario = nullspace.amend_scenario(nullspace.load_scenario(path), copies=1, until={"turns": 8, "time": "3m"})
    model, settings = Guesser(), {"model": "openai/m", "prices": "openai/m=3/15"}
    live = nullspace.run(scenario, db=tmp_path / "live.db", model_provider=model, max_spend="$5", **settings)
    assert live.ok and model.calls
    assert "failed" not in {turn.status for each in live.sessions for turn in live.history(each.name).turns}
    again = nullspace.run(scenario, db=tmp_path / "again.db", replay=live.db, model="openai/m")
    assert again.sessions == live.sessions
