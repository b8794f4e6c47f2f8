"""Intervals agree with SciPy and statsmodels, and cover the truth as often as they say."""

import random
from statistics import NormalDist, fmean
from types import SimpleNamespace

import numpy
import pytest
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from nullspace.research import Cell, Study
from nullspace.research.measures.intervals import t_quantile
from nullspace.research.measures.summary import estimate
from nullspace_console.rendering.studies import show_estimate


def study_of(*arms, paired=False):
    """Each arm is a list of cases, and each case a list of its replicates' values."""
    cells = [
        Cell("", arm, {"arm": arm}, replicate, True, {"y": value}, case=str(case) if len(cases) > 1 else None)
        for arm, cases in enumerate(arms)
        for case, values in enumerate(cases)
        for replicate, value in enumerate(values, 1)
    ]
    return Study(None, (), cells=tuple(cells), summary=tuple(estimate(cells)), paired=paired)


def draw(rng, cases, replicates, *, chance=False, effect=0.0, level=0.0, paired=False):
    """Two arms. Cases differ in their level and in their effect, and paired cells share most of their noise."""
    arms = [], []
    for _ in range(cases):
        own, gain = (rng.gauss(level, 1), rng.gauss(effect, 0.5)) if cases > 1 else (level, effect)
        noise = [rng.gauss(0, 1) for _ in range(replicates)]
        other = [0.8 * each + rng.gauss(0, 0.6) if paired else rng.gauss(0, 1) for each in noise]
        for arm, values in zip(arms, ([own + e for e in noise], [own + gain + e for e in other]), strict=True):
            arm.append([int(value > 0) if chance else value for value in values])
    return arms


def ends(result):
    return pytest.approx((result.low, result.high), abs=1e-7)


def clustered_mean(cases):
    """A regression on a constant, with errors clustered by case."""
    groups = numpy.repeat(range(len(cases)), len(cases[0]))
    model = OLS(numpy.ravel(cases).astype(float), numpy.ones(len(groups)))
    return model.fit(cov_type="cluster", cov_kwds={"groups": groups}, use_t=True)


@pytest.mark.parametrize("freedom", [1, 1.3, 2, 2.7, 9, 41.5, 99_999])
def test_the_quantile_of_t(freedom):
    assert t_quantile(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), abs=1e-7)


def test_a_mean_is_clustered_by_case():
    cases, _ = draw(random.Random(1), 7, 4)
    (found,) = study_of(cases).summary
    assert tuple(clustered_mean(cases).conf_int()[0]) == ends(found)
    assert (found.n, found.mean) == (28, pytest.approx(numpy.mean(cases)))


def test_a_case_with_fewer_values_counts_as_much():
    (found,) = study_of([[1.0, 1.0, 1.0], [4.0, None, None], [7.0, 7.0, None]]).summary
    assert (found.mean, found.n, found.missing) == (4, 6, 3)
    assert tuple(stats.ttest_1samp([1, 4, 7], 0).confidence_interval()) == ends(found)


def test_a_chance_is_clustered_by_case():
    cases, _ = draw(random.Random(2), 20, 6, chance=True)
    (found,) = study_of(cases).summary
    fit = clustered_mean(cases)
    chance = fit.params[0]
    effective = chance * (1 - chance) / fit.bse[0] ** 2 * (stats.norm.ppf(0.975) / stats.t.ppf(0.975, 19)) ** 2
    assert 20 < effective < 120
    assert proportion_confint(chance * effective, effective, method="wilson") == ends(found)


@pytest.mark.parametrize("replicates", [1, 5])
@pytest.mark.parametrize("right", [0, 6, 9])
def test_repeating_a_case_that_always_comes_out_the_same_adds_nothing(right, replicates):
    (found,) = study_of([[int(case < right)] * replicates for case in range(9)]).summary
    assert proportion_confint(right, 9, method="wilson") == ends(found)


