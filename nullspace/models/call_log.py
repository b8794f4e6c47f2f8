"""Writes one caller's calls to the store."""

from nullspace_actors.minds.protocol import Call, Reply
from nullspace_actors.models.call_records import CallOutcome, CallRecord
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.state.reasons import FailureReason
from stores.calls.records import CallWriter


class CallLog:
    """Keeps a row for each attempt, and one for a plan that the gate refused, which a replay needs."""

    def __init__(self, session: LiveSession, caller: str) -> None:
        self.session = session
        self._writer = CallWriter(session.journal.session_id, caller)
        self._unsent: CallRecord | None = None

    def planned(self, call: CallRecord) -> None:
        if call != self._unsent:
            self._unsent = call
            self.session.attach(self._writer.planned(call))

    def leaving(self, call: CallRecord, most_billed: int | None = None) -> None:
        """Marks the attempt as interrupted at its worst case, which stands if nobody sees its end."""
        self.planned(call)
        self._unsent = None
        unseen = CallOutcome(most_billed or call.worst_case, failure=FailureReason.INTERRUPTED)
        self.session.attach(self._writer.answered(call.number, unseen))

    def ended(self, number: int, outcome: CallOutcome) -> None:
        """Stores the outcome at once, so that a reply outlives an interruption of its turn."""
        self.session.store_now(self._writer.answered(number, outcome))

    def answered(self, number: int, outcome: CallOutcome) -> None:
        self._unsent = None
        self.session.attach(self._writer.answered(number, outcome))

    def numbered(self, number: int) -> None:
        """Files the calls that were made ahead of this turn under it."""
        self._unsent = None
        self.session.attach(self._writer.numbered(number, self.session.clock.now_ms()))

    def used_tool(self, number: int, body: object) -> None:
        self.session.attach(self._writer.used_tool(number, body))


def answered_from(record: CallRecord) -> Call:
    """A call that gives the record's reply, and costs the session what it did then."""

    async def send() -> Reply:
        assert record.outcome is not None
        return record.outcome.reply()

    return Call(send, record.worst_case, outward=False)
