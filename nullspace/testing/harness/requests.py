"""Checks each request as it reaches the model provider: that it is held, allowed, and not paid for already."""

from collections import Counter
from collections.abc import Sequence

import trio

from nullspace.testing.fakes.provider import FakeProvider
from nullspace.testing.harness.monitor import WorkerMonitor
from nullspace.testing.simulator.processes import Process
from nullspace.testing.simulator.simulation import Simulation
from nullspace_actors.models.exchange import Completer, Completion, Request
from nullspace_actors.rules.gate import Hold
from nullspace_actors.scenario.spec import Scenario
from supervisors.worker import Worker

_COMMITS_TO_STORE = 2  # the first may have begun before the reply came


class RequestMonitor:
    """Stands between the workers and their provider."""

    def __init__(self, simulation: Simulation, monitor: WorkerMonitor, provider: Completer, scenario: Scenario) -> None:
        self._residents = {each.name for each in scenario.residents}
        self._simulation, self._monitor, self._provider = simulation, monitor, provider
        self._holds: dict[trio.lowlevel.Task, Hold] = {}  # the one under which each task is about to send
        self._commits: Counter[Process | None] = Counter()
        self._answered: dict[tuple[str, str, Request], tuple[Process | None, int]] = {}
        self._paid_models: set[str] = set()
        self._tokens_before = Counter(provider.tokens_by_model if isinstance(provider, FakeProvider) else ())
        self._open: dict[trio.lowlevel.Task, tuple[Process | None, str]] = {}

    def watch(self, worker: Worker) -> None:
        process, mark_sent = self._simulation.machine.current(), worker.budget.mark_sent

        def watched_mark_sent(hold: Hold) -> None:
            self._holds[trio.lowlevel.current_task()] = hold
            self._monitor.most_spent += hold.amount
            mark_sent(hold)

        worker.budget.mark_sent = watched_mark_sent  # type: ignore[method-assign]
        worker.writer.on_commit.append(lambda _batch: self._commits.update([process]))

    @property
    def has_open_calls(self) -> bool:
        return any(process and process.is_alive for process, _ in self._open.values())

    def billed(self, prices: Sequence[str]) -> int:
        """A fake provider's own count, in credits, for the paid models whose price is a credit a token."""
        if not isinstance(self._provider, FakeProvider):
            return 0
        tokens = self._provider.tokens_by_model - self._tokens_before
        return sum(tokens[model] for model in self._paid_models if any(p.endswith(f"/{model}=1/1") for p in prices))

    async def complete(self, model: str, request: Request, session: str) -> Completion:
        simulation, task = self._simulation, trio.lowlevel.current_task()
        process, hold = simulation.machine.current(), self._holds.pop(task, None)
        caller = hold.spender if hold else "somebody"
        if hold is None or hold in self._monitor.settled:
            simulation.fail("caps-hold", f"a request of {session} reaches {model} with no hold")
        elif hold.paid:
            self._paid_models.add(model)
        self._monitor.check_not_stopped(self._monitor.ids[session], caller, "sends a request")
        self._check_not_answered((session, caller, request))
        self._note_features(task, (process, session))
        if hold and hold.inner:
            simulation.features.add(f"a call by {'a resident' if caller in self._residents else 'a mind'} itself")
        self._open[task] = process, session
        try:
            completion = await self._provider.complete(model, request, session)
        finally:
            del self._open[task]
        self._answered[session, caller, request] = process, self._commits[process]
        return completion

    def _check_not_answered(self, key: tuple[str, str, Request]) -> None:
        """A reply may be lost only with a process that ended before it could store it, or by the operator's stop."""
        _, caller, request = key
        if key not in self._answered or not self._monitor.virtual or request.is_seed_stated:
            return
        process, commits_then = self._answered[key]
        was_stored = self._commits[process] >= commits_then + _COMMITS_TO_STORE
        could_know = (was_stored or process is self._simulation.machine.current()) and self._monitor.has_lease()
        if could_know and not self._monitor.has_had_stop:
            self._simulation.fail("paid-once", f"{caller} asks again for a reply that it has had")

    def _note_features(self, task: trio.lowlevel.Task, place: tuple[Process | None, str]) -> None:
        self._simulation.features.add("a model call")
        beside = [other for other, others_place in self._open.items() if others_place == place]
        if _takes_turns(task) and any(map(_takes_turns, beside)):
            self._simulation.features.add("overlapping calls of turns")


def _takes_turns(task: trio.lowlevel.Task) -> bool:
    return task.name.startswith("entity ")
