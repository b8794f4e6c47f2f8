"""Brings sessions into memory just before they are due, and unloads them when they have nothing to do."""

import contextlib
import logging
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import cast

import trio

from nullspace_actors.errors import BadInput, CannotContinue, SessionDeleted
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.sessions.ports import Job
from nullspace_actors.sessions.replies import describe_failure
from nullspace_actors.tasks import open_service_nursery
from stores import Connection, StoredSession, budget, commands, feed, leases
from stores.hosting import due_times
from stores.hosting.due_times import DueTime
from stores.hosting.listing import id_in
from stores.journal import Batch
from stores.writer import SavedSession
from supervisors.hosting.answers import AwaitedAnswers
from supervisors.hosting.feed import RecentFeed
from supervisors.hosting.idleness import next_need_ms, unix_time
from supervisors.inbox import carry_out_waiting
from supervisors.session import SessionSupervisor
from supervisors.worker import Worker

log = logging.getLogger("nullspace")

_LOOK_EVERY_S = 0.5
_POLL_AT_REST_S = 5.0
_LOAD_AHEAD_S = 2.0
_IDLE_S = 45.0  # above the default heartbeat, so that a talking session is not restored for each turn
_IDLE_WHEN_FULL_S = 2 * _LOAD_AHEAD_S
_REVIEW_AFTER_S = 0.5
_RETRY_S = 300.0
_CLAIMS_AT_ONCE = 128
_RESTORES_AT_ONCE = 8
_REVIEWS_AT_ONCE = 32
_PACE_S = 0.001  # between restores, so that a crowd of them does not make running sessions late
_SNAPSHOT_EVENTS = 50
_SPARE_SERVICES = 256


