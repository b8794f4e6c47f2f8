"""What this worker has committed since it started."""

from collections import Counter
from typing import cast

import orjson

from stores.journal import Batch
from supervisors.hosting.host import SessionHost


class CommitCounters:
    def __init__(self, host: SessionHost) -> None:
        self.commits = self.events = 0
        self.turns = Counter({"executed": 0, "rejected": 0, "failed": 0})
        host.worker.writer.on_commit.append(self._count)

    def _count(self, batch: Batch) -> None:
        self.commits += not batch.is_empty
        for body in cast(list[bytes], batch.rows[3::4]):
            self.events += 1
            if body.endswith(b'"k":"turn"}'):
                self.turns[orjson.loads(body).get("status", "executed") if b'"status"' in body else "executed"] += 1
