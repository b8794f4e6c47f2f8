"""What each model cost a session, and how long it took."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from threading import Lock

from attrs import Factory, frozen

from nullspace.research.measures.model_use import ModelUse, use_by_model
from nullspace_actors.tables.calls import Attempt
from nullspace_actors.units import Credits, seconds
from nullspace_actors.validation import setting
from stores import Connection, Reader, StoredSession
from stores.calls.attempts import count_attempts, read_attempts

_RECOUNTED = 20  # the latest attempts, which are the likeliest to change
_SESSIONS_KEPT = 16


@frozen(kw_only=True)
class ModelTotal:
    model: str
    calls: int
    failed: int = setting("How many failed or were interrupted, or are still under way.")
    cost: Credits = setting("Of the others.")
    maybe_billed: Credits = setting("What the provider may have billed for the failed ones.")
    input_tokens: int
    output_tokens: int
    median_latency: float | None = setting("In seconds, of those that did not fail.")
    p95_latency: float | None


@frozen
class ModelTotals:
    models: list[ModelTotal]


@frozen
class _Counted:
    """What a session's attempts before some time add up to."""

    before_ms: int = 0
    count: int = 0
    uses: Mapping[str, ModelUse] = Factory(dict)
    interrupted: tuple[int, ...] = ()  # their places; a call that is under way looks the same, and will change

    def still_holds(self, reader: Reader, stored: StoredSession) -> bool:
        """A question that is asked afterwards makes its calls in the session's past."""
        unsure = (attempt for place in self.interrupted for attempt in read_attempts(reader, stored, place, 1))
        is_unchanged = all(attempt.status == "interrupted" for attempt in unsure)
        return is_unchanged and count_attempts(reader.db, stored.id, self.before_ms) == self.count

    def extended(self, attempts: Sequence[Attempt], before_ms: int) -> "_Counted":
        places = [place for place, each in enumerate(attempts, self.count) if each.status == "interrupted"]
        uses = use_by_model(attempts, self.uses)
        return _Counted(before_ms, self.count + len(attempts), uses, (*self.interrupted, *places))


class ModelTotalsReader:
    """Goes on from where its last reading of a session stopped, so that watching a long one stays cheap."""

    def __init__(self) -> None:
        self._counted: dict[int, _Counted] = {}  # by session, the latest read last
        self._lock = Lock()

    def read(self, db: Connection, stored: StoredSession) -> ModelTotals:
        reader, counted = Reader(db), self._counted.get(stored.id)
        if counted is None or not counted.still_holds(reader, stored):
            counted = _Counted()
        later = list(read_attempts(reader, stored, counted.count))
        if len(later) > _RECOUNTED:
            before_ms = later[-_RECOUNTED].t_ms
            older = bisect_left(later, before_ms, key=lambda attempt: attempt.t_ms)
            counted, later = counted.extended(later[:older], before_ms), later[older:]
            self._keep(stored.id, counted)
        return ModelTotals([_total(model, use) for model, use in use_by_model(later, counted.uses).items()])

    def _keep(self, session_id: int, counted: _Counted) -> None:
        with self._lock:
            self._counted.pop(session_id, None)
            self._counted[session_id] = counted
            if len(self._counted) > _SESSIONS_KEPT:
                del self._counted[next(iter(self._counted))]


def _total(model: str, use: ModelUse) -> ModelTotal:
    same, latencies_ms = ("calls", "failed", "cost", "maybe_billed", "input_tokens", "output_tokens"), use.latencies_ms
    latencies_ms.sort()

    def percentile(share: float) -> float | None:
        return seconds(latencies_ms[math.ceil(share * len(latencies_ms)) - 1]) if latencies_ms else None

    figures = {field: getattr(use, field) for field in same}
    return ModelTotal(model=model, **figures, median_latency=percentile(0.5), p95_latency=percentile(0.95))
