"""The endpoints. Importing a module here adds its own."""

from nullspace_console.api.routes import board, history, messages, sessions, stream, worker

__all__ = ["board", "history", "messages", "sessions", "stream", "worker"]
