"""What every request can reach: the store for reading and, in `serve`, the host."""

from collections import Counter
from functools import cached_property
from pathlib import Path

import trio

from nullspace.live.counters import CommitCounters
from nullspace.live.host import LiveHost
from nullspace.live.local import LocalOperations
from nullspace.live.tokens import PersonListener
from nullspace.research.forks.in_worker import WorkerForks
from nullspace_console.api.call_metrics import CallMetrics
from nullspace_console.api.log_watch import LogWatch
from nullspace_console.api.problems import Problem
from nullspace_console.api.reading.kept_study import KeptStudy
from nullspace_console.api.reading.model_totals import ModelTotalsReader
from stores.hosting.credentials import Holder

DEFAULT_MAX_STREAMS = 2_048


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
        self.streams, self.max_streams = 0, DEFAULT_MAX_STREAMS
        self.reads_by_person: Counter[Holder] = Counter()
        self.answers: Counter[tuple[str, int]] = Counter()  # by route and status
        self.counters = CommitCounters(host) if host else None
        self.calls = CallMetrics()
        if host:
            host.worker.budget.calls.watchers.append(self.calls.watch_call)
        self.operations = LocalOperations(path, host, nursery)
        self.readers, self.indexer = self.operations.readers, self.operations.indexer
        self.people = PersonListener(self.readers, self.operations.listening)
        self.logs = LogWatch(self.readers, nursery)
        self.model_totals = ModelTotalsReader()
        self.study = KeptStudy(path, self.readers)

    @cached_property
    def forks(self) -> WorkerForks:
        return WorkerForks(self.host.worker, self.host.settings)

    @property
    def host(self) -> LiveHost:
        if self.hosting is None:
            raise Problem(405, "`nullspace view` only reads; `nullspace serve` takes commands", "READ_ONLY")
        return self.hosting
