"""Minds and runtimes that call models themselves: their calls are held, charged, recorded, replayed and stopped."""

import asyncio
import json
from contextlib import suppress
from random import Random

import pytest
import trio
from interrupted import run_or_resume

import nullspace
from nullspace.research import fork
from nullspace.residents import Continue, Done, Wait, runtime
from nullspace.testing import verify
from nullspace_actors.models.exchange import Completion, ProviderFailure, Usage

MODEL = {"name": "openai/dear", "max_output_tokens": 100}
PAID = {"prices": "openai/dear=1/1", "max_spend": "$1", "model_backoff_s": 0}
BILL = 150


class Provider:
    """Answers with the length of the prompt. `mishaps` says what happens instead, by the number of the request."""

    def __init__(self, mishaps=None):
        self.requests, self.answered, self.mishaps = [], 0, mishaps or {}

    async def complete(self, model, request, session):
        self.requests.append(request)
        mishap = self.mishaps.get(len(self.requests))
        if mishap == "interrupt":
            self.run.cancel()
            await trio.sleep_forever()
        if isinstance(mishap, Exception):
            raise mishap
        await trio.lowlevel.checkpoint()
        self.answered += 1
        return Completion(mishap or json.dumps({"answer": len(request.user)}), "complete", Usage(100, 50))


async def three_questions(observation):
    """One call, and then two at once. It goes on whatever becomes of them."""
    answers = ["unanswered"]
    with suppress(nullspace.CallFailed):
        first = await observation.ask(f"turn {observation.turn}", model=MODEL, answer="number")
        answers = await asyncio.gather(*(observation.ask("x" * int(first + n), model=MODEL) for n in (1, 2)))
    return nullspace.Speak(text=" ".join(answers))


MINDS = {"agent": nullspace.mind("three_questions", loop="asyncio")(three_questions)}


def room(turns=4, **more):
    entities = [{"name": name, "mind": "agent"} for name in ("Ada", "Bo")]
    return nullspace.build_scenario(until={"turns": turns}, entities=entities, **more)


@pytest.fixture
def play(tmp_path):
    def run(scenario, provider, db="run.db", minds=MINDS, **settings):
        done = run_or_resume(scenario, tmp_path / db, provider, minds=minds, **PAID | settings)
        assert verify(done.db).violations == []
        return done

    return run


def digest(run):
    return run.sessions[0].digest


def test_each_call_is_charged_to_its_turn_and_recorded(play, cli):
    run = play(room(session={"turn_cost": 7}), Provider())
    history = run.history()
    assert [(turn.charge, turn.input_tokens) for turn in history.turns] == [(7 + 3 * BILL, 300)] * 4
    assert [(call.number, call.purpose, call.cost) for call in history.calls] == [
        (number, "mind", BILL) for number in (1, 2, 3, 4) for _ in range(3)
    ]
    assert run.counted == run.sessions[0].spent == 4 * (7 + 3 * BILL)
    shown = cli("inspect", "--db", run.db, "--turn", 3).stdout
    assert "with 3 calls of its own" in shown and "| turn 1" in shown


@pytest.mark.parametrize("at", range(1, 7))
@pytest.mark.parametrize("mishap", ["interrupt", ProviderFailure("no key", outage="bad_key"), ProviderFailure("500")])
def test_a_mishap_leaves_no_trace_and_no_reply_is_paid_for_twice(play, at, mishap):
    calm = play(room(2), Provider(), "calm.db")
    provider = Provider({at: mishap})
    run = play(room(2), provider)
    run = run if run.ok else play(room(2), provider)
    assert digest(run) == digest(calm)
    assert sum(call.status == "answered" for call in run.history().calls) == 6


