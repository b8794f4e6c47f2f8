"""The operator's settings that a worker needs."""

import time
from collections.abc import Callable

from attrs import frozen


@frozen(kw_only=True)
class RestartPolicy:
    """A session that crashes is restored from the store. One that keeps crashing is halted, with the reason."""

    most_restarts: int = 3
    within_s: float = 60.0


@frozen(kw_only=True)
class WorkerSettings:
    restart: RestartPolicy = RestartPolicy()
    live_sessions: int = 10_000  # more than this wait for a place
    wall_time: Callable[[], float] = time.time
    poll_s: float = 0.2  # how often the store is asked for other processes' commands
