"""The endpoints. Importing a module here adds its own."""

from nullspace_console.api.routes import (
    absences,
    board,
    branching,
    findings,
    history,
    messages,
    sessions,
    stream,
    study,
    tokens,
    worker,
)

__all__ = [
    "absences",
    "board",
    "branching",
    "findings",
    "history",
    "messages",
    "sessions",
    "stream",
    "study",
    "tokens",
    "worker",
]
