"""One session's tables, read from its store as attrs values."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, overload

from attrs import frozen

from nullspace.displays import DISPLAYS
from nullspace_actors.errors import BadInput
from nullspace_actors.residency.rows import AuditRow, PublicationRow, RunRow
from nullspace_actors.state.rows import Artifact, Happening, Memory, Message, Transfer, Turn, WakeUp, WebResult
from nullspace_actors.state.summary import EntitySummary, ResidentSummary, SessionSummary
from nullspace_actors.tables.answers import Answer
from nullspace_actors.tables.calls import Attempt
from nullspace_actors.tables.catalog import TableName
from nullspace_actors.tables.economy import Birth, Purchase
from nullspace_actors.tables.environment import GameOutcome, GameSummary, PlayedMove, Score
from nullspace_actors.units import count
from stores import open_reader
from stores.tables import read_rows


@frozen
class Transcript:
    """A stretch of a session's transcript, as `nullspace run` prints it. `str` gives its text."""

    lines: tuple[str, ...]
    """One for each message or event, with control characters escaped."""
    next_start: int | None
    """The `start` of the next stretch, if more follows."""

    def __str__(self) -> str:
        return "\n".join(self.lines)

    def __repr__(self) -> str:
        return f"<Transcript: {count(len(self.lines), 'line')}>"

    def _repr_html_(self) -> str:
        return str(DISPLAYS.get("transcript")(self))


@frozen
class History:
    """One session's tables. Each is read from the store when it is asked for."""

    db: Path
    """The store's file."""
    session: str
    """The session's name."""

    @overload
    def rows(self, table: Literal["turns"]) -> Iterator[Turn]: ...
    @overload
    def rows(self, table: Literal["messages"]) -> Iterator[Message]: ...
    @overload
    def rows(self, table: Literal["memories"]) -> Iterator[Memory]: ...
    @overload
    def rows(self, table: Literal["artifacts"]) -> Iterator[Artifact]: ...
    @overload
    def rows(self, table: Literal["ledger"]) -> Iterator[Transfer]: ...
    @overload
    def rows(self, table: Literal["events"]) -> Iterator[Happening]: ...
    @overload
    def rows(self, table: Literal["wakeups"]) -> Iterator[WakeUp]: ...
    @overload
    def rows(self, table: Literal["web"]) -> Iterator[WebResult]: ...
    @overload
    def rows(self, table: Literal["sessions"]) -> Iterator[SessionSummary]: ...
    @overload
    def rows(self, table: Literal["entities"]) -> Iterator[EntitySummary]: ...
    @overload
    def rows(self, table: Literal["residents"]) -> Iterator[ResidentSummary]: ...
    @overload
    def rows(self, table: Literal["runs"]) -> Iterator[RunRow]: ...
    @overload
    def rows(self, table: Literal["publications"]) -> Iterator[PublicationRow]: ...
    @overload
    def rows(self, table: Literal["audit"]) -> Iterator[AuditRow]: ...
    @overload
    def rows(self, table: Literal["purchases"]) -> Iterator[Purchase]: ...
    @overload
    def rows(self, table: Literal["lineage"]) -> Iterator[Birth]: ...
    @overload
    def rows(self, table: Literal["moves"]) -> Iterator[PlayedMove]: ...
    @overload
    def rows(self, table: Literal["scores"]) -> Iterator[Score]: ...
    @overload
    def rows(self, table: Literal["outcomes"]) -> Iterator[GameOutcome]: ...
    @overload
    def rows(self, table: Literal["environment"]) -> Iterator[GameSummary]: ...
    @overload
    def rows(self, table: Literal["calls"]) -> Iterator[Attempt]: ...
    @overload
    def rows(self, table: Literal["answers"]) -> Iterator[Answer]: ...
    @overload
    def rows(self, table: TableName) -> Iterator[Any]: ...
    def rows(self, table: str) -> Iterator[Any]:
        """Streams the rows of any table. `nullspace.rows` has their classes."""
        return self._read(table)

    def _read(self, table: str) -> Iterator[Any]:
        with open_reader(self.db) as reader:
            yield from read_rows(reader, reader.session(self.session), table)

    @property
    def turns(self) -> list[Turn]:
        """Every turn, whether it was executed, was rejected or failed."""
        return list(self.rows("turns"))

    @property
    def messages(self) -> list[Message]:
        """All that was said, oldest first."""
        return list(self.rows("messages"))

    @property
    def memories(self) -> list[Memory]:
        """What each entity remembers having heard, done and noted."""
        return list(self.rows("memories"))

    @property
    def artifacts(self) -> list[Artifact]:
        """Every version of every shared file."""
        return list(self.rows("artifacts"))

    @property
    def ledger(self) -> list[Transfer]:
        """Every movement of credits."""
        return list(self.rows("ledger"))

    @property
    def events(self) -> list[Happening]:
        """The operator's commands, and the changes of state with their reasons."""
        return list(self.rows("events"))

    @property
    def calls(self) -> list[Attempt]:
        """Every attempt at a model call."""
        return list(self.rows("calls"))

    @property
    def answers(self) -> list[Answer]:
        """The answers to the questions that the session was asked."""
        return list(self.rows("answers"))

    def transcript(self, start: int = 0, *, lines: int | None = 50) -> Transcript:
        """The transcript's next `lines` after the first `start`, or with None all the rest. A notebook displays it."""
        if start < 0 or (lines is not None and lines < 1):
            raise BadInput(f"a transcript's start is from 0 and its lines from 1, not {start} and {lines}")
        return DISPLAYS.get("transcript lines")(self, start, lines)  # type: ignore[no-any-return]

    def _repr_html_(self) -> str:
        return self.transcript()._repr_html_()