def test_independent_means_get_welchs_interval():
    ([base], [values]) = draw(random.Random(3), 1, 9, effect=1)
    values = [3 * value for value in values[:5]]
    (found,) = study_of([base], [values]).contrasts
    assert tuple(stats.ttest_ind(values, base, equal_var=False).confidence_interval()) == ends(found)
    assert (found.axis, found.value, found.baseline, found.n, found.paired) == ("arm", 1, 0, 5, False)
    assert found.difference == pytest.approx(fmean(values) - fmean(base))


def test_paired_means_leave_out_a_cell_without_its_partner():
    ([base], [values]) = draw(random.Random(4), 1, 9, effect=1, paired=True)
    (found,) = study_of([[None, *base[1:]]], [[*values[:-1], None]], paired=True).contrasts
    assert tuple(stats.ttest_rel(values[1:-1], base[1:-1]).confidence_interval()) == ends(found)
    assert (found.n, found.paired) == (7, True)


def test_independent_chances_get_newcombes_interval():
    (found,) = study_of([[1] * 3 + [0] * 9], [[1] * 8 + [0] * 2]).contrasts
    assert confint_proportions_2indep(8, 10, 3, 12, method="newcomb") == ends(found)


def test_paired_chances_get_bonett_and_prices_interval():
    (found,) = study_of([[0] * 7 + [1] * 13], [[1] * 7 + [0] * 2 + [1] * 11], paired=True).contrasts
    padded = [1] * 8 + [-1] * 3 + [0] * 11
    assert stats.norm.interval(0.95, numpy.mean(padded), stats.sem(padded, ddof=0)) == ends(found)
    assert found.difference == 0.25


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("chance", [False, True])
def test_a_contrast_is_clustered_by_case(chance, paired):
    base, values = draw(random.Random(6), 8, 30, effect=0.5, chance=chance, paired=paired)
    (found,) = study_of(base, values, paired=paired).contrasts
    assert tuple(clustered_mean(numpy.subtract(values, base)).conf_int()[0]) == ends(found)


def test_chances_that_never_differ_still_leave_doubt():
    cases = [[1, 1, 1], [0, 0, 0], [1, 0, 1]]
    (found,) = study_of(cases, cases, paired=True).contrasts
    assert found.low < -0.2 < found.difference == 0 < 0.2 < found.high


@pytest.mark.parametrize("paired", [False, True], ids=["unpaired", "paired"])
@pytest.mark.parametrize("chance", [False, True], ids=["mean", "chance"])
@pytest.mark.parametrize(("cases", "replicates", "level"), [(1, 15, 0), (25, 1, 0), (6, 6, 0), (15, 3, 1.5)])
def test_intervals_cover_the_truth(cases, replicates, level, chance, paired):
    rng, trials, effect = random.Random(7), 400, 0.5
    truths = level, level + effect
    if chance:
        spreads = (2**0.5, 2.25**0.5) if cases > 1 else (1, 1)
        truths = [NormalDist().cdf(mean / spread) for mean, spread in zip(truths, spreads, strict=True)]
    means = differences = 0
    for _ in range(trials):
        arms = draw(rng, cases, replicates, chance=chance, effect=effect, level=level, paired=paired)
        study = study_of(*arms, paired=paired)
        means += study.summary[0].low <= truths[0] <= study.summary[0].high
        differences += study.contrasts[0].low <= truths[1] - truths[0] <= study.contrasts[0].high
    print(f"coverage: {means / trials:.3f} {differences / trials:.3f}")
    for covered in (means, differences):
        assert 0.92 <= covered / trials <= (0.999 if chance else 0.98)


def test_values_that_cancel_are_shown_as_zero():
    def shown(mean, low, high):
        return show_estimate(SimpleNamespace(mean=mean, low=low, high=high))

    assert shown(0.1 + 0.2 - 0.3, -2, 2) == "0 [-2, 2]"
    assert shown(2e-15, 2e-15, 2e-15) == "2e-15"
