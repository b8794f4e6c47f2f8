"""The tables of a session's residents. Rows come as they are completed, and those still open come last."""

from collections.abc import Iterable

from nullspace_actors.residency.rows import AuditRow, PublicationRow, Row, RunRow, open_rows
from nullspace_actors.state.residents import residents_of
from nullspace_actors.state.session import SessionState
from nullspace_actors.state.summary import ResidentSummary, summarize_residents
from nullspace_actors.tables.base import TABLES, Table


def _with_open_rows(row_class: type[Row]) -> Table:
    def still_open(state: SessionState) -> Iterable[Row]:
        rows = (row for name, member in residents_of(state).items() for row in open_rows(name, member.residency))
        return [row for row in rows if type(row) is row_class]

    return Table(row_class, finish=still_open)


TABLES.entries.update(
    runs=_with_open_rows(RunRow),
    publications=_with_open_rows(PublicationRow),
    audit=Table(AuditRow),
    residents=Table(ResidentSummary, finish=summarize_residents),
)
