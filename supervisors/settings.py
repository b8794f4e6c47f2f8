"""The operator's settings that a worker needs."""

import math
import time
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

from attrs import Attribute, field, frozen

from nullspace_actors.errors import BadInput
from nullspace_actors.units import quote

Validator = Callable[[object, "Attribute[Any]", Any], None]


def must_be(expected: str, fits: Callable[[Any], bool], *, optional: bool = False) -> Validator:
    """An attrs validator that raises `BadInput`, naming the setting and what was expected."""

    def validate(_settings: object, setting: "Attribute[Any]", value: Any) -> None:
        if not (optional and value is None) and not fits(value):
            raise BadInput(f"the setting {setting.name} must be {expected}, not {quote(value)}")

    return validate


def whole_number(least: int, *, optional: bool = False) -> Validator:
    return must_be(f"a whole number from {least}", lambda v: _is_number(v, Integral) and v >= least, optional=optional)


def _is_number(value: Any, kind: type = Real) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


SECONDS = must_be("a number of seconds from 0", lambda value: _is_number(value) and value >= 0)
SOME_SECONDS = must_be("a number of seconds above 0", lambda value: _is_number(value) and 0 < value < math.inf)


@frozen(kw_only=True)
class RestartPolicy:
    """How often a crashed session is restored from the store. One that crashes more often is halted as `crashed`."""

    most_restarts: int = field(default=3, validator=whole_number(0))
    """How many times it may be restored within `within_s` seconds."""
    within_s: float = field(default=60.0, validator=SECONDS)


@frozen(kw_only=True)
class WorkerSettings:
    restart: RestartPolicy = field(
        default=RestartPolicy(), validator=must_be("a RestartPolicy", lambda value: isinstance(value, RestartPolicy))
    )
    """How often a session that crashes is restored."""
    live_sessions: int = field(default=10_000, validator=whole_number(1))
    """How many sessions are in memory at once. The rest wait for a place."""
    wall_time: Callable[[], float] = field(default=time.time, validator=must_be("a function", callable))
    """Gives the date in Unix seconds. A test may replace it."""
    poll_s: float = field(default=0.2, validator=SOME_SECONDS)
    """The seconds between looks for the commands of other processes."""
