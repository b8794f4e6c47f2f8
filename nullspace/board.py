"""The client for a worker's board. It needs the `board` extra; docs/board.md describes it."""

from nullspace.extras import require_extra

require_extra("board", "the board's client", "httpx2")

from nullspace.adapters.board_client import BoardNews, HttpBoard  # noqa: E402

__all__ = ["BoardNews", "HttpBoard"]
