"""What a user relies on: a crash is a crash, a run repeats, a report is small, and nothing gets out."""

import socket
import subprocess
import sys

import pytest
import simulated
import trio

import nullspace
from nullspace.residents import Continue, Done, Wait
from nullspace.testing import (
    FakeMind,
    FakeProvider,
    TrialFailed,
    fuzz,
    moment,
    run_resident,
    run_scenario,
    simulate,
    sweep,
    under_faults,
)

ONE_MIND = nullspace.build_scenario(until={"turns": 2}, entities=[{"name": "Ada", "mind": "own"}])


def with_mind(mind):
    return lambda: run_scenario(ONE_MIND, minds={"own": mind})


def failure_of(search, *arguments, **options):
    with pytest.raises(TrialFailed) as found:
        search(*arguments, **options)
    return found.value.failure


class OneStep:
    def __init__(self, step):
        self.step = step

    async def decide(self, context):
        return Wait() if context.previous else Continue("work")

    async def execute_step(self, context, step):
        await self.step(context)
        return Done("done")


@pytest.mark.parametrize(("kind", "cleans_up"), [("crash", False), ("cancel", True), ("stop", True)])
def test_only_a_crash_skips_finally_blocks(kind, cleans_up):
    seen = []

    async def trial():
        events = []

        async def step(context):
            events.append("began")
            try:
                await moment("working")
                await context.sleep(5)
            finally:
                events.append("cleaned up")

        await run_resident(lambda: OneStep(step))
        seen[:] = events

    simulate(trial, f"{kind}@working")
    assert seen == ["began", *["cleaned up"] * cleans_up, "began", "cleaned up"]


@pytest.mark.parametrize(("fault", "steps_taken"), [("full", 2), ("busy", 2), ("crash", 2), ("unsure", 1)])
def test_a_save_that_was_not_committed_vanishes(fault, steps_taken):
    """The step's save is found as the commit at which `unsure` and `full` differ."""
    taken = []

    async def trial():
        taken.append(0)

        async def step(context):
            taken[-1] += 1

        await run_resident(lambda: OneStep(step))

    def steps_after(kind):
        taken.clear()
        sweep(trial, kind, at="commit")
        return taken[1:]

    last_loss = max(place for place, steps in enumerate(steps_after("full")) if steps == 2)
    assert steps_after(fault)[last_loss] == steps_taken


def test_a_sweep_strikes_once_at_every_point():
    def trial():
        return run_resident(lambda: OneStep(lambda context: context.sleep(1)))

    points = simulate(trial).points
    tally = sweep(trial)
    assert tally.runs == 3 * points
    assert tally.faults == {"cancel": points, "stop": points, "crash": points}


def test_a_seed_decides_the_task_order():
    def order_with(seed):
        order = []

        async def trial():
            async def runner(number):
                order.append(number)

            order.clear()
            async with trio.open_nursery() as nursery:
                for number in range(6):
                    nursery.start_soon(runner, number)

        simulate(trial, seed=seed)
        return tuple(order)

    orders = [order_with(seed) for seed in range(8)]
    assert orders == [order_with(seed) for seed in range(8)]
    assert len(set(orders)) > 5


def test_a_model_call_that_is_cancelled_is_asked_again():
    scenario = nullspace.build_scenario(until={"turns": 2}, entities=[{"name": "Ada", "model": "openai/any"}])
    seen = []

    async def trial():
        provider = FakeProvider(lambda request: '{"action": "wait"}')
        played = await run_scenario(scenario, model_provider=provider)
        seen[:] = [len(provider.requests), *((turn.status, turn.charge > 0) for turn in played.rows("turns"))]

    simulate(trial, "cancel@model_call")
    assert seen == [3, ("executed", True), ("executed", True)]


def test_a_stop_between_intent_and_send_holds_the_publication_back():
    seen = []

    async def trial():
        resided = await run_resident(lambda: OneStep(lambda context: context.guard.publish("hi")))
        seen[:] = [(each.generation, each.delivery) for each in resided.record.publications]

    simulate(trial, "stop@intent")
    assert seen == [(1, "not_sent"), (2, "sent")]


