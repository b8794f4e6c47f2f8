"""What every request can reach: the store for reading and, in `serve`, the host."""

from collections import Counter
from pathlib import Path

import trio

from nullspace.live.counters import CommitCounters
from nullspace.live.host import LiveHost
from nullspace.live.reading.indexer import Indexer
from nullspace_console.api.problems import Problem
from stores.reader import ReaderPool


class Backend:
    def __init__(
        self,
        nursery: trio.Nursery,
        path: Path,
        token: str,
        host: LiveHost | None,
        default_model: str | None = None,
        model_options: dict[str, object] | None = None,
    ) -> None:
        self.path, self.token, self.hosting, self.default_model = path, token, host, default_model
        self.model_options = model_options or {}  # of the default model
        self.streams = 0
        self.answers: Counter[tuple[str, int]] = Counter()  # by route and status
        self.counters = CommitCounters(host) if host else None
        self.readers = ReaderPool(path)
        self.indexer = Indexer(self.readers, host.store if host else None, nursery)

    @property
    def host(self) -> LiveHost:
        if self.hosting is None:
            raise Problem(405, "`nullspace view` only reads; `nullspace serve` takes commands", "READ_ONLY")
        return self.hosting
