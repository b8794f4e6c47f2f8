"""A resident on the real host and the real SQL, with an operator who clears each stop and block in the end."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import attrs
import orjson
import trio

from nullspace.testing.checker.invariants import Broken
from nullspace.testing.checker.residency import ResidencyCheck
from nullspace.testing.fakes.board import FakeBoard
from nullspace.testing.fakes.faulty import FaultyRuntime
from nullspace.testing.fakes.receiver import FaultyReceiver
from nullspace.testing.harness.traced_state import DateClock, TracedState, traced
from nullspace.testing.simulator.processes import Process
from nullspace.testing.simulator.simulation import current
from nullspace_actors.errors import BadInput
from nullspace_actors.residency import commands
from nullspace_actors.residency.facts import Fact
from nullspace_actors.residency.limits import Limits
from nullspace_actors.residency.rows import Record
from nullspace_actors.residency.state import Publication, Residency
from nullspace_actors.residency.values import Json, to_text
from nullspace_actors.residents.controller import require_runtime
from nullspace_actors.residents.guard import BOARD, Receiver
from nullspace_actors.residents.runtime import Runtime
from nullspace_actors.residents.state import ResidentState
from nullspace_actors.tasks import open_service_nursery
from stores import Store
from stores.residents import sql
from supervisors.residents.host import Host

_WHO = ("simulation", "resident")
_OWNER = "simulated host"
_POLL_S = 0.2
_LOOK_EVERY_S = 20


@attrs.frozen
class Resided:
    """What a simulated resident left in its store."""

    residency: Residency
    record: Record

    @property
    def agenda(self) -> Json:
        """The agenda that it saved last."""
        return self.residency.agenda


async def run_resident(
    make_runtime: Callable[[], Runtime],
    *,
    receivers: Mapping[str, Receiver] | None = None,
    limits: Limits | None = None,
    messages: Mapping[float, str] | None = None,
    seconds: float = 600,
    arrived: Callable[[Publication], int] | None = None,
) -> Resided:
    """Runs it until it waits for a message alone, or for `seconds` past the last fault, and checks the invariants.

    Each process calls `make_runtime` anew, so what a runtime keeps in memory dies with it. `messages` are by time.
    `arrived` says whether, or how many times, a publication has really taken effect.
    """
    if not callable(make_runtime):
        raise BadInput("give the runtime's class, or a function that makes one: each process needs its own")
    harness = _ResidentHarness(make_runtime, receivers or {BOARD: FakeBoard()}, limits, seconds, arrived)
    await harness.run(sorted((messages or {}).items()))
    return Resided(sql.load(current().db, _WHO), sql.record(current().db, _WHO))


class _ResidentHarness:
    def __init__(
        self,
        make: Callable[[], Runtime],
        receivers: Mapping[str, Receiver],
        limits: Limits | None,
        seconds: float,
        arrived: Callable[[Publication], int] | None,
    ) -> None:
        self._simulation = current()
        self._make_runtime, self._limits, self._seconds = make, limits, seconds
        self._arrived = arrived
        self._clock = DateClock()
        self._check = ResidencyCheck("the resident")
        self._intents: set[tuple[str, int]] = set()
        self._receivers = {name: FaultyReceiver(receiver, self._intents) for name, receiver in receivers.items()}
        self._states: dict[Process | None, ResidentState] = {}
        self._facts_seen = self._restarts = 0
        self._done = trio.Event()

    async def run(self, messages: list[tuple[float, str]]) -> None:
        simulation = self._simulation
        simulation.attach_harness(self._on_commit, lambda target: self._command(commands.stop))
        simulation.start_outside(lambda: self._operate(messages))
        await simulation.machine.keep_running(self._host)
        simulation.check_store()
        self._check_arrivals()

    def _check_arrivals(self) -> None:
        arrivals = {
            key: self._arrived(publication) if self._arrived else key in receiver.receipts
            for receiver in self._receivers.values()
            for key, publication in receiver.publications.items()
        }
        for key in sorted(self._check.sent):
            if not arrivals.get(key):
                self._simulation.fail("at-most-one-effect", f"{key!r} is recorded as sent, and never arrived")
        for key, times in arrivals.items():
            if isinstance(times, int) and times > 1:
                self._simulation.fail("at-most-one-effect", f"{key!r} has taken effect {times} times")

    async def _host(self, store: Store) -> None:
        state = TracedState(store, origin=_WHO[0], account=_WHO[1], clock=self._clock)
        self._states[self._simulation.machine.current()] = state
        require_runtime(runtime := self._make_runtime())
        async with open_service_nursery() as nursery:
            host = Host(
                state,
                FaultyRuntime(runtime),
                owner=_OWNER,
                nursery=nursery,
                limits=self._limits,
                receivers=self._receivers,
            )
            nursery.start_soon(host.serve)
            await self._done.wait()
            self._simulation.machine.expect_shutdown()

    def _command(self, rule: Callable[..., list[Fact]], *arguments: Any) -> None:
        traced_rule = traced(lambda residency, now_ms: rule(residency, now_ms, *arguments))
        sql.change(self._simulation.db, _WHO, traced_rule, self._clock.now_ms)
        self._on_commit(None)

    def _on_commit(self, process: Process | None) -> None:
        simulation = self._simulation
        facts = simulation.db.facts_after(self._facts_seen)
        self._facts_seen += len(facts)
        for t_ms, body in facts:
            simulation.timeline.note(process.name if process else "operator", body)
            try:
                if (fact := orjson.loads(body))["k"] == "run_began":
                    self._check_punctual()
                self._check.follow(fact["k"], fact, t_ms)
            except Broken as broken:
                simulation.fail_with(broken)
            if fact["k"] == "intended":
                self._intents.add((fact["key"], fact["token"]))
        if others := [state for each, state in self._states.items() if each and each is not process and each.is_alive]:
            simulation.start_outside(lambda: self._pass_on_news(others), simulation.random.choice((0, _POLL_S)))
        if process and any(body.startswith(b'{"k":"intended"') for _, body in facts):
            simulation.strike("intent", process)

    def _pass_on_news(self, states: list[ResidentState]) -> None:
        """Tells hosts of a change. It stands in for their polling, which would make idle reads most of a run."""
        residency = sql.load(self._simulation.db, _WHO)
        for listener in (listener for state in states for listener in state.listeners):
            listener(residency)

    async def _operate(self, messages: list[tuple[float, str]]) -> None:
        for t, text in messages:
            self._simulation.start_outside(functools.partial(self._command, commands.tell, "operator", text), t)
        last_message_s = max((t for t, _ in messages), default=0)
        while True:
            await trio.sleep(max(_LOOK_EVERY_S, self._seconds / 500))
            if self._look() and trio.current_time() > last_message_s + _POLL_S:
                return self._done.set()

    def _look(self) -> bool:
        """Does what an operator would, and says whether the trial is over."""
        simulation, now_ms = self._simulation, self._clock.now_ms()
        residency = sql.load(simulation.db, _WHO)
        if any(receiver.in_flight for receiver in self._receivers.values()):
            return False
        if not all(delivered.is_set() for process in simulation.machine.processes for delivered in process.deliveries):
            return False
        if residency.status in ("stopped", "blocked"):
            return not residency.lease_is_held(now_ms) and not self._restart(residency)
        self._check_punctual()
        calm_s = trio.current_time() - simulation.faults_end_s
        return calm_s >= self._seconds or (residency.status == "waiting" and residency.due_ms() is None)

    def _check_punctual(self) -> None:
        self._check.check_not_overdue(self._clock.now_ms() - self._simulation.excusable_delay_ms)

    def _restart(self, residency: Residency) -> bool:
        """Starts the resident again, at most twice for each fault: a blocked run may leave the next one blocked too."""
        if self._restarts >= 2 * len(self._simulation.struck):
            self._simulation.unfinished = f"the resident stays {residency.status}: {residency.detail}"
            if not self._restarts and residency.reason in ("error", "invalid_result"):
                self._simulation.fail("work-finishes", self._simulation.unfinished)
            return False
        self._restarts += 1
        if residency.reason == "unreconciled" and (publication := residency.unfinished):
            receiver = self._receivers[publication.receiver]
            receiver.maybe_arrived.discard(publication.key)
            receipt_json = to_text(receiver.receipts.get(publication.key), "")
            arrived = self._has_arrived(publication, receiver)
            self._command(commands.resolve, publication.key, receipt_json if arrived else None)
        self._command(commands.start)
        self._simulation.faults_end_s = max(self._simulation.faults_end_s, trio.current_time())
        return True

    def _has_arrived(self, publication: Publication, receiver: FaultyReceiver) -> bool:
        """What an operator would find out by looking at the other side."""
        if self._arrived:
            return bool(self._arrived(publication))
        if publication.key not in receiver.receipts or publication.key in receiver.answered:
            return publication.key in receiver.answered
        self._simulation.timeline.note("operator", "cannot tell if the send got through; `arrived=` would say")
        return self._simulation.guess()
