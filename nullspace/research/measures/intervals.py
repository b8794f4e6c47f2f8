"""95% confidence intervals. SciPy would make the base install many times larger, for one quantile."""

import math
from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist, fmean

LEVEL = 0.95
_Z = NormalDist().inv_cdf((1 + LEVEL) / 2)

Interval = tuple[float, float]


def wilson(successes: float, trials: float) -> Interval:
    """For a chance. Unlike the usual interval, it keeps a width when every trial came out the same."""
    centre = successes + _Z**2 / 2
    half = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4)
    low, high = ((centre + side) / (trials + _Z**2) for side in (-half, half))
    return low if successes else 0.0, high if successes < trials else 1.0


def clustered_wilson(shares: Sequence[float], trials: int) -> Interval:
    """For the mean of several clusters' shares: Wilson's, on Korn and Graubard's effective number of trials.

    That is at least one trial for each cluster, and at most the trials that there were.
    """
    chance, clusters = fmean(shares), len(shares)
    effective = float(clusters)
    if 0 < chance < 1 and 1 < clusters < trials:
        variance = deviation(shares) ** 2 / clusters * (t_quantile(clusters - 1) / _Z) ** 2
        effective = min(max(chance * (1 - chance) / variance, clusters), trials) if variance else trials
    return wilson(chance * effective, effective)


def student(values: Sequence[float]) -> Interval:
    """For the mean of two values or more."""
    mean, half = fmean(values), t_quantile(len(values) - 1) * deviation(values) / math.sqrt(len(values))
    return mean - half, mean + half


def welch(values: Sequence[float], baseline: Sequence[float]) -> Interval:
    """For the difference of two independent means, each of two values or more."""
    difference = fmean(values) - fmean(baseline)
    one, other = (deviation(side) / math.sqrt(len(side)) for side in (values, baseline))
    if not (error := math.hypot(one, other)):
        return difference, difference
    freedom = 1 / ((one / error) ** 4 / (len(values) - 1) + (other / error) ** 4 / (len(baseline) - 1))
    half = t_quantile(freedom) * error
    return difference - half, difference + half


def newcombe(values: Sequence[float], baseline: Sequence[float]) -> Interval:
    """For the difference of two independent chances, from Wilson's interval for each. The values are 0 or 1."""
    chance, (low, high) = fmean(values), wilson(sum(values), len(values))
    base, (base_low, base_high) = fmean(baseline), wilson(sum(baseline), len(baseline))
    difference = chance - base
    return (
        difference - math.hypot(chance - low, base_high - base),
        difference + math.hypot(high - chance, base - base_low),
    )


def bonett_price(differences: Sequence[float]) -> Interval:
    """For the difference of two paired chances: Wald's, with one more pair that differs each way."""
    pairs = len(differences) + 2
    gained, lost = ((differences.count(change) + 1) / pairs for change in (1, -1))
    half = _Z * math.sqrt((gained + lost - (gained - lost) ** 2) / pairs)
    return max(gained - lost - half, -1.0), min(gained - lost + half, 1.0)


def deviation(values: Sequence[float]) -> float:
    mean = fmean(values)
    return math.hypot(*(value - mean for value in values)) / math.sqrt(len(values) - 1)


@lru_cache(maxsize=1_024)
def t_quantile(freedom: float) -> float:
    low, high = _Z, 13.0
    while high - low > 1e-10:
        middle = (low + high) / 2
        low, high = (middle, high) if _within(middle, freedom) < LEVEL else (low, middle)
    return high


def _within(t: float, freedom: float) -> float:
    """The chance that Student's t lies within ±t: its density there, times 2t and a hypergeometric series."""
    power, ratio = (freedom + 1) / 2, t * t / (freedom + t * t)
    scale = math.lgamma(power) - math.lgamma(freedom / 2) - math.log(freedom * math.pi) / 2
    density = math.exp(scale - power * math.log1p(t * t / freedom))
    term, series, index = 1.0, 0.0, 0
    while term > 1e-16 * series:
        series += term
        term *= ratio * (power + index) / (1.5 + index)
        index += 1
    return 2 * t * density * series
