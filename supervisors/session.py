"""The session supervisor. It runs shuffled cycles by granting one turn token at a time to its entity actors.

Its task wakes only when there is something to wait for or to record. Where one turn simply follows another, the next
token is granted as the report comes in, so that a turn takes one pass of the event loop.
"""

import trio

from nullspace_actors.clocks import END_OF_TIME, VirtualClock
from nullspace_actors.errors import BadInput
from nullspace_actors.history.cycles import CycleOpened
from nullspace_actors.history.economy import GiftSpent
from nullspace_actors.history.events import Ended, RefusalsLifted, ScheduledCommandDone, TurnRefused
from nullspace_actors.mailbox import Mailbox
from nullspace_actors.rules import schedule
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.rules.schedule import TurnToken
from nullspace_actors.scenario.commands import within_orders
from nullspace_actors.sessions.entity import EntityActor, Grant
from nullspace_actors.sessions.environment_steps import EnvironmentSteps
from nullspace_actors.sessions.live import OPERATOR_RANK, TURN_RANK, LiveSession
from nullspace_actors.sessions.services import Services
from nullspace_actors.state.reasons import EndReason
from nullspace_actors.tasks import open_service_nursery
from stores import commands
from stores.journal import SessionJournal, WritesFenced
from supervisors.inbox import carry_out
from supervisors.lookahead import Lookahead
from supervisors.questions import SessionQuestions
from supervisors.watchdog import Watchdog


