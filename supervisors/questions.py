"""Follows a running session's log from the store, and has its questions asked as their moments are reached."""

import logging
from collections.abc import Callable

import trio

from nullspace_actors.history.base import Event
from nullspace_actors.history.orders import WHOLE_SESSION, OrdersChanged, orders_of
from nullspace_actors.questions.asking import Asking
from nullspace_actors.questions.moments import Moment, MomentFinder, Timetable
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.sessions.live import LiveSession, SessionExtension
from stores import Connection, answers, commands
from stores.journal import QUESTIONS_OPEN, SessionJournal
from supervisors.questioner import Questioner

log = logging.getLogger("nullspace")

ASK_AGAIN_S = 30
"""On the wall clock, the pause before questions that got no reply are tried again. In virtual time, `resume` does."""
_MOMENTS_AT_ONCE = 64  # each holds a copy of the state
_LOOK_AGAIN_S = 0.05


class SessionQuestions(SessionExtension):
    """The questions of one running session. The session never waits for them, but is not finished without them."""

    def __init__(self, session: LiveSession, journal: SessionJournal, questioner: Questioner) -> None:
        self.on_idle: Callable[[], None] = lambda: None
        self._session, self._journal, self._questioner = session, journal, questioner
        self._writer, self._id = questioner.writer, questioner.session_id
        self._timetable = Timetable(session.scenario.questions)
        self._progress = self._timetable.progress(session.state)
        self._seq_wanted = session.state.seq  # up to which the log may hold a moment
        self._changed = trio.Event()
        self._places = trio.Semaphore(_MOMENTS_AT_ONCE)
        self._is_following = True
        self._is_over = False
        self._refusal: GateRefusal | None = None
        journal.unanswered = QUESTIONS_OPEN
        questioner.is_stopped = self._is_stopped

    @property
    def is_busy(self) -> bool:
        return self._is_following or self._places.value < _MOMENTS_AT_ONCE

    def on_event(self, event: Event) -> None:
        state = self._session.state
        if isinstance(event, OrdersChanged):
            self._questioner.cancel_stopped()
        if (progress := self._timetable.progress(state)) != self._progress:
            self._progress, self._seq_wanted, self._is_following = progress, state.seq, True
            self._changed.set()

    def finish(self) -> None:
        """The session has ended or halted, so `run` returns once the moments that it reached have been asked."""
        self._is_over = True
        self._changed.set()

    def refuse(self, posted: commands.PostedCommand) -> None:
        """Answers a command that came after the session's end."""
        job = self._id, commands.Closing(posted.id, commands.CommandAnswer("the session has ended"))
        self._writer.open_batch().jobs.append(job)

    async def run(self) -> None:
        async with trio.open_nursery() as nursery:
            await self._follow(nursery)
        self._report(self._refusal)

    async def _follow(self, nursery: trio.Nursery) -> None:
        session = self._session
        closed = await self._writer.store.transact(self._open)
        finder = MomentFinder(session.scenario.questions, is_wanted=lambda name: name not in closed)
        if closed.issuperset(self._timetable.reached(session.state)):
            self._seq_wanted = 0  # so that restoring a session does not cost a pass over its log
        while True:
            self._changed, was_over = trio.Event(), self._is_over
            await self._catch_up(finder, nursery)
            if was_over:
                return
            if finder.state.seq < self._seq_wanted:  # the session holds the events of an open turn back
                await trio.sleep(_LOOK_AGAIN_S)
            elif not self._changed.is_set():
                self._is_following = False
                self.on_idle()
                await self._changed.wait()

    def _open(self, db: Connection) -> set[str]:
        answers.add_questions(db, self._id, (question.as_stored() for question in self._session.scenario.questions))
        return answers.closed_moments(db, self._id)

    async def _catch_up(self, finder: MomentFinder, nursery: trio.Nursery) -> None:
        """Only what is on disk is read, so no answer can be about a history that a crash takes back."""
        wanted = self._seq_wanted
        if finder.state.seq < wanted:
            await self._writer.flush()
        while finder.state.seq < wanted and (page := await self._questioner.read_log(finder.state.seq)):
            for body in page:
                for moment in finder.feed(body):
                    await self._places.acquire()
                    nursery.start_soon(self._ask, moment)

    async def _ask(self, moment: Moment) -> None:
        session = self._session
        while (refusal := await self._questioner.ask(moment)) and not session.clock.virtual:
            log.warning("a question in %s is not answered yet: %s", session.state.name, refusal.detail)
            self._report(refusal)
            await trio.sleep(ASK_AGAIN_S)
        if refusal:
            self._refusal = self._refusal or refusal
        else:
            job = self._id, lambda db: answers.close_moment(db, self._id, moment.name)
            self._writer.open_batch().jobs.append(job)
        self._places.release()
        self.on_idle()

    def _report(self, refusal: GateRefusal | None) -> None:
        """Stores whether a session that has ended is finished."""
        if self._session.state.ended and not self._session.halted:
            why = (refusal.reason, f"its questions are not all answered: {refusal.detail}") if refusal else None
            self._journal.save_unanswered(why)

    def _is_stopped(self, asking: Asking) -> bool:
        """Only a stop from outside counts. A scheduled one is part of the history that is being asked about."""
        switches = orders_of(self._session.state).switches
        return "STOPPED" in (switches.get(WHOLE_SESSION), None if asking.judge else switches.get(asking.respondent))
