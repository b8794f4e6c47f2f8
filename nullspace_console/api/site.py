"""What every request can reach: the store for reading and, in `serve`, the host."""

import queue
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import trio

from nullspace.live.counters import CommitCounters
from nullspace.live.host import LiveHost
from nullspace_console.api.problems import Problem
from stores import Connection, files

Result = TypeVar("Result")
_READERS = 4


class Site:
    def __init__(self, path: Path, token: str, host: LiveHost | None, default_model: str | None = None) -> None:
        self.path, self.token, self.hosting, self.default_model = path, token, host, default_model
        self.streams = 0
        self.answers: Counter[tuple[str, int]] = Counter()  # by route and status
        self.tally = host and CommitCounters(host)
        self._readers = trio.CapacityLimiter(_READERS)
        self._idle: queue.SimpleQueue[Connection] = queue.SimpleQueue()

    @property
    def host(self) -> LiveHost:
        if self.hosting is None:
            raise Problem(405, "`nullspace view` only reads; `nullspace serve` takes commands", "READ_ONLY")
        return self.hosting

    async def read(self, work: Callable[[Connection], Result]) -> Result:
        """On a thread and a connection of its own, so it sees only what is durable and delays no commit."""
        return await trio.to_thread.run_sync(self._read, work, limiter=self._readers, abandon_on_cancel=True)

    def _read(self, work: Callable[[Connection], Result]) -> Result:
        try:
            db = self._idle.get_nowait()
        except queue.Empty:
            db = files.connect_to_read(self.path)
        try:
            return work(db)
        finally:
            self._idle.put(db)

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()
