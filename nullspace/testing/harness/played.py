"""The results of a simulated scenario."""

from typing import Any, Literal, overload

import attrs

from nullspace_actors.residency.rows import AuditRow, PublicationRow, RunRow
from nullspace_actors.state.rows import Artifact, Happening, Memory, Message, Transfer, Turn, WakeUp, WebResult
from nullspace_actors.state.summary import EntitySummary, ResidentSummary, SessionSummary
from nullspace_actors.tables import read_tables
from nullspace_actors.tables.catalog import TableName
from nullspace_actors.tables.economy import Birth, Purchase
from nullspace_actors.tables.environment import GameOutcome, GameSummary, PlayedMove, Score
from stores import Connection, Reader, sessions


@attrs.frozen
class Played:
    """What a simulated scenario left in its store."""

    db: Connection

    @property
    def sessions(self) -> list[SessionSummary]:
        """A summary of each session."""
        return [Reader(self.db).summary(stored) for stored in sessions.every(self.db)]

    @overload
    def rows(self, table: Literal["turns"], session: str | None = None) -> list[Turn]: ...
    @overload
    def rows(self, table: Literal["messages"], session: str | None = None) -> list[Message]: ...
    @overload
    def rows(self, table: Literal["memories"], session: str | None = None) -> list[Memory]: ...
    @overload
    def rows(self, table: Literal["artifacts"], session: str | None = None) -> list[Artifact]: ...
    @overload
    def rows(self, table: Literal["ledger"], session: str | None = None) -> list[Transfer]: ...
    @overload
    def rows(self, table: Literal["events"], session: str | None = None) -> list[Happening]: ...
    @overload
    def rows(self, table: Literal["wakeups"], session: str | None = None) -> list[WakeUp]: ...
    @overload
    def rows(self, table: Literal["web"], session: str | None = None) -> list[WebResult]: ...
    @overload
    def rows(self, table: Literal["sessions"], session: str | None = None) -> list[SessionSummary]: ...
    @overload
    def rows(self, table: Literal["entities"], session: str | None = None) -> list[EntitySummary]: ...
    @overload
    def rows(self, table: Literal["residents"], session: str | None = None) -> list[ResidentSummary]: ...
    @overload
    def rows(self, table: Literal["runs"], session: str | None = None) -> list[RunRow]: ...
    @overload
    def rows(self, table: Literal["publications"], session: str | None = None) -> list[PublicationRow]: ...
    @overload
    def rows(self, table: Literal["audit"], session: str | None = None) -> list[AuditRow]: ...
    @overload
    def rows(self, table: Literal["purchases"], session: str | None = None) -> list[Purchase]: ...
    @overload
    def rows(self, table: Literal["lineage"], session: str | None = None) -> list[Birth]: ...
    @overload
    def rows(self, table: Literal["moves"], session: str | None = None) -> list[PlayedMove]: ...
    @overload
    def rows(self, table: Literal["scores"], session: str | None = None) -> list[Score]: ...
    @overload
    def rows(self, table: Literal["outcomes"], session: str | None = None) -> list[GameOutcome]: ...
    @overload
    def rows(self, table: Literal["environment"], session: str | None = None) -> list[GameSummary]: ...
    @overload
    def rows(self, table: TableName, session: str | None = None) -> list[Any]: ...
    def rows(self, table: str, session: str | None = None) -> list[Any]:
        """The rows of one of the export's tables, as attrs values."""
        reader = Reader(self.db)
        return [row for each in reader.sessions(session) for _, row in read_tables(reader.log(each), [table])]
