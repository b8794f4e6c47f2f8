"""More planted bugs: those that change a result, lose count of money or break a stop when the minds are models."""

import functools

import attrs
from planting import caught

import nullspace
from nullspace.models import callers
from nullspace.models.live_call import LiveCall
from nullspace.models.pool import ProviderPool
from nullspace.testing import FakeProvider, run_scenario, simulate, sweep
from nullspace_actors.history.turns import TurnStarted
from nullspace_actors.minds.protocol import TurnFailed
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.sessions.narrator import Narrator
from stores import budget, erasing, leases
from stores.journal import Batch
from supervisors import session
from supervisors.budget import WorkerBudget
from supervisors.lookahead import Lookahead
from supervisors.questioner import Questioner
from supervisors.questions import SessionQuestions

MODEL = {"name": "openai/any", "max_output_tokens": 2_000}


def trial_of(names=("Ada", "Bo"), **written):
    entities = [{"name": name, "model": MODEL} for name in names]
    scenario = nullspace.build_scenario(**{"until": {"turns": 3}, "entities": entities} | written)
    return lambda: run_scenario(scenario, model_provider=FakeProvider(rough=True))


ROOM = trial_of()
TOGETHER = trial_of(("Ada", "Bo", "Cy", "Di"), until={"rounds": 1}, phases=[{"order": "together"}])
SURVEY = trial_of(questions=[{"name": "mood", "ask": "How are things?", "answer": ["good", "bad"]}])
STORY = trial_of(
    ["Ada"], until={"rounds": 1}, narrator=MODEL, environment={"name": "story", "options": {"premise": "Snow."}}
)
caught_at_a_call = functools.partial(caught, search=sweep, at="model_call")


def stop_a_call_that_fails(trial, call):
    for seed in range(10):
        simulate(trial, f"stop@model_call:{call},error@model_call:{call}", seed=seed)


def test_a_providers_error_that_fails_the_turn(plant):
    @plant(LiveCall)
    def _no_answer(original, call, failure, latency_ms):
        return TurnFailed(str(failure), billed=original(call, failure, latency_ms).billed)

    for kind in ("error", "hang", "outage"):
        assert caught_at_a_call(ROOM, "same-history", faults=kind) == [kind]


def test_an_interruption_that_fails_a_models_turn(plant):
    @plant(LiveSession)
    async def record_start_durably(original, live, turn, repeatable):
        turn.metered.call = attrs.evolve(turn.metered.call, repeatable=False)
        await original(live, turn, repeatable=False)

    for kind in ("cancel", "crash"):
        assert caught_at_a_call(ROOM, "same-history", faults=kind) == [kind]


def test_a_command_after_which_a_kill_fails_the_turn(plant):
    @plant(TurnStarted)
    def apply(original, event, state):
        original(attrs.evolve(event, repeatable=False), state)

    faults = "command@model_call,hang:5@model_call,crash@obeyed"
    assert "crash" in caught(ROOM, "same-history", simulate, faults=faults)


def test_a_spending_cap_that_changes_the_history(plant):
    @plant(LiveSession)
    def must_halt_for(original, live, refusal):
        return refusal.reason != "cap_reached" and original(live, refusal)

    assert caught(ROOM, "same-history", also="cap") == ["cap"]


def test_an_answer_that_an_outage_leaves_out(plant):
    @plant(Questioner)
    async def ask(original, questioner, moment):
        await original(questioner, moment)

    assert caught_at_a_call(SURVEY, "same-history", faults="outage") == ["outage"]


def test_a_stored_reply_that_is_paid_for_again(plant):
    @plant(callers.LiveCaller)
    async def load(original, caller, number):
        pass

    assert caught(TOGETHER, "paid-once") != []


def test_output_tokens_that_go_uncounted(plant):
    @plant(ProviderPool)
    def bill(original, pool, model, completion, worst_case):
        usage = attrs.evolve(completion.usage, output_tokens=20)
        return original(pool, model, attrs.evolve(completion, usage=usage), worst_case)

    assert caught(ROOM, "caps-hold") == []


