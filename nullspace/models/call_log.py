"""Writes one caller's calls to the store."""

from collections.abc import Callable
from functools import lru_cache, partial

from nullspace_actors.minds.protocol import Call, Reply
from nullspace_actors.models.call_records import CallOutcome, CallRecord
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.state.reasons import FailureReason
from stores.bulk import RowJob
from stores.calls.records import CallWriter


class CallLog:
    """Keeps a row for each attempt, and one for a plan that the gate refused, which a replay needs."""

    def __init__(self, session: LiveSession, caller: str) -> None:
        self.session, self.caller = session, caller
        self._watching: list[Callable[[CallOutcome], None]] = []  # of the open attempt
        self._writer = CallWriter(session.journal.session_id, caller)
        self._unsent: tuple[CallRecord, RowJob] | None = None

    def planned(self, call: CallRecord) -> RowJob:
        """Records the plan, unless it is the last one again. Gives the job that does so."""
        if self._unsent is None or (call is not self._unsent[0] and call != self._unsent[0]):
            self._unsent = call, self._writer.planned(call)
            self.session.attach(self._unsent[1])
        return self._unsent[1]

    def begin_attempt(self, call: CallRecord, most_billed: int | None = None) -> Callable[[], None]:
        """Marks the attempt as interrupted at its worst case, which stands unless `ended` is called.

        Gives what must be called once the attempt is over, however it ends.
        """
        session, writer = self.session, self._writer
        row, unseen = self.planned(call), _interrupted(most_billed or call.worst_case)
        if not session.journal.replace(row, writer.with_outcome(row, unseen)):
            session.attach(writer.answered(call.number, unseen))
        self._unsent = None
        self._watching = [watch(session, self.caller, call) for watch in session.gate.cap.calls.watchers]
        return partial(_tell_once, self._watching, unseen)

    def ended(self, number: int, outcome: CallOutcome) -> None:
        """Stores the outcome at once, so that a reply outlives an interruption of its turn."""
        self.session.store_now(self._writer.answered(number, outcome))
        _tell_once(self._watching, outcome)

    def answered(self, number: int, outcome: CallOutcome) -> None:
        self._unsent = None
        self.session.attach(self._writer.answered(number, outcome))

    def numbered(self, number: int) -> None:
        """Files the calls that were made ahead of this turn under it."""
        self._unsent = None
        self.session.attach(self._writer.numbered(number, self.session.clock.now_ms()))

    def used_tool(self, number: int, body: object) -> None:
        self.session.attach(self._writer.used_tool(number, body))


@lru_cache
def _interrupted(cost: int) -> CallOutcome:
    return CallOutcome(cost, failure=FailureReason.INTERRUPTED)


def _tell_once(watching: list[Callable[[CallOutcome], None]], outcome: CallOutcome) -> None:
    while watching:
        watching.pop()(outcome)


def answered_from(record: CallRecord, *, repeatable: bool = False) -> Call:
    """A call that gives the record's reply, and costs the session what it did then."""

    async def send() -> Reply:
        assert record.outcome is not None
        return record.outcome.reply()

    return Call(send, record.worst_case, outward=False, repeatable=repeatable)
