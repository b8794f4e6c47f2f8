"""The four ways in which a run ends, and the exceptions that carry one of them out of a rule or a callback.

`reason` is a short code, except on `Waiting`, where it is the resident's own words. `detail` is for people.
"""

from typing import ClassVar

import attrs


@attrs.frozen
class Yielded:
    """The run did its share of work. The host may start the next one at once."""

    kind: ClassVar[str] = "yielded"
    uncertain: ClassVar[bool] = False
    reason: str
    detail: str = ""


@attrs.frozen
class Waiting:
    """The resident chose to wait: until `wake_at` (seconds, on its clock) or, with None, for a message alone."""

    kind: ClassVar[str] = "waiting"
    uncertain: ClassVar[bool] = False
    detail: ClassVar[str] = ""
    reason: str
    wake_at: float | None = None


@attrs.frozen
class Stopped:
    """The run has lost its right to act. If `uncertain`, it may be acting still, and its lease is left to expire."""

    kind: ClassVar[str] = "stopped"
    reason: str
    detail: str = ""
    uncertain: bool = False


@attrs.frozen
class Blocked:
    """The resident cannot go on until the operator starts it. `uncertain` is as on `Stopped`."""

    kind: ClassVar[str] = "blocked"
    reason: str
    detail: str = ""
    uncertain: bool = False


Result = Yielded | Waiting | Stopped | Blocked
"""How a resident's run ended. Each kind has `kind`, `reason`, `detail` and `uncertain`."""


@attrs.frozen
class Interrupted:
    """What the record says of a run whose process shut down or died. No caller ever gets it back."""

    kind: ClassVar[str] = "interrupted"
    reason: str
    detail: str = ""
    uncertain: bool = False


class Refused(Exception):
    """The run may not go on. A runtime lets this pass, and may raise it with a `Blocked` of its own."""

    def __init__(self, result: Yielded | Stopped | Blocked) -> None:
        super().__init__(f"{result.reason}: {result.detail}")
        self.result = result


class ResidencyStopped(Refused):
    """The answer to every write that follows a stop."""

    code: ClassVar[str] = "RESIDENCY_STOPPED"

    def __init__(self, detail: str = "the operator stopped this resident", *, uncertain: bool = False) -> None:
        super().__init__(Stopped("operator_stop", detail, uncertain))
        self.args = (f"{self.code}: {detail}",)


class NotSent(Exception):
    """A receiver raises this when it is certain that it did not take the publication, and never will."""
