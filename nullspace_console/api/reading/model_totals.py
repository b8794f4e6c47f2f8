"""What each model cost a session, and how long it took."""

import math

from attrs import frozen

from nullspace.research.measures.model_use import ModelUse, use_by_model
from nullspace_actors.units import Credits, seconds
from nullspace_actors.validation import setting
from stores import Connection, Reader, StoredSession
from stores.calls.attempts import read_attempts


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


def read_model_totals(db: Connection, stored: StoredSession) -> ModelTotals:
    return ModelTotals([_total(model, use) for model, use in use_by_model(read_attempts(Reader(db), stored)).items()])


def _total(model: str, use: ModelUse) -> ModelTotal:
    same, latencies_ms = ("calls", "failed", "cost", "maybe_billed", "input_tokens", "output_tokens"), use.latencies_ms
    latencies_ms.sort()

    def percentile(share: float) -> float | None:
        return seconds(latencies_ms[math.ceil(share * len(latencies_ms)) - 1]) if latencies_ms else None

    figures = {field: getattr(use, field) for field in same}
    return ModelTotal(model=model, **figures, median_latency=percentile(0.5), p95_latency=percentile(0.95))
