"""The row of each table of a session, as `History.rows` gives it."""

from nullspace_actors.residency.rows import AuditRow, PublicationRow, RunRow
from nullspace_actors.state.rows import Artifact, Happening, Memory, Message, Transfer, Turn, WakeUp, WebResult
from nullspace_actors.state.summary import EntitySummary, ResidentSummary, SessionSummary
from nullspace_actors.tables.answers import Answer
from nullspace_actors.tables.calls import Attempt
from nullspace_actors.tables.catalog import TableName
from nullspace_actors.tables.economy import Birth, Purchase
from nullspace_actors.tables.environment import GameOutcome, GameSummary, PlayedMove, Score

__all__ = [
    "Answer",
    "Artifact",
    "Attempt",
    "AuditRow",
    "Birth",
    "EntitySummary",
    "GameOutcome",
    "GameSummary",
    "Happening",
    "Memory",
    "Message",
    "PlayedMove",
    "PublicationRow",
    "Purchase",
    "ResidentSummary",
    "RunRow",
    "Score",
    "SessionSummary",
    "TableName",
    "Transfer",
    "Turn",
    "WakeUp",
    "WebResult",
]
