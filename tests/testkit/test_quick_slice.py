"""A slice of the long campaigns in benchmarks/."""

import importlib
from pathlib import Path

import pytest
import simulated
import trio

import nullspace
from nullspace.shipped import shipped_scenarios
from nullspace.testing import FakeProvider, fuzz, run_scenario, simulate, sweep
from nullspace.testing.search import FaultSearch
from nullspace.testing.simulator.faults import EXTRA_KINDS, KINDS, Fault
from nullspace.testing.simulator.simulation import current
from nullspace.testing.stress import CLOCKS, StressedScenario, random_stage
from stores.journal import SessionJournal

HERE = Path(__file__).parent


@pytest.fixture
def benchmark_named(monkeypatch):
    monkeypatch.syspath_prepend(HERE.parents[1])
    return lambda name: importlib.import_module(f"benchmarks.{name}")


@pytest.mark.parametrize("path", [*shipped_scenarios().values(), *sorted(HERE.glob("*.yaml"))], ids=lambda p: p.stem)
@pytest.mark.parametrize("clock", CLOCKS)
def test_every_scenario_survives_random_faults(path, clock):
    target = StressedScenario(nullspace.load_scenario(path), clock)
    seeds = range(max(1_500 // target.search.baseline.reached["point"], 2))
    failure = random_stage(target, seeds).run(lambda: None)
    assert failure is None, failure.describe("")


def test_a_resident_survives_every_kind_of_fault():
    struck = fuzz(simulated.resident, 60).faults + fuzz(simulated.resident_with_a_silent_board, range(60, 90)).faults
    assert struck.keys() == KINDS.keys() - set(EXTRA_KINDS)


@pytest.mark.parametrize("trial", [simulated.room, simulated.board, simulated.resident])
def test_a_crash_at_every_commit(trial):
    assert sweep(trial, "crash", at="commit").runs > 5


def test_a_spending_cap_holds_through_faults():
    async def trial():
        played = await run_scenario(HERE / "on_models.yaml", max_spend=15_000)
        assert not all(session.finished for session in played.sessions)

    fuzz(trial, 12, without="stop")


def test_a_mind_that_raises_as_its_worker_shuts_down_does_not_crash_the_session():
    async def touchy(observation):
        try:
            await nullspace.testing.moment("thinking")
            await trio.sleep(1)
        except trio.Cancelled:
            raise RuntimeError("the clean-up failed") from None
        return nullspace.Wait()

    scenario = nullspace.build_scenario(until={"turns": 2}, entities=[{"name": "Ada", "mind": "touchy"}])
    simulate(lambda: run_scenario(scenario, minds={"touchy": touchy}), "cancel@thinking")


def test_a_host_that_lost_its_lease_claims_no_session():
    """It would be the session's holder for ever, since only its own eviction could have freed it."""
    scenario = nullspace.build_scenario(until="200s", entities=[{"name": "Ada", "first_turn": "90s"}])
    sweep(lambda: run_scenario(scenario, clock="wall"), "pause", at="commit")


def test_a_shutdown_while_a_session_waits_for_the_disk_is_no_crash(monkeypatch):
    durable, shutdowns_while_waiting = SessionJournal.durable, []

    async def watched_durable(journal):
        process = current().machine.current()
        waits_for_room = journal.crowded and not process.is_ending
        try:
            await durable(journal)
        finally:
            shutdowns_while_waiting.append(waits_for_room and process.is_ending)

    monkeypatch.setattr(SessionJournal, "durable", watched_durable)
    scenario = nullspace.load_scenario(shipped_scenarios()["greeting"])
    sweep(lambda: run_scenario(scenario), "cancel", seed=1853)
    assert any(shutdowns_while_waiting), "choose a seed that shortens the write queue"


def test_a_turn_that_a_stop_dropped_and_that_is_taken_again_is_not_called_late():
    scenario = nullspace.build_scenario(
        until="101s",
        entities=[{"name": "Ada", "first_turn": "1s", "script": [{"action": "wait", "takes": "99s"}]}],
        residents=[{"name": "Iris", "script": [{"kind": "wait", "for": "100s"}]}],
    )
    sweep(lambda: run_scenario(scenario, clock="wall"), "stop", at="commit")


def test_a_residents_failed_call_counts_against_the_cap():
    scenario = nullspace.build_scenario(until="1m", residents=[{"name": "Iris", "model": "openai/any"}])
    simulate(lambda: run_scenario(scenario), "error@model_call")


def test_real_kills_lose_nothing(benchmark_named):
    totals = benchmark_named("kills").kill_repeatedly(2, turns=3_000, rounds=4, each_store=1)
    assert totals.kills == 2
    assert totals.kills_on_models > 0
    assert totals.lines > 0
    assert totals.commands > 0


def test_no_request_leaves_once_a_stop_has_freed_a_residents_hold():
    scenario = nullspace.build_scenario(until="1s", residents=[{"name": "Iris", "model": "openai/any"}])

    async def trial():
        await run_scenario(scenario, clock="wall", model_provider=FakeProvider(lambda request: '{"action": "wait"}'))

    for seed in (2, 5, 8):
        sweep(trial, "stop", at="commit", seed=seed)


def test_a_residents_reply_after_the_end_stays_out_of_the_summary():
    scenario = nullspace.build_scenario(
        until="5s",
        entities=[{"name": "Ada"}],
        residents=[{"name": "Iris", "model": "openai/any"}],
        questions=[{"name": "mood", "ask": "How are things?"}],
    )
    simulate(lambda: run_scenario(scenario, clock="wall"), "deaf:90@model_call")


def test_a_stop_reaches_a_decision_that_is_being_resumed():
    scenario = nullspace.build_scenario(until="1s", residents=[{"name": "Iris", "model": "openai/any"}])

    async def trial():
        await run_scenario(scenario, model_provider=FakeProvider(lambda request: '{"action": "wait"}'))

    search, crash = FaultSearch(trial), Fault("crash", "model_call")
    first = search.baseline.reached["point"] // 3
    points = range(first, first + 50)  # from before the crash until the call has been made again
    assert not any(search.attempt((0, (crash, Fault("stop", "point", point)))) for point in points)


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(50_274, id="a crash while a turn uses the reply to its early call"),
        pytest.param(54_602, id="a shutdown just after a command for a finished session with questions"),
        pytest.param(60_379, id="a shutdown among turns that take no time"),
    ],
)
def test_a_rare_run_of_the_campaign(benchmark_named, seed):
    assert benchmark_named("simulation").run_seeds(range(seed, seed + 1)).failures == []


def test_parts_of_the_campaign_add_up(benchmark_named, tmp_path):
    simulation = benchmark_named("simulation")
    whole, total = simulation.run_seeds(range(30, 50)), simulation.Figures()
    for first in (30, 43):
        simulation.run_seeds(range(first, min(first + 13, 50))).save(tmp_path / "part.json")
        total.add(tmp_path / "part.json")
    assert (total.runs, total.faults, total.features) == (whole.runs, whole.faults, whole.features)
    assert (whole.runs.total(), whole.failures) == (20, [])
    with pytest.raises(SystemExit, match="repeats seeds"):
        total.add(tmp_path / "part.json")
