"""A scenario on the real worker and the real SQL, with a fake provider and an operator who may stop things."""

import os
from typing import Any, Literal, Unpack

import attrs
import trio

from nullspace.live.creating import PlannedSessions
from nullspace.live.host import open_host
from nullspace.models.setup import is_hosted
from nullspace.runs.preparing import check_runnable
from nullspace.runs.running import new_sessions
from nullspace.runs.worker import assemble_worker
from nullspace.settings import SettingKeywords, Settings
from nullspace.testing.fakes.provider import FakeProvider
from nullspace.testing.harness.injection import inject_faults
from nullspace.testing.harness.monitor import WorkerMonitor
from nullspace.testing.harness.operator import Operator
from nullspace.testing.harness.played import Played
from nullspace.testing.simulator.replacing import replaced
from nullspace.testing.simulator.simulation import current
from nullspace_actors.errors import BadInput
from nullspace_actors.rules.gate import Hold
from nullspace_actors.scenario.loading import load_scenario, pack_scenario
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.state.summary import SessionSummary
from nullspace_actors.units import HOUR_MS
from stores import Reader, Store, budget, journal, sessions
from supervisors.hosting import host
from supervisors.worker import Worker

ClockName = Literal["virtual", "wall"]

_POLL_S = 25  # rare, or idle polls would be most of a run; a command's arrival triggers one
_AMPLE_CREDITS = 10**13
_AWAITING_THE_OPERATOR = ("cap_reached", "suspended")


async def run_scenario(
    scenario: Scenario | str | os.PathLike[str], *, clock: ClockName = "virtual", **settings: Unpack[SettingKeywords]
) -> Played:
    """Runs it to its end through every fault, and checks the invariants. The keywords are those of `Settings`.

    On the `wall` clock it runs as under `serve`, for an hour if it has no time limit, though no real time passes.
    """
    if clock not in ("virtual", "wall"):
        raise BadInput(f"the clock is virtual or wall, not {clock!r}")
    loaded = scenario if isinstance(scenario, Scenario) else load_scenario(scenario)
    harness = _ScenarioHarness(loaded, clock, dict(settings))
    await harness.run()
    return Played(current().db)