def test_a_replay_makes_no_call_and_halts_where_the_agent_asks_something_else(play):
    run = play(room(), Provider())
    replayed = play(room(), silent := Provider(), "again.db", replay=run.db, max_spend=None)
    assert (digest(replayed), len(replayed.history().calls)) == (digest(run), 12)

    async def changed(observation):
        return nullspace.Speak(text=await observation.ask("another question", model=MODEL))

    parted = play(room(), silent, "parted.db", {"agent": changed}, replay=run.db).sessions[0]
    assert parted.reason == "replay_differs" and "another question" in parted.detail
    assert not silent.requests


@pytest.mark.parametrize("cap", [None, 500, 2_000, 4_000])
def test_the_spending_cap_holds_and_a_higher_one_finishes_the_same_history(play, cap):
    scenario = room(12, session={"turn_cost": 0})
    run = play(scenario, provider := Provider(), max_spend=cap)
    assert not run.ok and provider.answered * BILL <= (cap or 0)
    if cap:
        assert digest(play(scenario, provider)) == digest(play(scenario, Provider(), "calm.db"))
        assert provider.answered == 36


def test_a_session_pays_for_the_calls_of_a_failed_turn_and_sleeps_when_it_cannot(play):
    async def spendthrift(observation):
        while True:
            await observation.ask("More?", model=MODEL)

    scenario = room(20, session={"compute": 2_000, "turn_cost": 0})
    run = play(scenario, provider := Provider(), minds={"agent": spendthrift})
    (turn,), summary = run.history().turns, run.sessions[0]
    assert (turn.status, turn.charge) == ("failed", provider.answered * BILL)
    assert 0 < summary.spent <= 2_000 and turn.reason.startswith("out_of_compute")
    assert {entity.state for entity in summary.entities} == {"DORMANT"}
    assert digest(play(scenario, Provider(), "again.db", {"agent": spendthrift}, replay=run.db)) == digest(run)


def test_a_sloppy_answer_is_asked_for_again_and_then_given_up(play):
    async def voter(observation):
        return nullspace.Speak(text=await observation.ask("Tea?", model=MODEL, answer=["yes", "no"]))

    provider = Provider({1: "perhaps", 2: 'Sure! ```json\n{"answer": "YES"}\n```'})
    run = play(room(2), provider, minds={"agent": voter})
    first, second = run.history().turns
    assert [message.text for message in run.history().messages] == ["yes"]
    assert "could not be used" in provider.requests[1].user and "3 invalid answers" in second.reason
    assert (first.output_tokens, second.charge) == (100, 3 * BILL)


def test_an_agent_answers_questions_at_the_operators_cost(play):
    async def polled(observation, question=None):
        return await observation.ask(question.ask, model=MODEL, answer="number") if question else nullspace.Wait()

    scenario = room(
        2, questions=[{"name": "mood", "ask": "How are you?", "answer": "number"}], session={"turn_cost": 0}
    )
    run = play(scenario, Provider(), minds={"agent": polled})
    assert [answer.status for answer in run.history().answers] == ["answered"] * 2
    assert (run.sessions[0].spent, run.counted) == (0, 2 * BILL)
    replayed = play(scenario, silent := Provider(), "again.db", {"agent": polled}, replay=run.db)
    assert replayed.history().answers == run.history().answers and not silent.requests


def test_a_fork_keeps_the_calls_of_its_past(play):
    run = play(room(), Provider())
    forked = fork(run.db, cycle=1, minds=MINDS, model_provider=(provider := Provider()), **PAID)
    assert (len(forked.history(forked.sessions[-1].name).calls), provider.answered) == (12, 6)


def test_time_spent_in_calls_does_not_count_towards_the_time_out(tmp_path):
    class Slow(Provider):
        async def complete(self, *arguments):
            await trio.sleep(0.2)
            return await super().complete(*arguments)

    async def then_hangs(observation):
        await observation.ask("Well?", model=MODEL)
        return nullspace.Wait() if observation.name == "Ada" else await trio.sleep_forever()

    scenario = room(2, session={"turn_timeout": 0.15})
    run = nullspace.run(scenario, db=tmp_path / "run.db", minds={"agent": then_hangs}, model_provider=Slow(), **PAID)
    assert {turn.entity: turn.status for turn in run.history().turns} == {"Ada": "executed", "Bo": "failed"}


