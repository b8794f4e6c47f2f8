"""The worker. It supervises many sessions in one process, and a crash in one never reaches another."""

import contextlib
import logging
from collections.abc import Callable, Collection, Sequence

import trio

from nullspace_actors.errors import BadInput, CannotContinue, Damaged, SessionDeleted
from nullspace_actors.failures import reraise_if_interruption
from nullspace_actors.garbage import room_for_sessions
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.scenario.loading import unpack_scenario
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.sessions.replies import describe_failure
from nullspace_actors.sessions.services import Services
from nullspace_actors.tasks import open_service_nursery
from stores import StoredSession, Writer, commands, sessions
from stores.journal import Batch
from stores.writer import PollResult, SavedSession
from supervisors.budget import WorkerBudget
from supervisors.inbox import recover_orders
from supervisors.questioner import Questioner
from supervisors.questions import SessionQuestions
from supervisors.session import SessionSupervisor
from supervisors.settings import WorkerSettings

log = logging.getLogger("nullspace")


class Worker:
    """Runs sessions under one writer and one share of the spending cap."""

    def __init__(
        self,
        writer: Writer,
        cap: WorkerBudget,
        settings: WorkerSettings,
        make_services: Callable[[Scenario], Services],
        nursery: trio.Nursery,
    ) -> None:
        """`make_services` raises `BadInput` for a scenario that this process cannot run."""
        self.writer, self.store, self.budget, self.settings, self.nursery = writer, writer.store, cap, settings, nursery
        self.budget.on_change = self.lift_outside_refusals
        self.running: dict[int, SessionSupervisor] = {}
        self.read_ahead: dict[int, SavedSession] = {}  # by whoever claimed them, for their first restore
        self.stopping = False
        self.on_start: Callable[[int, LiveSession], None] = lambda session_id, session: None
        self._make_services = make_services
        self._services: dict[int, Services] = {}  # by scenario
        writer.on_commit.append(self._interrupt_overtaken)
        writer.on_delete.append(self._abandon)
        writer.on_poll.append(self._on_poll)
        nursery.start_soon(self._interrupt_when_cancelled)
        nursery.start_soon(cap.return_idle_grant, settings.poll_s * 5)

    async def services_for(self, stored: StoredSession, scenario: Scenario | None = None) -> Services:
        """What runs this session's scenario. Raises `BadInput` if this process lacks something for it."""
        if stored.scenario_id not in self._services:
            if scenario is None:
                scenario = unpack_scenario(
                    await self.store.transact(lambda db: sessions.scenario(db, stored.scenario_id))
                )
            self._services.setdefault(stored.scenario_id, self._make_services(scenario))
        return self._services[stored.scenario_id]

    def forget_services(self, in_use: Collection[int]) -> None:
        """Drops the services of all but the given scenarios."""
        self._services = {number: services for number, services in self._services.items() if number in in_use}

    async def run_sessions(self, chosen: Sequence[StoredSession]) -> None:
        """Claims all of them or none, and returns when each has ended or halted and that is on disk."""
        for stored in chosen:
            with contextlib.suppress(SessionDeleted):
                await self.services_for(stored)
        await self.writer.claim([stored.id for stored in chosen])
        queue, done = iter(chosen), trio.Event()

        async def run_in_one_place() -> None:
            for stored in queue:
                await self.supervise(stored)

        async def run_all() -> None:
            at_once = min(len(chosen), self.settings.live_sessions)
            with room_for_sessions(at_once):
                async with trio.open_nursery() as places:
                    for _ in range(at_once):
                        places.start_soon(run_in_one_place)
            done.set()

        async with open_service_nursery() as nursery:
            nursery.start_soon(run_all)
            try:
                await done.wait()
            except BaseException:
                self.interrupt()  # sessions are shielded, so neither Ctrl-C nor a cancellation would reach them
                raise
        await self.writer.flush()

    async def supervise(self, stored: StoredSession) -> None:
        """Runs a claimed session under the restart policy. To end it early, call its supervisor's `interrupt`."""
        policy = self.settings.restart
        crashes: list[float] = []
        while not (self.stopping or stored.id in self.writer.deleted):
            try:
                supervisor = await self._run_once(stored)
                if supervisor and supervisor.journal.has_fenced_writes:
                    await self.writer.flush()
                if stored.id not in self.writer.dropped and not (supervisor and supervisor.session.restarts):
                    return None
            except SessionDeleted:
                return None
            except Damaged as error:
                return log.error("the session %s cannot go on, as its log is damaged: %s", stored.name, error)
            except (BadInput, CannotContinue):
                raise
            except BaseException as error:
                reraise_if_interruption(error)
                if stored.id not in self.writer.dropped and stored.id not in self.writer.deleted:
                    log.error("the session %s crashed", stored.name, exc_info=error)
                    now = trio.current_time()
                    crashes = [*(at for at in crashes if at > now - policy.within_s), now]
                if len(crashes) > policy.most_restarts:
                    return await self._give_up(stored, error)
            await self.writer.flush()

    def interrupt(self) -> None:
        """No new turn starts after this, and every session stops where it can go on from."""
        self.stopping = True
        for supervisor in self.running.values():
            supervisor.interrupt()

    def lift_outside_refusals(self) -> None:
        for supervisor in self.running.values():
            supervisor.lift_outside_refusals()

    async def restore(self, stored: StoredSession) -> tuple[SessionSupervisor, list[commands.PostedCommand]]:
        """A claimed session, not yet running, and the commands that wait for it."""
        services = await self.services_for(stored)
        state, journal, waiting = await self.writer.load(stored.id, self.read_ahead.pop(stored.id, None))
        age_ms = stored.age_ms(self.settings.wall_time())
        session = LiveSession(services.scenario, state, journal, self.budget, age_ms, services.has_free_minds)
        state.format_1 = "format_1_end" in stored.labels
        if stored.labels.get("format_1_end") == state.seq:
            session.ends_open_run = lambda resident: True
        await recover_orders(self.store, session)
        session.extensions += services.extensions_for(session)
        questions = None
        if services.scenario.questions and not stored.finished:  # a late command must not make it unfinished again
            questioner = Questioner(self.writer, self.budget, stored.id, services.respondents)
            session.extensions.append(questions := SessionQuestions(session, journal, questioner))
        return SessionSupervisor(session, journal, services, questions), waiting

    async def _run_once(self, stored: StoredSession) -> SessionSupervisor | None:
        supervisor, waiting = await self.restore(stored)
        if self.stopping or stored.id in self.writer.deleted:
            return None
        self.running[stored.id] = supervisor
        self.on_start(stored.id, supervisor.session)
        try:
            await supervisor.run(waiting)
        finally:
            del self.running[stored.id]
            supervisor.journal.seal()
            supervisor.session.gate.abandon()
            supervisor.close()
        return supervisor

    async def _give_up(self, stored: StoredSession, error: BaseException) -> None:
        await self.writer.flush()
        try:
            supervisor, _ = await self.restore(stored)
        except CannotContinue:
            raise
        except Exception:
            return log.exception("the session %s cannot be restored", stored.name)
        supervisor.session.halt(GateRefusal("crashed", f"the session keeps crashing: {describe_failure(error)}"))

    async def _interrupt_when_cancelled(self) -> None:
        try:
            await trio.sleep_forever()
        finally:
            self.interrupt()

    def _interrupt_overtaken(self, _batch: Batch) -> None:
        self._abandon(self.writer.dropped)

    def _abandon(self, session_ids: set[int]) -> None:
        """Cancels these sessions' work, and stores nothing more of it."""
        for session_id in self.running.keys() & session_ids:
            self.running[session_id].journal.seal()
            self.running[session_id].interrupt()

    def _on_poll(self, polled: PollResult) -> None:
        self.budget.follow_switch(polled.limit)
        for posted in polled.commands:
            if supervisor := self.running.get(posted.session_id):
                supervisor.deliver(posted)
