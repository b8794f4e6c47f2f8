"""The endpoints. Importing a module here adds its own."""

from nullspace_console.api.routes import board, branching, findings, history, messages, sessions, stream, worker

__all__ = ["board", "branching", "findings", "history", "messages", "sessions", "stream", "worker"]
