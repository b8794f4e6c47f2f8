"""Time and money as people write them. Inside the runtime both are whole numbers."""

import re
from decimal import Decimal
from typing import Annotated

from nullspace_actors import limits
from nullspace_actors.errors import BadInput

Millis = Annotated[int, "milliseconds"]
Credits = Annotated[int, "credits"]

CREDITS_PER_DOLLAR = 1_000_000
HOUR_MS = 3_600_000

_UNIT_MS = {
    unit: size
    for units, size in [
        ("ms msec millisecond milliseconds", 1),
        ("s sec secs second seconds", 1_000),
        ("m min mins minute minutes", 60_000),
        ("h hr hrs hour hours", HOUR_MS),
        ("d day days", 24 * HOUR_MS),
    ]
    for unit in units.split()
}
_NUMBER = r"(?:\d{1,20}(?:\.\d{0,20})?|\.\d{1,20})(?:e[-+]?\d{1,2})?"
_SPAN = re.compile(rf"({_NUMBER})\s*([a-z]*)\s*")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[,_]\d{3})+(?:\.\d+)?")
_AMOUNT = re.compile(r"(\$?)\s*([^$\s]+)")


def parse_duration(written: str | float) -> int:
    """Milliseconds for a number of seconds, or for text such as `500ms`, `30 s` or `1h 30m`."""
    text = str(written).strip().lower()
    spans = _SPAN.findall(text) if len(text) < 100 and not _SPAN.sub("", text) else []
    if len(spans) == 1:
        spans = [(spans[0][0], spans[0][1] or "s")]
    if not spans or any(unit not in _UNIT_MS for _, unit in spans):
        raise BadInput(f"{quote(written)} is not a duration; write seconds, or 500ms, 30s, 5m, 2h, 1d")
    exact = sum(Decimal(number) * _UNIT_MS[unit] for number, unit in spans)
    if 0 < exact < 1 or exact > limits.DURATION_MS:
        raise BadInput(f"{quote(written)} is outside the range of durations, which is 1ms to 1,000 years")
    return round(exact)


def parse_credits(written: str | float) -> int:
    """Credits for a whole number of them, or for dollars such as `$2.50`."""
    match = _AMOUNT.fullmatch(str(written).strip().lower())
    sign, number = match.groups() if match else ("", "")
    if _GROUPED.fullmatch(number):
        number = number.replace(",", "").replace("_", "")
    if not re.fullmatch(_NUMBER, number):
        raise BadInput(f"{quote(written)} is not an amount; write whole credits (1000) or dollars ($2.50)")
    if not sign and re.fullmatch(r"\d*\.\d+", number) and isinstance(written, str) and len(number.split(".")[1]) > 1:
        raise BadInput(f"{quote(written)} could be credits or dollars; write whole credits, or ${number}")
    exact = Decimal(number) * (CREDITS_PER_DOLLAR if sign else 1)
    if exact > limits.CREDITS:
        raise BadInput(f"{quote(written)} is above the limit of {dollars(limits.CREDITS)}")
    if exact != int(exact):
        hint = "a credit is $0.000001" if sign else f"for dollars, write ${number}"
        raise BadInput(f"{quote(written)} is not a whole number of credits; {hint}")
    return int(exact)


def seconds(t_ms: int) -> float:
    """Whole seconds stay an int, so that they are written without a fraction."""
    return t_ms / 1000 if t_ms % 1000 else t_ms // 1000


def dollars(credits: int) -> str:
    whole, fraction = divmod(credits, CREDITS_PER_DOLLAR)
    return f"${whole:,}.{f'{fraction:06}'.rstrip('0'):0<2}"


def quote(value: object, most_chars: int = 60) -> str:
    """A value as an error message shows it: short, and with its control characters escaped."""
    text = repr(value[: most_chars + 1] if isinstance(value, str) else value)
    return text if len(text) <= most_chars else text[: most_chars - 3] + "..."


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