class SessionSupervisor:
    """Runs one session: its cycles, its scheduled commands and its extensions."""

    def __init__(
        self,
        session: LiveSession,
        journal: SessionJournal,
        services: Services,
        questions: SessionQuestions | None = None,
    ) -> None:
        self.session, self.journal, self._services = session, journal, services
        self.questions = questions
        self._reports: Mailbox[GateRefusal | None] = Mailbox(1)
        self._actors: dict[str, EntityActor] = {}
        # Only `interrupt` cancels a session, so that it always stops at a point from which it can go on.
        self._scope = trio.CancelScope(shield=True)
        self.interrupted = False
        self._watchdog = Watchdog(session)
        self._steps: EnvironmentSteps | None = None
        self._lookahead: Lookahead | None = None
        self._nursery: trio.Nursery
        self._granted: Grant | None = None  # None for a turn that was open when the session was restored

    async def run(self, waiting: list[commands.PostedCommand]) -> None:
        """Returns when the session has ended, has halted or was interrupted."""
        session = self.session
        with self._scope:
            session.recover()
            for posted in waiting:
                self.deliver(posted)
            self.lift_outside_refusals()
            if self.questions:
                await self._run_with_questions(self.questions)
            elif not session.state.ended:
                await self._run_actors()
        self.journal.close(session.state)

    def interrupt(self) -> None:
        if not self.interrupted:
            self.interrupted = True
            self.session.interrupt()
            for actor in self._actors.values():
                actor.mailbox.offer(None)  # dismissing an idle one is far cheaper than cancelling it
            self._scope.cancel()

    def close(self) -> None:
        """Lets go of its actors once it has run, as `LiveSession.close` does of the session's parts."""
        self._actors.clear()
        self._lookahead = None
        self.session.close()

    def deliver(self, posted: commands.PostedCommand) -> None:
        if self.interrupted:
            return
        if not (self.questions and self.journal.sealed):
            carry_out(self.session, self.journal, posted)
        elif self.session.state.ended:
            self.questions.refuse(posted)

    def lift_outside_refusals(self) -> None:
        """Lets entities that the operator's budget or a provider had kept out face the gate again."""
        session = self.session
        kept_out = any(entity.refused_outside for entity in session.state.entities.values())
        if kept_out and session.gate.cap.paid_refusal is None and not session.state.ended:
            session.record(RefusalsLifted(session.clock.now_ms()))

    async def _run_with_questions(self, questions: SessionQuestions) -> None:
        async with open_service_nursery(), trio.open_nursery() as nursery:
            nursery.start_soon(questions.run)
            if not self.session.state.ended:
                await self._run_actors()
            self.journal.close(self.session.state)
            questions.finish()

    async def _run_actors(self) -> None:
        session, clock = self.session, self.session.clock
        async with open_service_nursery(cancels=False) as nursery:
            self._nursery = nursery
            try:
                if session.state.scheduled_done < len(session.scenario.events):
                    clock.start_soon(nursery, self._run_scheduled_commands, OPERATOR_RANK)
                if session.scenario.environment:
                    self._steps = EnvironmentSteps(session, self._services)
                for extension in session.extensions:
                    extension.start(nursery)
                if self._services.overlaps_calls and any(each.model for each in session.scenario.entities):
                    self._lookahead = Lookahead(
                        session, self._services, lambda name, call: self._actor(name).mailbox.post(call)
                    )
                if why := await self._run_cycles():
                    await self._finish_early_calls()
                    for extension in session.extensions:
                        await extension.drain()
                    session.record(Ended(clock.now_ms(), str(why)))
                self.journal.close(session.state)
                for actor in self._actors.values():
                    actor.mailbox.post(None)  # far cheaper than cancelling it
                if self._lookahead or len(nursery.child_tasks) > len(self._actors):
                    nursery.cancel_scope.cancel()
            except Exception:
                self.journal.seal()
                raise
            finally:
                if isinstance(clock, VirtualClock):
                    self.journal.seal()
                    clock.hand_over()

    async def _run_cycles(self) -> str | None:
        """Returns why the session is over, or None if it has halted."""
        session, state, clock = self.session, self.session.state, self.session.clock
        if state.turn and state.turn.can_go_on:
            self._actor(state.turn.entity).mailbox.post(state.turn)
            if not await self._await_turns():
                return None
        while True:
            if self.journal.crowded:
                await self._wait_for_the_disk()
            over = self._why_over()
            if not over and clock.virtual and (cause := self._watchdog.cause_to_halt()):
                await self._halt(cause)
            at_once = over or session.halted or self._has_unfinished_step()
            wake_ms = 0 if at_once else min(schedule.next_due_ms(state), session.deadline_ms)
            # Offering the baton first lets whoever ranks higher at this instant go first.
            if (clock.virtual or wake_ms > clock.now_ms()) and await session.changed.wait(wake_ms, TURN_RANK):
                continue
            if session.halted:
                return None
            if over := over or self._why_over():
                return over
            if wake_ms == END_OF_TIME:
                seq = state.seq
                await self._finish_early_calls()
                if state.seq == seq:  # or else the operator has come in meanwhile, and may have given it more to do
                    return EndReason.NOTHING_LEFT
                continue
            now_ms = clock.now_ms()
            if not state.queue and self._steps and self._steps.is_due():
                if failure := await self._steps.take():
                    await self._halt(failure)
                    return None
            elif cycle := schedule.next_cycle(state, now_ms):
                session.record(CycleOpened(now_ms, state.cycle + 1, *cycle))
            elif self._grant(schedule.next_token(state, now_ms)) and not await self._await_turns():
                return None

    async def _await_turns(self) -> bool:
        """Waits for the granted turn, and for those that follow it at once. False means that the session halted."""
        session, state = self.session, self.session.state
        while refusal := await self._reports.receive():
            token, seq = self._granted or (None, state.seq)
            if state.seq != seq and not state.turn:
                break
            if token is None or state.turn or session.must_halt_for(refusal):
                await self._halt(refusal)
                return False
            self._record_refusal(token, refusal)
            # One whose gift has run out was not barred, and must not lose its place: the cycle is drawn again.
            if not (state.entities[token.entity].reason and self._grant(token.passed_on())):
                break
        return True

    def _grant(self, token: TurnToken | None) -> bool:
        if token is None:
            return False
        if self._lookahead:
            self._lookahead.advance_to(token)
        self._granted = token, self.session.state.seq
        self._actor(token.entity).mailbox.post(self._granted)
        return True

    def _on_report(self, refusal: GateRefusal | None) -> None:
        """Runs in the task of the actor whose turn has ended, or was refused."""
        if refusal or not self._grant(self._token_that_follows()):
            self._reports.post(refusal)

    def _token_that_follows(self) -> TurnToken | None:
        """The next turn's token, unless the supervisor's task has something to do or to wait for first."""
        session, state, clock = self.session, self.session.state, self.session.clock
        if self.interrupted or session.halted or self.journal.crowded or (self._steps and not state.queue):
            return None
        if session.why_over() or (clock.virtual and self._watchdog.cause_to_halt()):
            return None
        before_ms, due_ms = clock.now_ms(), schedule.next_due_ms(state)
        if due_ms >= session.deadline_ms or not clock.reach_at_once(due_ms, TURN_RANK):
            return None
        return session.next_token(due_ms) if due_ms > before_ms else schedule.next_token(state, before_ms)

    def _why_over(self) -> str | None:
        """The environment gets to end the last phase too."""
        return None if self._has_unfinished_step() else self.session.why_over()

    def _has_unfinished_step(self) -> bool:
        return self._steps is not None and self._steps.is_unfinished()

    async def _wait_for_the_disk(self) -> None:
        try:
            await self.journal.durable()
        except WritesFenced:
            if not self.session.halted:  # a halt drops what is recorded after it, and that is no error
                raise

    def _actor(self, name: str) -> EntityActor:
        """The entity's actor, which is started on first use."""
        if actor := self._actors.get(name):
            return actor
        actor = self._actors[name] = EntityActor(
            self.session, self.session.state.entities[name], self._services, self._on_report, is_first=not self._actors
        )
        self._nursery.start_soon(actor.run, name=f"entity {name}")
        return actor

    def _record_refusal(self, token: TurnToken, refusal: GateRefusal) -> None:
        session, now_ms = self.session, self.session.clock.now_ms()
        if refusal.reason == "out_of_compute" and session.state.entities[token.entity].lives_on_gift:
            session.record(GiftSpent(now_ms, token.entity))
        else:
            cause = refusal.reason, refusal.detail, refusal.until_ms, refusal.outside
            session.record(TurnRefused(now_ms, token.entity, *cause))

    async def _halt(self, cause: GateRefusal) -> None:
        await self._finish_early_calls()
        self.session.halt(cause)

    async def _finish_early_calls(self) -> None:
        if self._lookahead:
            await self._lookahead.finish()

    async def _run_scheduled_commands(self) -> None:
        session = self.session
        for scheduled in sorted(session.scenario.events, key=lambda scheduled: scheduled.at_ms)[
            session.state.scheduled_done :
        ]:
            await session.clock.sleep_until(scheduled.at_ms, OPERATOR_RANK)
            try:
                session.execute(within_orders(scheduled, session.state))
                session.record(ScheduledCommandDone(session.clock.now_ms()))
            except BadInput as error:
                session.record(ScheduledCommandDone(session.clock.now_ms(), f"{scheduled.verb}: {error}"))
