"""The operator of a simulated scenario, who posts commands from another process and sees that they are obeyed."""

from collections.abc import Callable, Sequence

import orjson
import trio

from nullspace.testing.harness.monitor import WorkerMonitor
from nullspace.testing.simulator.faults import Fault
from nullspace.testing.simulator.simulation import Simulation
from nullspace_actors.scenario.spec import Scenario
from stores import StoredSession, commands

_PATIENCE_S = 60
_CAP_CREDITS = 10**12
_COMMANDS: tuple[dict[str, object], ...] = (
    {"say": {"text": "Is all well?"}},
    {"add_compute": {"amount": 5}},
    {"pause": True},
    {"set_caps": {"session": _CAP_CREDITS}},
)


class Operator:
    def __init__(
        self, simulation: Simulation, monitor: WorkerMonitor, scenario: Scenario, sessions: Sequence[StoredSession]
    ) -> None:
        self.pollers: list[Callable[[], None]] = []  # each makes one process look at its inbox
        self.has_open_calls: Callable[[], bool] = lambda: False
        self._simulation, self._monitor, self._sessions = simulation, monitor, sessions
        self._targets = [*(each.name for each in scenario.residents), None, *(each.name for each in scenario.entities)]

    def stop(self, target: int) -> None:
        simulation = self._simulation
        name, session = self._targets[target % len(self._targets)], simulation.random.choice(self._sessions).id
        if session in self._monitor.deleted:
            return
        fences = simulation.seed % 3 != 2  # a stop that is answered in time never becomes a fence
        command = self._monitor.stops[session, name] = self._post(session, {"stop": name or True}, fences=fences)
        self._monitor.has_had_stop = True
        if fences:
            self._monitor.fences[command] = (session, name)
        simulation.start_outside(lambda: self._await_answer(command, session))
        if simulation.random.random() < 0.5:
            self._later(session, lambda: self._start(session, name))

    def give_command(self, fault: Fault) -> None:
        """Posts the command that the fault's amount picks. A pause is followed by a resume."""
        simulation, written = self._simulation, _COMMANDS[fault.amount % len(_COMMANDS)]
        session = simulation.random.choice(self._sessions).id
        if session in self._monitor.deleted:
            return
        command = self._post(session, written)
        simulation.start_outside(lambda: self._await_answer(command, session))
        if "set_caps" in written:
            self._monitor.ordered_caps[session] = command, _CAP_CREDITS
        if "pause" in written:
            self._later(session, lambda: self._post(session, {"resume": True}))

    def _later(self, session: int, work: Callable[[], object]) -> None:
        def unless_deleted() -> None:
            if session not in self._monitor.deleted:
                work()

        self._simulation.start_outside(unless_deleted, 30 * self._simulation.step_s or 20)

    def alert_workers(self) -> None:
        """Has every worker look at the store, at once or a little later."""

        def poll() -> None:
            for poller in self.pollers:
                poller()

        simulation = self._simulation
        simulation.start_outside(poll, simulation.random.choice((0, 5 * simulation.step_s or 0.2)))

    def _start(self, session: int, name: str | None) -> None:
        self._monitor.stops.pop((session, name), None)
        self._post(session, {"start": name or True})

    def _post(self, session: int, written: dict[str, object], *, fences: bool = False) -> int:
        simulation, (verb, named) = self._simulation, next(iter(written.items()))
        simulation.timeline.note("operator", f"posts {verb} for {named if isinstance(named, str) else 'the session'}")
        if self.has_open_calls():
            simulation.features.add(f"{'a stop' if verb == 'stop' else 'another command'} during a model call")
        self.alert_workers()
        command = commands.post(simulation.db, session, orjson.dumps(written).decode(), fences=fences)
        self._monitor.posted[command] = session
        return command

    async def _await_answer(self, command: int, session: int) -> None:
        simulation, posted_s = self._simulation, trio.current_time()
        while (left_s := posted_s + _PATIENCE_S + simulation.excusable_delay_ms / 1000 - trio.current_time()) > 0:
            await trio.sleep(left_s + 1)
        if session not in self._monitor.ended and commands.outcome(simulation.db, command) is None:
            simulation.fail("stop-holds", "the operator's command lies in the inbox, and nobody carries it out")
