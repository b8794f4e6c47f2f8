"""95% confidence intervals. SciPy would make the base install many times larger, for one quantile."""

import math
from collections.abc import Sequence
from functools import cache
from statistics import NormalDist, fmean

LEVEL = 0.95
_Z = NormalDist().inv_cdf((1 + LEVEL) / 2)


def wilson(successes: float, trials: int) -> tuple[float, float]:
    """For a chance. Unlike the usual interval, it keeps a width when every trial came out the same."""
    centre = successes + _Z**2 / 2
    half = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4)
    low, high = ((centre + side) / (trials + _Z**2) for side in (-half, half))
    return low if successes else 0.0, high if successes < trials else 1.0


def student(values: Sequence[float]) -> tuple[float, float]:
    """For the mean of two values or more."""
    mean, half = fmean(values), t_quantile(len(values) - 1) * deviation(values) / math.sqrt(len(values))
    return mean - half, mean + half


def deviation(values: Sequence[float]) -> float:
    mean = fmean(values)
    return math.hypot(*(value - mean for value in values)) / math.sqrt(len(values) - 1)


@cache
def t_quantile(freedom: int) -> float:
    low, high = _Z, 13.0
    while high - low > 1e-10:
        middle = (low + high) / 2
        low, high = (middle, high) if _within(middle, freedom) < LEVEL else (low, middle)
    return high


def _within(t: float, freedom: int) -> float:
    """The chance that Student's t lies within ±t, which is a finite series for whole degrees of freedom."""
    angle, odd = math.atan(t / math.sqrt(freedom)), freedom % 2
    cosine = math.cos(angle)
    term, total = cosine**odd, 0.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * total) * 2 / math.pi if odd else math.sin(angle) * total