def test_a_failed_attempt_that_goes_uncounted(plant):
    @plant(LiveCall)
    def _no_answer(original, call, failure, latency_ms):
        failure.maybe_billed = False
        return original(call, failure, latency_ms)

    assert caught_at_a_call(ROOM, "caps-hold", faults="hang") == ["hang"]


def test_a_call_in_flight_that_a_kill_leaves_uncounted(plant):
    @plant(leases)
    def renew(original, db, writer, now, spent, at_risk):
        original(db, writer, now, spent, 0)

    assert caught_at_a_call(ROOM, "caps-hold", faults="crash") == ["crash"]


def test_a_kill_that_writes_off_what_was_never_sent(plant):
    @plant(leases)
    def retire(original, db, writer):
        db.execute("UPDATE writers SET at_risk = granted - spent WHERE id = ? AND at_risk", (writer,))
        original(db, writer)

    assert caught_at_a_call(ROOM, "caps-hold", faults="crash") == ["crash"]


def test_a_cap_that_each_process_may_spend_afresh(plant):
    @plant(budget)
    def grant(original, db, writer, now, room, **amounts):
        (retired,) = db.execute("SELECT spent FROM budget").fetchone()
        return original(db, writer, now, room=room + retired, **amounts)

    assert "cap" in caught(TOGETHER, "caps-hold", also="cap")


def test_a_cap_that_forgets_the_calls_that_overlap(plant):
    @plant(WorkerBudget)
    def _covers(original, cap, hold):
        return cap._spent + hold.amount <= cap._granted

    assert caught(TOGETHER, "caps-hold", also="cap") == ["cap"]


def test_a_scheduled_command_that_undoes_the_operators_stop_or_cap(plant):
    @plant(session)
    def within_orders(original, scheduled, state):
        return scheduled

    restarts = trial_of(until="1m", events=[{"at": "8s", "start": True}])
    assert caught(restarts, "stop-holds") == ["stop"]
    lifts_the_cap = trial_of(until="1m", events=[{"at": "8s", "set_caps": {}}])
    assert caught_at_a_call(lifts_the_cap, "caps-hold", faults="command:3") == ["command"]


def test_a_stop_that_leaves_overlapping_calls_to_try_again(plant):
    @plant(Lookahead)
    def _cancel(original, lookahead, entity):
        pass

    assert "stop" in caught(TOGETHER, "stop-holds", stop_a_call_that_fails, call=2)


def test_a_stop_that_leaves_the_narrator_to_try_again(plant):
    @plant(Narrator)
    def on_event(original, narrator, event):
        pass

    assert caught(STORY, "stop-holds", stop_a_call_that_fails, call=2) == ["stop", "error"]


def test_a_stop_after_which_questions_are_still_asked(plant):
    @plant(SessionQuestions)
    def _is_stopped(original, questions, asking):
        return False

    assert caught_at_a_call(SURVEY, "stop-holds", faults="stop") == ["stop"]


def test_a_worker_that_writes_on_after_a_deletion(plant):
    @plant(Batch)
    def write(original, batch, db, dropped, deleted):
        original(batch, db, dropped, [])

    assert caught(ROOM, "deleted-is-gone", sweep, faults="delete") == ["delete"]


def test_a_deletion_that_leaves_the_prompts(plant):
    @plant(erasing)
    def row_deleters(original, db):
        return [sql for sql in original(db) if "FROM calls" not in sql]

    assert caught_at_a_call(ROOM, "deleted-is-gone", faults="delete") == ["delete"]


def test_a_deletion_that_gives_back_what_was_spent(plant):
    @plant(erasing)
    def remove_rows(original, db, session_id):
        db.execute("UPDATE budget SET spent = 0")
        return original(db, session_id)

    assert caught_at_a_call(ROOM, "caps-hold", faults="delete:1") == ["delete"]
