"""What a set of calls adds up to, model by model. The console and the report both count with this."""

from collections import Counter
from collections.abc import Iterable, Mapping
from copy import copy

from attrs import Factory, astuple, define

from nullspace_actors.tables.calls import Attempt

OWN_MODEL = "A mind's own model"


@define
class ModelUse:
    calls: int = 0
    failed: int = 0  # or interrupted
    cost: int = 0  # of the others
    maybe_billed: int = 0  # for those that failed
    input_tokens: int = 0
    output_tokens: int = 0
    latencies_ms: list[int] = Factory(list)  # of those that did not fail
    served_by: Counter[str] = Factory(Counter)
    purposes: Counter[str] = Factory(Counter)
    differences: set[str] = Factory(set)

    def add(self, attempt: Attempt) -> None:
        self.calls += 1
        if attempt.status in ("failed", "interrupted"):
            self.failed += 1
            self.maybe_billed += attempt.cost
        else:
            self.cost += attempt.cost
            if attempt.latency_ms is not None:
                self.latencies_ms.append(attempt.latency_ms)
        self.input_tokens += attempt.input_tokens or 0
        self.output_tokens += attempt.output_tokens or 0
        if attempt.served_by:
            self.served_by[attempt.served_by] += 1
        self.purposes[attempt.purpose] += 1
        self.differences.update(attempt.differences)


def use_by_model(attempts: Iterable[Attempt], earlier: Mapping[str, ModelUse] | None = None) -> dict[str, ModelUse]:
    """`earlier` is what other attempts added up to. It is counted in, and left as it is."""
    uses = {model: ModelUse(*map(copy, astuple(use, recurse=False))) for model, use in (earlier or {}).items()}
    for attempt in attempts:
        if (model := attempt.model or OWN_MODEL) not in uses:
            uses[model] = ModelUse()
        uses[model].add(attempt)
    return uses
