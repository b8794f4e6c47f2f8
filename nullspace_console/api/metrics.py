"""Prometheus metrics. They are gathered when asked for, so they cost a resting worker nothing."""

from collections.abc import Iterable, Iterator, Mapping

from attrs import frozen
from prometheus_client import Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from nullspace_console.api.backend import Backend

Sample = tuple[tuple[str, ...], float]


@frozen
class WorkerCollector:
    backend: Backend
    counts: Mapping[str, int]
    paid_on: bool
    spent: int
    cap: int | None

    def collect(self) -> Iterator[Metric]:
        by_state = [((state,), count) for state, count in self.counts.items() if state != "total"]
        answers = [((route, str(status)), count) for (route, status), count in self.backend.answers.items()]
        yield _family("sessions", "Stored sessions.", by_state, ("state",))
        yield _family("paid_execution", "1 while paid execution is on.", int(self.paid_on))
        yield _family("spent_credits", "What counts against the spending cap.", self.spent)
        yield _family("cap_credits", "The spending cap.", [] if self.cap is None else self.cap)
        yield _family("streams", "Open event streams.", self.backend.streams)
        yield _family("http_requests_total", "Answered API requests.", answers, ("route", "status"))
        if counters := self.backend.counters:
            turns = [((status,), count) for status, count in counters.turns.items()]
            yield _family("sessions_in_memory", "Sessions that this worker holds.", len(self.backend.host.held))
            yield _family("turns_total", "Turns that this worker committed.", turns, ("status",))
            yield _family("events_total", "Events that this worker committed.", counters.events)
            yield _family("commits_total", "Batches that this worker committed.", counters.commits)
            in_flight = self.backend.host.worker.budget.calls.in_flight
            yield _family("calls_in_flight", "Calls that have left this worker and not ended.", in_flight)
            yield from self.backend.calls.collect()
        yield from ProcessCollector(registry=None).collect()


def _family(name: str, doc: str, values: float | Iterable[Sample], labels: tuple[str, ...] = ()) -> Metric:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    metric = kind(f"nullspace_{name}", doc, labels=labels)
    for label_values, value in [((), values)] if isinstance(values, int | float) else values:
        metric.add_metric(label_values, value)
    return metric
