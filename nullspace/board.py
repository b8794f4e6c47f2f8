"""The client for a worker's board. docs/board.md describes it."""

from nullspace.adapters.board_client import BoardNews, HttpBoard

__all__ = ["BoardNews", "HttpBoard"]
