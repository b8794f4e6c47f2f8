"""A residency that lasts as long as the process, for tests and experiments."""

from nullspace_actors.clocks import Clock
from nullspace_actors.residency.facts import Settled
from nullspace_actors.residency.rows import Record, Row, open_rows
from nullspace_actors.residency.state import Residency
from nullspace_actors.residents.state import Change, ResidentState, Rule


class MemoryState(ResidentState):
    """A residency that is kept in memory, for tests and experiments. It follows the same rules as a stored one."""

    def __init__(self, clock: Clock | None = None, *, name: str = "resident") -> None:
        super().__init__(clock)
        self._name = name
        self._residency = Residency()
        self._rows: list[Row] = []
        self._receipts: dict[str, str] = {}

    async def transact(self, rule: Rule) -> Change:
        change = Change.by(rule, self._residency, self.clock.now_ms())
        self._residency = change.after
        self._rows += change.rows(self._name)
        self._receipts |= {f.key: f.receipt_json for f in change.facts if isinstance(f, Settled) and f.receipt_json}
        return change

    async def find_receipt(self, key: str) -> str | None:
        return self._receipts.get(key)

    async def record(self) -> Record:
        """The resident's runs, publications and late outcomes."""
        return Record.of([*self._rows, *open_rows(self._name, self._residency)])
