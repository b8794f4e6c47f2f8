"""Asks all the questions of one moment at once, and stores each answer as it arrives."""

import logging
from collections.abc import Callable

import trio

from nullspace_actors.errors import CannotContinue
from nullspace_actors.minds.protocol import NoAnswer
from nullspace_actors.questions.asking import Asking, askings_at
from nullspace_actors.questions.moments import Moment
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.sessions.ports import SpendingCap
from nullspace_actors.sessions.replies import describe_failure
from nullspace_actors.sessions.services import Respondents
from nullspace_actors.tables.answers import Answer
from stores import Writer, answers, sessions
from stores.journal import SessionJournal, WritesFenced

log = logging.getLogger("nullspace")

_EVENTS_PER_READ = 500


class Questioner:
    """Asks one stored session's questions. It has no way to change the session: it only ever sees copies of it."""

    def __init__(self, writer: Writer, cap: SpendingCap, session_id: int, respondents: Respondents) -> None:
        self.writer, self.session_id = writer, session_id
        self.is_stopped: Callable[[Asking], bool] = lambda asking: False
        self._cap, self._respondents = cap, respondents
        self._open: dict[Asking, trio.CancelScope] = {}

    async def ask(self, moment: Moment) -> GateRefusal | None:
        """Asks whoever has no row yet. Gives the cause if some still have none, such as a provider's fault."""
        names = [question.name for question, _ in moment.questions]
        done = await self.writer.store.read(lambda db: answers.answered_at(db, self.session_id, moment.name, names))
        session = self._session_at(moment)
        refusals: dict[int, GateRefusal] = {}

        async def ask_one(place: int, asking: Asking) -> None:
            try:
                answer = await self._answer(session, asking)
            except NoAnswer as failure:
                refusals[place] = failure.refusal
            except (CannotContinue, WritesFenced):
                raise
            except Exception as error:  # which must not take the running session with it
                log.exception("asking %s in %s crashed", asking.spec.name, session.state.name)
                refusals[place] = GateRefusal("crashed", describe_failure(error), outside=True)
            else:
                session.store_now(lambda db: answers.add_answer(db, self.session_id, moment.seq, place, answer))

        async with trio.open_nursery() as nursery:
            for place, asking in enumerate(askings_at(moment, session.scenario)):
                if (asking.spec.name, asking.respondent) not in done:
                    nursery.start_soon(ask_one, place, asking)
        await session.flush_jobs()
        session.close()
        return refusals[min(refusals)] if refusals else None

    async def read_log(self, after_seq: int) -> list[bytes]:
        """The next events that are on disk."""
        return await self.writer.store.read(
            lambda db: sessions.log_page(db, self.session_id, after_seq, _EVENTS_PER_READ)
        )

    def cancel_stopped(self) -> None:
        for asking, scope in self._open.items():
            if self.is_stopped(asking):
                scope.cancel()

    def _session_at(self, moment: Moment) -> LiveSession:
        """The session as it stood. It records no event, its clock stands still, and it charges nothing."""
        journal = SessionJournal(self.writer, self.session_id, 0, had_calls=True)
        session = LiveSession(self._respondents.scenario, moment.state, journal, self._cap, None)
        session.gate.turn_cost = 0
        return session

    async def _answer(self, session: LiveSession, asking: Asking) -> Answer:
        with trio.CancelScope() as self._open[asking]:
            try:
                if not self.is_stopped(asking):
                    return await self._respondents.answer(session, asking)
            finally:
                del self._open[asking]
        return asking.missing("the operator stopped it")