class SessionHost:
    """Keeps a store's wall-clock sessions going in one worker."""

    def __init__(self, worker: Worker, check_ready: Callable[[Scenario], object]) -> None:
        """`check_ready` raises `BadInput` for a scenario whose keys or extras this process lacks."""
        self.worker, self.store, self.settings = worker, worker.store, worker.settings
        self.held: dict[int, StoredSession] = {}
        self._check_ready = check_ready
        self.answers = AwaitedAnswers(worker.writer, self.kick)
        self.feed: RecentFeed
        self._held_ids: dict[str, int] = {}  # by name
        self._kept_until: OrderedDict[int, float] = OrderedDict()  # of sessions where a person may speak, soonest first
        self._listened_to: set[int] = set()  # those with a listener, which wait for a place in memory
        self._nursery: trio.Nursery
        self._due_times: dict[int, tuple[DueTime, budget.SpendingLimit]] = {}  # of those that are on their way out
        self._changed: set[int] = set()
        self._fit_to_run: set[int] = set()  # scenarios
        self._lacking_room = 0  # how many due sessions the last claim left for that reason
        self._make_room_at = 0.0
        self._unloaded = 0
        self._kicked, self._has_changes = trio.Event(), trio.Event()
        self._listeners: dict[int, trio.Event] = {}
        worker.writer.on_commit.append(self._note_commit)
        worker.writer.on_delete.append(self._wake_listeners)
        worker.budget.on_change = self._limit_changed

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Runs due sessions for as long as the block lasts. Leaving it is a shutdown, not a stop."""
        now = self.settings.wall_time()
        await self.store.transact(lambda db: due_times.register_host(db, self.worker.writer.id))
        await self.store.transact(lambda db: due_times.make_held_back_due(db, now))
        self.feed = RecentFeed(self.worker.writer, await self.store.read(feed.last_position), self._note_listener)
        async with open_service_nursery() as self._nursery:
            self._nursery.start_soon(self._take_due_sessions)
            self._nursery.start_soon(self._review_changed_sessions)
            self._nursery.start_soon(self.answers.keep_looking)
            try:
                yield
            finally:
                self.worker.interrupt()

    def kick(self) -> None:
        """Looks for due sessions now."""
        self._kicked.set()

    def running_here(self, session: str) -> SessionSupervisor | None:
        """The supervisor of a session, given by name or by `~` and its id, if it can take a command this instant."""
        supervisor = self.worker.running.get(self._id_of(session))
        return None if supervisor is None or supervisor.interrupted or supervisor.journal.sealed else supervisor

    def expect_command(self, session: str) -> None:
        """Reads the inbox now if the session is held here, or else tries to take it."""
        if self._id_of(session) in self.held:
            self.worker.writer.poll_now()
        else:
            self.kick()

    def _id_of(self, session: str) -> int:
        """0 for a name that is not held here."""
        return id_in(session) or self._held_ids.get(session, 0)

    def next_commit(self, session_id: int) -> trio.Event:
        """Set when this worker next commits something of that session. Another worker's commits do not set it."""
        if len(self._listeners) > self.settings.live_sessions:
            self._wake_listeners(set(self._listeners))
        return self._listeners.setdefault(session_id, trio.Event())

    async def _take_due_sessions(self) -> None:
        while True:
            self._kicked = trio.Event()
            self._stop_keeping()
            taken = await self._claim()
            await self._poll_as_needed(is_needed=bool(taken or self.held or self.feed.has_listeners))
            for count, stored in enumerate(taken, 1):
                self.held[stored.id] = stored
                self._held_ids[stored.name] = stored.id
                if self.feed.has_listener_of(stored.id):
                    self._keep_for_a_while(stored.id)
                self._nursery.start_soon(self._keep, stored)
                if count % _RESTORES_AT_ONCE == 0:
                    await trio.sleep(_PACE_S)
            if len(taken) < _CLAIMS_AT_ONCE:
                self._make_listened_due()
                with trio.move_on_after(_LOOK_EVERY_S):
                    await self._kicked.wait()

    async def _poll_as_needed(self, *, is_needed: bool) -> None:
        """Polls the store rarely while there is no session or listener, and once at once when the first comes."""
        writer, usual_s = self.worker.writer, self.settings.poll_s
        was_resting, writer.poll_s = writer.poll_s > usual_s, usual_s if is_needed else max(usual_s, _POLL_AT_REST_S)
        if was_resting and is_needed:
            writer.poll_now()
            await writer.flush()

    async def _claim(self) -> list[StoredSession]:
        writer, now = self.worker.writer.id, self.settings.wall_time()
        room = self.settings.live_sessions - len(self.held)

        def claim(db: Connection) -> tuple[list[StoredSession], int, dict[int, SavedSession]]:
            taken, left = due_times.take_due(db, writer, now, ahead_s=_LOAD_AHEAD_S, room=room, most=_CLAIMS_AT_ONCE)
            # Reading them here saves a sender who waits for one a further commit.
            return taken, left, {stored.id: SavedSession.read(db, stored.id) for stored in taken}

        taken, self._lacking_room, saved = await self.store.transact(claim)
        self.worker.read_ahead |= saved
        return taken

    def _make_listened_due(self) -> None:
        """Offers the places that no due session needs to those with a listener."""
        room = 0 if self._lacking_room else max(self.settings.live_sessions - len(self.held), 0)
        chosen = [self._listened_to.pop() for _ in range(min(room, len(self._listened_to)))]
        if still_listened := [each for each in chosen if self.feed.has_listener_of(each)]:
            self._after_unloads(
                partial(due_times.make_idle_due, session_ids=still_listened, now=self.settings.wall_time())
            )

    async def _keep(self, stored: StoredSession) -> None:
        try:
            scenario = (await self.worker.services_for(stored)).scenario
            if stored.scenario_id not in self._fit_to_run:
                self._check_ready(scenario)
                self._fit_to_run.add(stored.scenario_id)
            self._mark_changed({stored.id})
            await self.worker.supervise(stored)
        except SessionDeleted:
            pass
        except CannotContinue:
            raise
        except Exception as error:
            return await self._set_aside(stored, error)
        if self.worker.stopping:
            return None
        # One that was not parked has ended, or was halted for crashing and may fare better under a new worker.
        due, limit = self._due_times.pop(stored.id, (DueTime(None, held_back=True), None))
        missed_new_limit = due.held_back and limit not in (None, self.worker.budget.limit)
        self._unload(stored, DueTime(self.settings.wall_time()) if missed_new_limit else due)

    async def _set_aside(self, stored: StoredSession, error: Exception) -> None:
        """Gives back a session that this worker cannot run, after carrying out its waiting commands."""
        cause, fault = (str(error), None) if isinstance(error, BadInput) else (describe_failure(error), error)
        log.warning("cannot run a session", extra={"session": stored.name, "cause": cause}, exc_info=fault)
        writer, wall_time = self.worker.writer, self.settings.wall_time
        await self.store.transact(lambda db: leases.let_go(db, writer.id, stored.id))
        if await self.store.read(lambda db: commands.waiting(db, stored.id)):
            with contextlib.suppress(Exception):  # the same fault again, or another process is doing it
                await carry_out_waiting(self.store, stored, wall_time)
        self._unload(stored, DueTime(wall_time() + _RETRY_S, held_back=True, trouble=cause))

    def _unload(self, stored: StoredSession, due: DueTime) -> None:
        writer = self.worker.writer
        del self.held[stored.id]
        if self._held_ids.get(stored.name) == stored.id:  # or it was deleted, and a new session has its name
            del self._held_ids[stored.name]
        self._kept_until.pop(stored.id, None)
        if self.feed.has_listener_of(stored.id):
            self._listened_to.add(stored.id)  # so that it comes back when there is room
        self.worker.read_ahead.pop(stored.id, None)
        writer.dropped.discard(stored.id)
        writer.open_batch().jobs.append((stored.id, lambda db: due_times.unload(db, writer.id, stored.id, due)))
        self._unloaded += 1
        if self._unloaded % _SPARE_SERVICES == 0:
            self._fit_to_run &= {each.scenario_id for each in self.held.values()}
            self.worker.forget_services(self._fit_to_run)

    async def _review_changed_sessions(self) -> None:
        """Unloads sessions that have become idle. Only an event can do that, so a worker at rest looks at none."""
        while True:
            await self._has_changes.wait()
            await trio.sleep(_REVIEW_AFTER_S)
            changed, self._changed, self._has_changes = self._changed, set(), trio.Event()
            for count, session_id in enumerate(changed, 1):
                if session_id not in self.held:  # it has been unloaded, or is a fork in virtual time
                    continue
                if supervisor := self.worker.running.get(session_id):
                    self._review(self.held[session_id], supervisor)
                else:
                    self._mark_changed({session_id})
                if count % _REVIEWS_AT_ONCE == 0:
                    await trio.sleep(_PACE_S)

    def _review(self, stored: StoredSession, supervisor: SessionSupervisor) -> None:
        session, state = supervisor.session, supervisor.session.state
        need_ms = next_need_ms(session.scenario, state)
        idle_s = (need_ms - session.clock.now_ms()) / 1000
        if supervisor.questions and supervisor.questions.is_busy:
            supervisor.questions.on_idle = lambda: self._mark_changed({stored.id})
            return supervisor.journal.save_summary(state)
        is_kept = stored.id in self._kept_until
        is_working = session.turn or any(extension.has_unlogged_work() for extension in session.extensions)
        if is_working or state.ended or is_kept or idle_s < (_IDLE_WHEN_FULL_S if self._lacking_room else _IDLE_S):
            return supervisor.journal.save_summary(state)
        assert stored.started_at is not None
        held_back = any(entity.refused_outside for entity in state.entities.values())
        self._due_times[stored.id] = DueTime(unix_time(stored.started_at, need_ms), held_back), self.worker.budget.limit
        supervisor.journal.save_snapshot(state, _SNAPSHOT_EVENTS)
        supervisor.interrupt()

    def _note_listener(self, session_id: int) -> None:
        if session_id in self.held:
            self._keep_for_a_while(session_id)
        else:
            self._listened_to.add(session_id)

    def _keep_for_a_while(self, session_id: int) -> None:
        """A person who has spoken or is listening is likely to speak, and should not wait for a restore."""
        self._kept_until[session_id] = trio.current_time() + _IDLE_S
        self._kept_until.move_to_end(session_id)

    def _stop_keeping(self) -> None:
        """Has those reviewed whose while is over, and the oldest of the others if their places are needed."""
        over, now = set[int](), trio.current_time()
        too_many = 0
        if now >= self._make_room_at:  # or else those that were last let go may not have been reviewed yet
            too_many = len(self.held) + self._lacking_room - self.settings.live_sessions
        if too_many > 0:
            self._make_room_at = now + 2 * _REVIEW_AFTER_S
        while self._kept_until:
            session_id, until = next(iter(self._kept_until.items()))
            if len(over) >= too_many:
                if until > now:
                    break
                if self.feed.has_listener_of(session_id):
                    self._keep_for_a_while(session_id)
                    continue
            del self._kept_until[session_id]
            over.add(session_id)
        self._mark_changed(over)

    def _note_commit(self, batch: Batch) -> None:
        for session_id, job in batch.jobs:
            is_speech = type(job) is commands.AddingClosed or (type(job) is commands.Closing and job.answer.message_id)
            if is_speech and session_id in self.held:
                self._keep_for_a_while(session_id)
        changed = set(cast(list[int], batch.rows[::4]))
        self._mark_changed(changed)
        if self._listeners:
            self._wake_listeners(changed.union(session_id for session_id, _ in batch.jobs))

    def _mark_changed(self, session_ids: set[int]) -> None:
        if session_ids:
            self._changed |= session_ids
            self._has_changes.set()

    def _wake_listeners(self, session_ids: set[int]) -> None:
        for session_id in session_ids & self._listeners.keys():
            self._listeners.pop(session_id).set()

    def _limit_changed(self) -> None:
        self.worker.lift_outside_refusals()
        if self.worker.budget.allows_paid:
            self._after_unloads(partial(due_times.make_held_back_due, now=self.settings.wall_time()))

    def _after_unloads(self, job: Job) -> None:
        """Runs the job as part of the batch, and so after every session that has been unloaded so far is given back."""
        self.worker.writer.open_batch().jobs.append((0, job))
