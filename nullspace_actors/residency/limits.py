"""How much one run may do. These bound execution; money is the budget's concern."""

from typing import Any

import attrs

from nullspace_actors.errors import BadInput

LONGEST_SECONDS = 10 * 365 * 86_400


def to_ms(seconds: float) -> int:
    return round(seconds * 1000)


def _count(_: object, field: "attrs.Attribute[int]", value: object) -> None:
    if type(value) is not int or value < 1:
        raise BadInput(f"{field.name} must be a whole number of at least 1, not {value!r}")


def _duration(_: object, field: "attrs.Attribute[Any]", value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0.001 <= value <= LONGEST_SECONDS:
        raise BadInput(f"{field.name} must be a number of seconds from 0.001 to ten years, not {value!r}")


@attrs.frozen(kw_only=True)
class Limits:
    """The bounds on one run of a resident. Durations are seconds."""

    max_steps: int = attrs.field(default=20, validator=_count)
    """A run yields after this many steps."""
    max_decisions: int = attrs.field(default=40, validator=_count)
    """This many decisions with no step and no wait block the resident."""
    max_run: float = attrs.field(default=120, validator=_duration)
    """After this long, a run yields or, if it has completed no step, is blocked."""
    max_step: float = attrs.field(default=30, validator=_duration)
    """A decision or step that takes longer blocks the resident."""
    lease: float = attrs.field(default=60, validator=_duration)
    """How long the lease lasts after each renewal. It must be above `max_step`."""

    def __attrs_post_init__(self) -> None:
        if to_ms(self.lease) <= to_ms(self.max_step):
            raise BadInput(
                f"lease ({self.lease:g} s) must be longer than max_step ({self.max_step:g} s), "
                "or it could expire while a step is running"
            )
