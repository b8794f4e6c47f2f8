"""A scenario on the real worker and the real SQL, with a fake provider and an operator who may stop things."""

import os
from typing import Any, Literal, Unpack

import attrs
import orjson
import trio

from nullspace.live import deleting
from nullspace.live.creating import PlannedSessions
from nullspace.live.host import open_host
from nullspace.models.setup import is_hosted
from nullspace.runs import services
from nullspace.runs.preparing import check_runnable
from nullspace.runs.running import new_sessions
from nullspace.runs.worker import assemble_worker
from nullspace.settings import SettingKeywords, Settings
from nullspace.testing.fakes.provider import FakeProvider
from nullspace.testing.harness.deleter import Deleter
from nullspace.testing.harness.injection import inject_faults
from nullspace.testing.harness.monitor import WorkerMonitor
from nullspace.testing.harness.operator import Operator
from nullspace.testing.harness.played import Played
from nullspace.testing.harness.requests import RequestMonitor
from nullspace.testing.simulator.faults import Fault
from nullspace.testing.simulator.replacing import replaced
from nullspace.testing.simulator.simulation import current
from nullspace_actors.errors import BadInput, CannotContinue
from nullspace_actors.rules.gate import Hold
from nullspace_actors.scenario.loading import load_scenario, pack_scenario
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.state.summary import SessionSummary
from nullspace_actors.units import HOUR_MS
from stores import Reader, Store, answers, budget, commands, journal, sessions
from supervisors.hosting import host
from supervisors.worker import Worker

ClockName = Literal["virtual", "wall"]

