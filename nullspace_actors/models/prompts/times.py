"""Times as a person would say them. They are absolute, so that a line stays the same from one prompt to the next."""

from datetime import datetime, timedelta
from functools import lru_cache

# Python's own names follow the locale, and a prompt must be the same on every machine.
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60), ("second", 1))


def now(t_ms: int, starts: datetime | None) -> str:
    """The sentence that tells the time."""
    if moment := _moment(t_ms, starts):
        return f"It is now {_date(moment)} {moment.year}, {_clock(moment)}."
    return f"It is now {_span(t_ms)} after the start." if t_ms >= 1000 else "It is now the start."


@lru_cache(4096)  # a message's time is said in every prompt that shows it
def when(t_ms: int, starts: datetime | None) -> str:
    """When something happened, such as `after 2 minutes` or `on Monday 1 March at 08:02`."""
    if starts and (moment := _moment(t_ms, starts)):
        year = "" if moment.year == starts.year else f" {moment.year}"
        return f"on {_date(moment)}{year} at {_clock(moment)}"
    return f"after {_span(t_ms)}" if t_ms >= 1000 else "at the start"


def _moment(t_ms: int, starts: datetime | None) -> datetime | None:
    try:
        return starts + timedelta(milliseconds=t_ms) if starts else None
    except OverflowError:  # the calendar ends with the year 9999
        return None


def _date(moment: datetime) -> str:
    return f"{_DAYS[moment.weekday()]} {moment.day} {_MONTHS[moment.month - 1]}"


def _clock(moment: datetime) -> str:
    return f"{moment.hour:02}:{moment.minute:02}" + (f":{moment.second:02}" if moment.second else "")


def _span(t_ms: int) -> str:
    left, parts = t_ms // 1000, []
    for unit, size in _UNITS:
        count, left = divmod(left, size)
        if count:
            parts.append(f"{count} {unit}{'' if count == 1 else 's'}")
    return " ".join(parts)