@pytest.mark.parametrize("loop", ["trio", "asyncio"])
def test_a_resident_pays_for_the_calls_of_its_decisions_and_steps(play, loop):
    @runtime("asker", loop=loop)
    class Asker:
        async def decide(self, context):
            if context.previous:
                return Wait()
            return Continue(await context.ask("What next?", model=MODEL))

        async def execute_step(self, context, step):
            await context.sleep(5)
            await context.guard.publish(
                {"text": f"{step} at {context.now:g}: {await context.ask('How?', model=MODEL)}"}
            )
            return Done("done")

    scenario = nullspace.build_scenario(
        until={"time": "1m"}, session={"turn_cost": 0}, residents=[{"name": "Cy", "runtime": "asker"}]
    )
    run = play(scenario, Provider())
    (message,) = run.history().messages
    assert " at 5: " in message.text and run.sessions[0].spent == 2 * BILL
    assert digest(play(scenario, silent := Provider(), "again.db", replay=run.db)) == digest(run)
    assert not silent.requests


@pytest.mark.parametrize(
    ("at", "mishap"),
    [*((at, "interrupt") for at in range(1, 7)), *((at, ProviderFailure("no key", outage="bad_key")) for at in (1, 5))],
)
def test_a_resident_goes_on_where_it_stood_and_pays_for_no_reply_twice(play, at, mishap):
    class Seeded(Provider):
        """Answers the same prompt differently each time that it is asked."""

        async def complete(self, model, request, session):
            reply = await super().complete(model, request, session)
            return Completion(json.dumps({"answer": request.seed}), "complete", reply.usage)

    @runtime("drafter", loop="asyncio")
    class Drafter:
        async def decide(self, context):
            return Wait() if context.previous else Continue(await context.ask("What next?", model=MODEL))

        async def execute_step(self, context, step):
            draft = await context.ask("What next?", model=MODEL)
            for _ in range(2):
                await context.sleep(12)
                draft = await context.ask(f"Polish {draft} at {context.now}", model=MODEL)
                await context.guard.publish({"text": f"{step}, {draft} at {context.now}"})
            return Done(await context.ask("Was it good?", model=MODEL))

    async def bystander(observation):
        return nullspace.Speak(text=await observation.ask("Well?", model=MODEL))

    entities = [{"name": "Ada", "mind": "agent", "first_turn": 15, "heartbeat": "never"}]
    scenario = nullspace.build_scenario(
        until={"time": "28s"},
        session={"wake_gap": 30},
        entities=entities,
        residents=[{"name": "Cy", "runtime": "drafter"}],
    )
    provider, minds = Seeded({at: mishap}), {"agent": bystander}
    assert not play(scenario, provider, minds=minds).ok
    resumed, calm = play(scenario, provider, minds=minds), play(scenario, Seeded(), "calm.db", minds)
    assert (digest(resumed), provider.answered) == (digest(calm), 6)
    assert digest(play(scenario, Provider(), "again.db", minds, replay=resumed.db)) == digest(calm)


def test_a_replay_follows_a_kill_that_one_resident_outlived_and_another_did_not(play):
    @runtime("napper")
    class Napper:
        def __init__(self, asks):
            self.asks = asks

        async def decide(self, context):
            return Wait() if context.previous else Continue("nap")

        async def execute_step(self, context, step):
            await context.sleep(5 if self.asks else 9)
            return Done(await context.ask("Well?", model=MODEL) if self.asks else "rested")

    residents = [{"name": f"R{asks}", "runtime": {"name": "napper", "options": {"asks": asks}}} for asks in (0, 1)]
    scenario, provider = nullspace.build_scenario(until="2m", residents=residents), Provider({1: "interrupt"})
    play(scenario, provider)
    resumed = play(scenario, provider)
    assert [run.resident for run in resumed.history().rows("runs") if run.result == "interrupted"] == ["R0"]
    assert digest(play(scenario, Provider(), "again.db", replay=resumed.db)) == digest(resumed)


