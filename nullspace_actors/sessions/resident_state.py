"""The state adapter for a session's resident: the rules read the session's state, and their facts go in its log."""

from contextlib import AbstractContextManager, nullcontext

from nullspace_actors.history.residents import ResidencyChanged
from nullspace_actors.residency.state import Lease
from nullspace_actors.residents.state import Change, ResidentState, Rule
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.state.residents import residents_of


class LoggedState(ResidentState):
    """Writes are applied at once and stored behind, under the session's lease and its fence for stops."""

    def __init__(self, session: LiveSession, name: str) -> None:
        super().__init__(session.clock)
        self.member = residents_of(session.state)[name]
        self._session = session
        self._name = name

    def change(self, rule: Rule) -> Change:
        """Applies a rule with no fence, as for the operator's commands, which come in order with its stops."""
        before, now_ms = self.member.residency, self.clock.now_ms()
        facts = rule(before, now_ms)
        for fact in facts:
            self._session.record(ResidencyChanged(now_ms, self._name, fact), affects_turns=False)
        return Change(now_ms, before, facts, self.member.residency)

    async def transact(self, rule: Rule) -> Change:
        self._session.journal.fence()
        return self.change(rule)

    async def inspect(self, rule: Rule) -> Change:
        return self.change(rule)

    def _shield(self) -> AbstractContextManager[object]:
        return nullcontext()  # nothing here waits

    async def find_receipt(self, key: str) -> str | None:
        return self.member.receipts.get(key)

    async def check(self, lease: Lease) -> None:
        """Checks the lease before an effect leaves the process, after the log has met any stop on its way."""
        await super().check(lease)
        await flush_fenced(self._session)
        await super().check(lease)


async def flush_fenced(session: LiveSession) -> None:
    session.journal.fence()
    session.attach(lambda db: None)  # the fence is only tested by a commit, even if there is nothing to write
    await session.durable()