_POLL_S = 25  # rare, or idle polls would be most of a run; a command's arrival triggers one
_AMPLE_CREDITS = 10**13
_FIRST_RAISE_CREDITS = 8_000  # a few calls' worth
_AWAITING_THE_OPERATOR = ("cap_reached", "suspended", "not_active")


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
        self._later_caps: list[int] = []
        self._faults_waited_out = 0
        self._settings = self._choose_settings(given)
        check_runnable(scenario, self._settings)
        if self._virtual:
            sessions.create(simulation.db, pack_scenario(scenario), new_sessions(scenario))
        else:
            PlannedSessions.of(scenario).store(simulation.db, simulation.date())
        self._stored = sessions.every(simulation.db)
        self._monitor = WorkerMonitor(simulation, self._stored, virtual=self._virtual)
        self._operator = Operator(simulation, self._monitor, scenario, self._stored)
        self._deleter = Deleter(simulation, self._monitor, self._stored, self._operator.alert_workers)
        provider = self._settings.model_provider or FakeProvider()
        self._requests = RequestMonitor(simulation, self._monitor, provider, scenario)
        self._settings = attrs.evolve(self._settings, model_provider=self._requests)
        self._operator.has_open_calls = lambda: self._requests.has_open_calls

    def _choose_settings(self, given: dict[str, Any]) -> Settings:
        """Fills in fakes and prices. Odd seeds get a spending cap even if nothing is paid, to take that path too."""
        agents: list[Any] = [*self._scenario.entities, *self._scenario.residents]
        may_pay = self._scenario.narrator is not None or any(each.script is None for each in agents)
        defaults: dict[str, Any] = {"max_spend": _AMPLE_CREDITS if may_pay or self._simulation.seed % 2 else None}
        self._may_tighten_cap = may_pay and "max_spend" not in given
        paid = {model.name for _, _, model in self._scenario.models_and_judges() if is_hosted(model.model)}
        defaults |= {"prices": [f"{name}=1/1" for name in sorted(paid)]}
        fixed: dict[str, Any] = {"threads": False, "wall_time": self._simulation.date, "poll_s": _POLL_S}
        return Settings(**(defaults | given | fixed))

    async def run(self) -> None:
        simulation, seed = self._simulation, self._simulation.seed
        simulation.attach_harness(self._monitor.on_commit, self._operator.stop)
        simulation.on_command = self._give_command
        self._monitor.on_commit(None)
        # Sessions in virtual time run ahead of the disk. Time must pass as they work, or all would commit at the end.
        simulation.step_s = (0.01, 0.003, 0.0005)[seed % 3] if self._virtual else 0
        # At their real sizes, a short run would never restore a snapshot or wait for the disk, and would mostly poll.
        with (
            replaced(
                journal, SNAPSHOT_EVENTS=(4, 500, 1, 15, 500)[seed % 5], _MOST_ROWS_AHEAD=8_192 if seed % 7 < 5 else 2
            ),
            replaced(host, _LOOK_EVERY_S=20, _LOAD_AHEAD_S=21, _IDLE_S=25),
            replaced(deleting, _ASK_EVERY_S=0.25),
            replaced(services, check_runnable=lambda scenario, settings: None),  # done once above, for every process
        ):
            await simulation.machine.keep_running(self._run_sessions if self._virtual else self._serve)
            await self._deleter.finish()
        simulation.step_s = 0
        self._check()

    def _give_command(self, fault: Fault) -> None:
        if fault.kind == "delete":
            self._deleter.delete(cut_short=bool(fault.amount))
        else:
            self._operator.give_command(fault)

    async def _run_sessions(self, store: Store) -> None:
        self._choose_first_cap()
        if unfinished := [each for each in await store.transact(sessions.every) if not each.finished]:
            async with assemble_worker(store, self._settings) as worker:
                holds = await self._watch(worker)
                await worker.run_sessions(unfinished)
            if holds:
                self._simulation.fail("hold-resolves-once", f"a hold of {holds.pop().spender} outlives its session")
            await self._resume_if_halted()

    def _choose_first_cap(self) -> None:
        """Lets a fault make the cap tight. The operator then raises it each time that it halts a session."""
        may_tighten, self._may_tighten_cap = self._may_tighten_cap, False
        process = self._simulation.machine.current()
        if may_tighten and process and (fault := self._simulation.strike("budget", process)):
            cap = 1000 * fault.amount
            self._settings = attrs.evolve(self._settings, max_spend=cap)
            self._later_caps = [cap + _FIRST_RAISE_CREDITS, _AMPLE_CREDITS]

    async def _resume_if_halted(self) -> None:
        """Ends the process so that another starts, if the operator can lift the cause of a halt or wait it out."""
        simulation, reasons = self._simulation, {summary.reason for summary in self._summaries_of_unfinished()}
        if "cap_reached" in reasons and self._later_caps:
            self._check_cap()
            self._settings = attrs.evolve(self._settings, max_spend=self._later_caps.pop(0))
            raise CannotContinue(f"it is resumed with a cap of {self._settings.max_spend} credits")
        if "not_active" in reasons and commands.waiting(simulation.db):
            raise CannotContinue("it is resumed to carry out the operator's next command")
        if reasons and len(simulation.harmless) > self._faults_waited_out:
            faults = len(simulation.harmless)
            await trio.sleep_until(simulation.faults_end_s + 1)
            self._faults_waited_out = faults  # only now, since a shutdown may cut the wait short
            raise CannotContinue("it is resumed now that the provider is back")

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
        self._requests.watch(worker)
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
        simulation.features.update(f"a model call: {purpose}" for purpose in simulation.db.purposes_of_calls())
        kept = [each for each in self._stored if each.id not in monitor.deleted]
        # Only a script or a model can be entered again in the middle of a resident's run.
        repeatable = not simulation.struck or all(each.is_scripted or each.model for each in self._scenario.residents)
        if self._virtual and repeatable and not monitor.cut_short and kept and not self._summaries_of_unfinished():
            simulation.histories = {each.name: monitor.logs[each.id] + self._answers(each.id) for each in kept}

    def _answers(self, session: int) -> list[bytes]:
        """The answers to its questions, written like events so that they are compared along with them."""
        rows = answers.read_answers(self._simulation.db, session) if self._scenario.questions else ()
        return [orjson.dumps({"k": "answer", **attrs.asdict(row)}) for row in rows]

    def _summaries_of_unfinished(self) -> list[SessionSummary]:
        reader = Reader(self._simulation.db)
        return [reader.summary(stored) for stored in reader.sessions() if not stored.finished]

    def _unfinished(self) -> list[SessionSummary]:
        """Those that are not waiting for the operator."""
        return [each for each in self._summaries_of_unfinished() if each.reason not in _AWAITING_THE_OPERATOR]

    def _billed(self) -> int:
        return self._requests.billed(self._settings.prices)

    def _check_cap(self) -> None:
        cap, spent = self._settings.max_spend, max(budget.settled(self._simulation.db), self._billed())
        if cap is not None and spent > cap:
            self._simulation.fail("caps-hold", f"{spent} credits are spent under a cap of {cap}")

    def _check_spending(self) -> None:
        self._check_cap()
        counted, owed = budget.settled(self._simulation.db), max(self._monitor.charged, self._billed())
        if self._settings.max_spend is not None and owed > counted + self._simulation.db.at_risk():
            self._simulation.fail("caps-hold", f"{owed} credits were billed, and only {counted} count against the cap")
        if counted > (most := self._monitor.most_spent):
            self._simulation.fail("caps-hold", f"{counted} credits count against the cap, and at most {most} were used")
