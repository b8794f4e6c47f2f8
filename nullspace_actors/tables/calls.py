"""The row of the `calls` table. It comes from the record of calls, not from the log."""

from typing import Literal

from attrs import frozen

from nullspace_actors.state.rows import Timed
from nullspace_actors.units import Credits, Millis

CALLS = "calls"
Purpose = Literal["turn", "decision", "question", "judge", "narrator", "mind"]
AttemptStatus = Literal["answered", "truncated", "refused", "failed", "interrupted"]


@frozen(kw_only=True)
class Attempt(Timed):
    """One attempt at a model call, with its tokens, cost and latency. A row of the table `calls`."""

    t_ms: Millis
    caller: str
    purpose: Purpose
    number: int
    model: str | None
    served_by: str | None
    status: AttemptStatus
    input_tokens: int | None
    cached_tokens: int | None
    output_tokens: int | None
    reasoning_tokens: int | None
    cost: Credits
    latency_ms: Millis | None
    schema_sent: bool | None
    differences: tuple[str, ...]
    error: str | None
    question: str | None = None
