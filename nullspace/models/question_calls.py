"""The calls that questions make: to an entity's model, to a judge's, or of a user's own mind."""

from collections.abc import Awaitable, Callable

from nullspace.models.callers import LiveCaller
from nullspace.models.own_calls import OwnCalls
from nullspace.models.pool import ProviderPool
from nullspace.models.replayed_questions import RecordedQuestions
from nullspace_actors.minds.protocol import Call, NoAnswer
from nullspace_actors.models.call_records import CallOutcome, question_caller
from nullspace_actors.models.prompts.template import Prompt
from nullspace_actors.questions.asking import Asking
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.sessions.metered_call import MeteredCall
from nullspace_actors.state.session import COMPUTE
from nullspace_actors.tables.calls import Purpose
from stores import Store
from stores.calls import records


class QuestionCalls:
    """Makes each try at a question once. Its stored reply answers it after an interruption, or in a replay."""

    def __init__(self, pool: ProviderPool, store: Store, recorded: RecordedQuestions | None) -> None:
        self._pool, self._store, self._recorded = pool, store, recorded

    async def ask_model(
        self,
        session: LiveSession,
        asking: Asking,
        number: int,
        spec: ModelSpec,
        prompt: Callable[[], Awaitable[Prompt]],
    ) -> CallOutcome:
        """Raises `NoAnswer`. The prompt is built only if a call has to be made."""

        async def plan() -> Call | GateRefusal:
            caller = LiveCaller(session, question_caller(asking), spec, self._pool, _purpose(asking))
            return caller.plan(number, await prompt())

        return await self._once(session, asking, number, plan)

    async def make_own(self, session: LiveSession, asking: Asking, number: int, call: Call) -> CallOutcome:
        """Makes the call with which a user's own mind answers. Raises `NoAnswer`, or whatever its `send` does."""

        async def plan() -> Call | GateRefusal:
            return OwnCalls(session, question_caller(asking), _purpose(asking)).wrap(number, call)

        return await self._once(session, asking, number, plan)

    async def _once(
        self, session: LiveSession, asking: Asking, number: int, plan: Callable[[], Awaitable[Call | GateRefusal]]
    ) -> CallOutcome:
        if outcome := await self._stored(session, asking, number):
            return outcome
        if self._recorded:
            return self._recorded.copy_call(session, asking, number)
        if isinstance(call := await plan(), GateRefusal):
            raise NoAnswer(call)
        metered = MeteredCall(session.gate, asking.respondent, COMPUTE, call)
        try:
            await metered.hold_ahead()
            await metered.send(session.flush_jobs)
        finally:
            metered.settle(answered=False)
        await session.flush_jobs()
        outcome = await self._stored(session, asking, number)
        if outcome is None:  # another process has just deleted the session, which a commit finds out and raises
            session.store_now(lambda db: None)
            await session.flush_jobs()
        assert outcome is not None
        return outcome

    async def _stored(self, session: LiveSession, asking: Asking, number: int) -> CallOutcome | None:
        key = session.journal.session_id, question_caller(asking), number
        attempts = await self._store.read(lambda db: records.attempts(db, *key))
        return next((each.outcome for each in reversed(attempts) if each.is_answered), None)


def _purpose(asking: Asking) -> Purpose:
    return "judge" if asking.judge else "question"
