"""Prometheus metrics of the calls that a worker makes, by model."""

import functools
from collections.abc import Callable, Iterator

from prometheus_client import Counter, Histogram, Metric

from nullspace_actors.models.call_records import CallOutcome, CallRecord
from nullspace_actors.sessions.live import LiveSession

_OWN_CALLS = "(own)"  # in place of a model, for the calls of a `CallingMind` or a `CallingRuntime`
_BUCKETS_S = (0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256)


class CallMetrics:
    def __init__(self) -> None:
        def counter(name: str, doc: str, *labels: str) -> Counter:
            return Counter(f"nullspace_{name}", doc, ("model", *labels), registry=None)

        self._calls = counter("calls", "Attempts at calls, by how they ended.", "status")
        self._errors = counter("call_errors", "Attempts that failed, other than those that were cancelled.")
        self._tokens = counter("call_tokens", "Tokens that the provider counted.", "type")
        self._cost = counter("call_cost_credits", "What the calls cost, or may have.")
        self._latency = Histogram(
            "nullspace_call_seconds", "The time to a reply or an error.", ("model",), registry=None, buckets=_BUCKETS_S
        )

    def watch_call(self, _session: LiveSession, _caller: str, call: CallRecord) -> Callable[[CallOutcome], None]:
        """Implements `CallWatcher`."""
        return functools.partial(self._count, call.model or _OWN_CALLS)

    def collect(self) -> Iterator[Metric]:
        for each in (self._calls, self._errors, self._tokens, self._cost, self._latency):
            yield from each.collect()

    def _count(self, model: str, outcome: CallOutcome) -> None:
        if not outcome.sent:
            return
        self._calls.labels(model, outcome.status).inc()
        self._errors.labels(model).inc(outcome.status == "failed")
        self._cost.labels(model).inc(outcome.cost)
        if outcome.usage:
            self._tokens.labels(model, "input").inc(outcome.usage.input_tokens)
            self._tokens.labels(model, "output").inc(outcome.usage.output_tokens)
        if outcome.latency_ms is not None:
            self._latency.labels(model).observe(outcome.latency_ms / 1000)
