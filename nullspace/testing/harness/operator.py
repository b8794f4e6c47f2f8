"""The operator of a simulated scenario, who posts stops from another process and sees that they are obeyed."""

from collections.abc import Callable, Sequence

import orjson
import trio

from nullspace.testing.harness.monitor import WorkerMonitor
from nullspace.testing.simulator.simulation import Simulation
from nullspace_actors.scenario.spec import Scenario
from stores import StoredSession, commands

_PATIENCE_S = 60


class Operator:
    def __init__(
        self, simulation: Simulation, monitor: WorkerMonitor, scenario: Scenario, sessions: Sequence[StoredSession]
    ) -> None:
        self.pollers: list[Callable[[], None]] = []  # each makes one process look at its inbox
        self._simulation, self._monitor, self._sessions = simulation, monitor, sessions
        self._targets = [*(each.name for each in scenario.residents), None, *(each.name for each in scenario.entities)]

    def stop(self, target: int) -> None:
        simulation = self._simulation
        name, session = self._targets[target % len(self._targets)], simulation.random.choice(self._sessions).id
        command = self._post(session, "stop", name)
        self._monitor.stops[command] = (session, name)
        simulation.start_outside(lambda: self._await_answer(command, session))
        if simulation.random.random() < 0.5:
            simulation.start_outside(lambda: self._post(session, "start", name), 30 * simulation.step_s or 20)

    def _post(self, session: int, verb: str, name: str | None) -> int:
        simulation = self._simulation
        simulation.timeline.note("operator", f"posts {verb} for {name or 'the session'}")

        def poll() -> None:
            for poller in self.pollers:
                poller()

        simulation.start_outside(poll, simulation.random.choice((0, 5 * simulation.step_s or 0.2)))
        return commands.post(simulation.db, session, orjson.dumps({verb: name or True}).decode(), fences=verb == "stop")

    async def _await_answer(self, command: int, session: int) -> None:
        simulation, posted_s = self._simulation, trio.current_time()
        while (left_s := posted_s + _PATIENCE_S + simulation.excusable_delay_ms / 1000 - trio.current_time()) > 0:
            await trio.sleep(left_s + 1)
        if commands.outcome(simulation.db, command) is None and session not in self._monitor.ended:
            simulation.fail("stop-holds", "the operator's stop lies in the inbox, and nobody carries it out")