def test_a_call_that_the_agent_abandons_costs_its_worst_case_and_is_replayed(play):
    class Hanging(Provider):
        async def complete(self, model, request, session):
            if request.user.startswith("Slow"):
                await trio.sleep_forever()
            return await super().complete(model, request, session)

    async def hedger(observation):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(lambda: observation.ask("Slow?", model=MODEL))
            answer = await observation.ask("Quick?", model=MODEL)
            answer = await observation.ask(f"And {answer}?", model=MODEL)
            nursery.cancel_scope.cancel()
        return nullspace.Speak(text=answer)

    scenario, minds = room(1, session={"turn_cost": 0}), {"agent": hedger}
    run = play(scenario, Hanging(), minds=minds)
    (lost,) = [call.cost for call in run.history().calls if call.status == "interrupted"]
    assert run.sessions[0].spent == 2 * BILL + lost
    assert digest(play(scenario, Provider(), "again.db", minds, replay=run.db)) == digest(run)


def test_many_calls_at_once_stay_within_the_sessions_compute_and_are_replayed(play):
    class Uneven(Provider):
        async def complete(self, model, request, session):
            for _ in range(self.chance.choice([0, 5, 200])):
                await trio.lowlevel.checkpoint()
            return await super().complete(model, request, session)

    @nullspace.mind("fan_out", loop="asyncio")
    async def fan_out(observation):
        await asyncio.gather(*(observation.ask("?" * (300 - 10 * number), model=MODEL) for number in range(20)))

    scenario, minds = room(2, session={"compute": 3_000}), {"agent": fan_out}
    for seed in range(4):
        (provider := Uneven()).chance = Random(seed)
        run = play(scenario, provider, f"{seed}.db", minds)
        assert 5 < provider.answered < 20 and provider.answered * BILL <= run.sessions[0].spent <= 3_000
        assert digest(play(scenario, Provider(), f"{seed}-again.db", minds, replay=run.db)) == digest(run)


def test_a_request_that_is_always_refused_is_the_agents_to_handle(play):
    async def shortens(observation):
        try:
            await observation.ask("A long prompt.", model=MODEL)
        except nullspace.CallFailed as failure:
            return nullspace.Speak(text=str(failure))

    run = play(room(1), Provider({1: ProviderFailure("too long", retry="never")}), minds={"agent": shortens})
    assert run.ok and "too long" in run.history().messages[0].text


def test_no_call_leaves_after_the_time_out(play):
    @nullspace.mind("overtime", loop="asyncio")
    async def overtime(observation):
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        await observation.ask("Still there?", model=MODEL)

    run = play(room(1, session={"turn_timeout": 0.3}), provider := Provider(), minds={"agent": overtime})
    assert run.history().turns[0].reason.startswith("timed out") and not provider.requests


async def test_a_pause_lets_the_turn_under_way_make_its_calls(tmp_path):
    async def paused_meanwhile(observation):
        await worker.session("user").pause()
        return nullspace.Speak(text=await observation.ask("Well?", model=MODEL))

    settings = {"minds": {"agent": paused_meanwhile}, "model_provider": Provider(), **PAID}
    async with nullspace.open_worker(tmp_path / "app.db", **settings) as worker:
        session = await worker.create(room(1), name="user")
        assert len([message async for message in session.messages()]) == 1


def test_asyncio_code_on_trio_is_told_what_it_needs(play):
    async def unmarked(observation):
        await asyncio.sleep(1)

    assert 'loop="asyncio"' in play(room(1), Provider(), minds={"agent": unmarked}).history().turns[0].reason