class _ScenarioHarness:
    def __init__(self, scenario: Scenario, clock: ClockName, given: dict[str, Any]) -> None:
        self._simulation = simulation = current()
        self._virtual = clock == "virtual"
        if not self._virtual and scenario.until.time_ms is None:
            scenario = attrs.evolve(scenario, until=attrs.evolve(scenario.until, time_ms=HOUR_MS, forever=False))
        self._scenario = scenario
        self._settings = self._choose_settings(given)
        all_paid = all(is_hosted(model.model) for _, _, model in scenario.models_and_judges())
        self._bills_a_credit_a_token = all_paid and not given.keys() & {"model_provider", "prices"}
        check_runnable(scenario, self._settings)
        if self._virtual:
            sessions.create(simulation.db, pack_scenario(scenario), new_sessions(scenario))
        else:
            PlannedSessions.of(scenario).store(simulation.db, simulation.date())
        self._stored = sessions.every(simulation.db)
        self._monitor = WorkerMonitor(simulation)
        self._operator = Operator(simulation, self._monitor, scenario, self._stored)

    def _choose_settings(self, given: dict[str, Any]) -> Settings:
        """Fills in fakes and prices. Odd seeds get a spending cap even if nothing is paid, to take that path too."""
        agents: list[Any] = [*self._scenario.entities, *self._scenario.residents]
        may_pay = self._scenario.narrator is not None or any(each.script is None for each in agents)
        defaults: dict[str, Any] = {"max_spend": _AMPLE_CREDITS if may_pay or self._simulation.seed % 2 else None}
        paid = {model.name for _, _, model in self._scenario.models_and_judges() if is_hosted(model.model)}
        defaults |= {"model_provider": FakeProvider(), "prices": [f"{name}=1/1" for name in sorted(paid)]}
        fixed: dict[str, Any] = {"threads": False, "wall_time": self._simulation.date, "poll_s": _POLL_S}
        return Settings(**(defaults | given | fixed))

    async def run(self) -> None:
        simulation, seed = self._simulation, self._simulation.seed
        simulation.attach_harness(self._monitor.on_commit, self._operator.stop)
        self._monitor.on_commit(None)
        # Sessions in virtual time run ahead of the disk. Time must pass as they work, or all would commit at the end.
        simulation.step_s = (0.01, 0.003, 0.0005)[seed % 3] if self._virtual else 0
        # At their real sizes, a short run would never restore a snapshot or wait for the disk, and would mostly poll.
        with (
            replaced(
                journal, SNAPSHOT_EVENTS=(4, 500, 1, 15, 500)[seed % 5], _MOST_ROWS_AHEAD=8_192 if seed % 7 < 5 else 2
            ),
            replaced(host, _LOOK_EVERY_S=20, _LOAD_AHEAD_S=21, _IDLE_S=25),
        ):
            await simulation.machine.keep_running(self._run_sessions if self._virtual else self._serve)
        simulation.step_s = 0
        self._check()

    async def _run_sessions(self, store: Store) -> None:
        if unfinished := [each for each in await store.transact(sessions.every) if not each.finished]:
            async with assemble_worker(store, self._settings) as worker:
                holds = await self._watch(worker)
                await worker.run_sessions(unfinished)
            if holds:
                self._simulation.fail("hold-resolves-once", f"a hold of {holds.pop().spender} outlives its session")

    async def _serve(self, store: Store) -> None:
        async with open_host(store, self._settings) as serving:
            await self._watch(serving.worker)
            self._operator.pollers.append(serving.kick)
            await self._monitor.all_ended.wait()
            while self._scenario.questions and self._unfinished():
                await trio.sleep(1)
            self._simulation.machine.expect_shutdown()

    async def _watch(self, worker: Worker) -> set[Hold]:
        self._operator.pollers.append(worker.writer.poll_now)
        worker.writer.on_commit.append(self._monitor.check_acknowledged)
        inject_faults(await worker.services_for(self._stored[0], self._scenario), self._monitor)
        return self._monitor.watch_holds(worker)

    def _check(self) -> None:
        simulation, monitor = self._simulation, self._monitor
        monitor.check_logs_kept()
        # A crash, or a stop that overtakes a write, may drop a finished turn, which is then taken again from its start.
        simulation.check_store(simulation.excusable_delay_ms + len(simulation.struck) * monitor.longest_turn_ms)
        self._check_spending()
        for summary in self._unfinished():
            simulation.fail("work-finishes", f"the session {summary.name} is left unfinished: {summary.detail}")
        # Only a script or a model can be entered again in the middle of a resident's run.
        repeatable = not simulation.struck or all(each.is_scripted or each.model for each in self._scenario.residents)
        if self._virtual and repeatable and not monitor.cut_short:
            simulation.histories = {each.name: monitor.logs[each.id] for each in self._stored}

    def _unfinished(self) -> list[SessionSummary]:
        """Those that are not waiting for the operator."""
        reader = Reader(self._simulation.db)
        summaries = [reader.summary(stored) for stored in reader.sessions() if not stored.finished]
        return [summary for summary in summaries if summary.reason not in _AWAITING_THE_OPERATOR]

    def _check_spending(self) -> None:
        if (cap := self._settings.max_spend) is None:
            return
        counted, owed = budget.spent(self._simulation.db), self._monitor.charged
        if self._bills_a_credit_a_token:
            owed = max(owed, self._settings.model_provider.tokens_billed)  # type: ignore[union-attr]
        if counted > cap:
            self._simulation.fail("caps-hold", f"{counted} credits are spent under a cap of {cap}")
        if owed > counted:
            self._simulation.fail("caps-hold", f"{owed} credits were billed, and only {counted} count against the cap")
