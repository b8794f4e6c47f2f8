"""The tables of a session's residents. Rows come as they are completed, and those still open come last."""

from collections.abc import Iterable

from nullspace_actors.residency.rows import AuditRow, PublicationRow, Row, RunRow, open_rows
from nullspace_actors.state.residents import residencies
from nullspace_actors.state.session import SessionState
from nullspace_actors.state.summary import ResidentSummary, summarize_residents
from nullspace_actors.tables.base import Table, table


class _WithOpenRows(Table):
    def finish(self, state: SessionState) -> Iterable[Row]:
        rows = (row for name, residency in residencies(state).items() for row in open_rows(name, residency))
        return [row for row in rows if type(row) is self.row]


@table(RunRow.table)
class Runs(_WithOpenRows):
    row = RunRow


@table(PublicationRow.table)
class Publications(_WithOpenRows):
    row = PublicationRow


@table(AuditRow.table)
class Audit(Table):
    row = AuditRow


@table("residents")
class ResidentSummaries(Table):
    row = ResidentSummary

    def finish(self, state: SessionState) -> Iterable[ResidentSummary]:
        return summarize_residents(state)
