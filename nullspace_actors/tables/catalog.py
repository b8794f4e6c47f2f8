"""Every table of a session by name, whether it is drawn from the log or kept beside it."""

from typing import Literal

from nullspace_actors.tables.answers import ANSWERS, Answer
from nullspace_actors.tables.base import TABLES
from nullspace_actors.tables.calls import CALLS, Attempt

TableName = Literal[
    "turns",
    "messages",
    "memories",
    "artifacts",
    "ledger",
    "events",
    "wakeups",
    "web",
    "sessions",
    "entities",
    "residents",
    "runs",
    "publications",
    "audit",
    "purchases",
    "lineage",
    "moves",
    "scores",
    "outcomes",
    "environment",
    "calls",
    "answers",
]
"""The name of one of a session's tables."""


def row_classes() -> dict[str, type]:
    """The class of each table's rows, by the table's name."""
    return {name: TABLES.get(name).row for name in TABLES.names()} | {CALLS: Attempt, ANSWERS: Answer}