def test_a_late_receipt_goes_to_the_audit_record():
    seen = []

    async def trial():
        resided = await run_resident(lambda: OneStep(lambda context: context.guard.publish("hi")))
        seen[:] = [each.kind for each in resided.record.audit]

    simulate(trial, "late@receipt")
    assert "late_receipt" in seen


def test_a_failure_is_cut_down_to_the_faults_that_matter():
    async def trial():
        resided = await run_resident(simulated.Counter)
        assert sum(run.result == "interrupted" for run in resided.record.runs) < 2

    failure = failure_of(simulate, trial, "jump:20@decide, crash@step:1, double@send, crash@step:3, slow@commit:4")
    assert failure.written_faults == "crash@step:1,crash@step:3"


def test_the_replay_variable_runs_one_case(monkeypatch):
    monkeypatch.setenv("NULLSPACE_REPLAY", "7/crash@send,lose@receipt")
    tally = fuzz(simulated.resident)
    assert (tally.runs, tally.faults) == (1, {"crash": 1, "lose": 1})


def test_a_mind_that_swallows_every_cancellation_is_a_leak():
    async def stubborn(observation):
        while True:
            try:
                await trio.sleep(1)
                return nullspace.Wait()
            except BaseException:
                continue

    failure = failure_of(simulate, with_mind(stubborn), "cancel@think")
    assert failure.violation.invariant == "no-task-leak"


def test_a_task_that_outlives_its_process_is_a_leak():
    async def careless(observation):
        trio.lowlevel.spawn_system_task(trio.sleep_forever, name="heartbeat")
        return nullspace.Wait()

    violation = failure_of(simulate, with_mind(careless)).violation
    assert violation.invariant == "no-task-leak"
    assert "heartbeat" in violation.detail


def test_a_runtime_that_cannot_take_up_its_work_again_does_not_finish():
    async def step(context):
        assert context.interrupted_step is None

    failure = failure_of(simulate, lambda: run_resident(lambda: OneStep(step)), "crash@step")
    assert failure.violation.invariant == "work-finishes"


def test_a_runtime_that_fails_with_no_fault_does_not_pass():
    failure = failure_of(sweep, lambda: run_resident(lambda: OneStep(None)))
    assert (failure.violation.invariant, failure.faults) == ("work-finishes", ())
    assert "TypeError" in failure.violation.detail


def test_a_mind_that_thinks_for_ever_times_out():
    async def trial():
        mind = FakeMind(..., nullspace.Speak(text="back"))
        played = await run_scenario(ONE_MIND, minds={"own": mind})
        assert [turn.status for turn in played.rows("turns")] == ["failed", "executed"]
        assert mind.cancellations == 1

    simulate(trial)


def test_nothing_leaves_a_simulation():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for call_out in (
            lambda observation: socket.create_connection(server.getsockname()),
            lambda observation: subprocess.run([sys.executable, "-c", ""]),
        ):
            with pytest.raises(nullspace.BadInput, match="no outside call"):
                simulate(with_mind(call_out))
        with pytest.raises(BlockingIOError):
            server.accept()
        socket.create_connection(server.getsockname()).close()


@pytest.mark.parametrize(
    ("faults", "complaint"),
    [
        ("crsh@send", "did you mean 'crash'"),
        ("crash@sned", "did you mean 'send'"),
        ("crash@send:9", "never strikes"),
        ("full@send", "only at commit"),
        ("crash", "write one like"),
    ],
)
def test_a_fault_that_cannot_strike_is_an_error_and_not_a_pass(faults, complaint):
    with pytest.raises(nullspace.BadInput, match=complaint):
        simulate(simulated.resident, faults)


@under_faults("crash", at="think", seeds=3)
async def test_a_decorated_test_gets_its_fixtures(tmp_path):
    (tmp_path / "a.yaml").write_text("until: {turns: 2}\nentities: [{name: Ada}]")
    assert (await run_scenario(tmp_path / "a.yaml")).sessions[0].finished
