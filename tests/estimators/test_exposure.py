import numpy as np
import pytest
from scipy.optimize import fsolve

from linkgauge.base.errors import SpecError
from linkgauge.base.estimate import Estimate
from linkgauge.estimators import fit_exposure

NAMES, DATES = 3000, 1500


def others_like(codes):
    _, group, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    return sizes[group] - 1


def people(seed, size=20_000, *, rate=lambda name: 0.05, clustered=0.0, heaped=0.0, copies=1):
    """Names by Zipf's law. A share `clustered` are born in a stretch of dates that goes with their name."""
    rng = np.random.default_rng(seed)
    shares = 1 / np.arange(5, NAMES + 5)
    name = rng.choice(NAMES, size, p=shares / shares.sum())
    date = rng.integers(DATES, size=size)
    date = np.where(rng.random(size) < clustered, date % (DATES // 10) * 10 + name % 10, date)
    date[rng.random(size) < heaped] = DATES
    person = np.concatenate([np.arange(size), *[np.flatnonzero(rng.random(size) < rate(name))] * copies])
    return name[person], date[person], person


def counts(name, date):
    key = name * (DATES + 1) + date
    return others_like(key), others_like(name), others_like(date), len(name) - 1, key


def holds(estimate, truth):
    return estimate.low <= truth <= estimate.high


def slow_true_links(n, first, second, others, *, free):
    a, b = first - n, second - n
    e = a * b / (others - a - b - n)
    fitted = a >= np.quantile(a, 0.25, method="inverted_cdf")
    z = a * e[fitted].sum() / a[fitted].sum()

    def equations(x):
        p, c = x
        r = n - p - c * e
        return [r[fitted].sum() if free else c - 1, (r / (p + c * z))[fitted].sum()]

    p, c = fsolve(equations, np.polyfit(e, n, 1)[::-1])
    return p + (n - p - c * e) * p / (p + c * z)


@pytest.mark.parametrize("clustered", [0.0, 0.4])
def test_it_agrees_with_the_equations_solved_record_by_record(clustered):
    name, date, _ = people(1, clustered=clustered)
    given, strata = counts(name, date), np.digitize(name, [10, 100])
    fit, slow = fit_exposure(*given, strata), slow_true_links(*given[:4], free=clustered > 0)
    assert fit.p_bar.estimate == pytest.approx(slow.mean())
    assert fit.precision.estimate == pytest.approx(slow.sum() / given[0].sum())
    for label, part in fit.by_stratum.items():
        assert part.p_bar.estimate == pytest.approx(slow[strata == label].mean())
    assert fit.pool([0, 2]).p_bar.estimate == pytest.approx(slow[strata != 1].mean())


@pytest.mark.parametrize("options", [{}, {"copies": 2}, {"heaped": 0.01}])
def test_intervals_hold_the_truth_and_are_no_wider_than_they_need_be(options):
    errors, margins = [], []
    for seed in range(40):
        name, date, person = people(seed, **options)
        fit = fit_exposure(*counts(name, date))
        errors.append(fit.p_bar.estimate - others_like(person).mean())
        margins.append(fit.p_bar.high - fit.p_bar.estimate)
    assert np.mean(np.abs(errors) <= margins) >= 0.875
    assert np.mean(margins) < 4 * np.std(errors)


def test_pooling_strata_is_the_same_as_giving_them_one_label():
    name, date, _ = people(2)
    given = counts(name, date)
    pooled = fit_exposure(*given, np.digitize(name, [10, 100])).pool([1, 2])
    assert pooled == fit_exposure(*given, np.digitize(name, [10])).by_stratum[1]


@pytest.mark.parametrize("options", [{"clustered": 0.4}, {"rate": lambda name: 0.02 + 0.2 * (name < 20)}])
def test_where_the_plain_estimate_disagrees_the_interval_spans_both(options):
    name, date, person = people(3, 50_000, **options)
    fit = fit_exposure(*counts(name, date))
    assert "disagree" in fit.warnings[-1]
    assert holds(fit.p_bar, fit.plain)
    assert holds(fit.p_bar, others_like(person).mean())


def test_the_order_of_the_parts_does_not_matter():
    links, first, second, *rest = counts(*people(4)[:2])
    assert fit_exposure(links, second, first, *rest) == fit_exposure(links, first, second, *rest)


def test_independent_parts_give_no_warning():
    assert fit_exposure(*counts(*people(4)[:2])).warnings == ()


@pytest.mark.parametrize("second", [np.zeros_like, lambda name: name % DATES, lambda name: name // 10])
def test_a_second_part_that_adds_nothing_is_not_identified(second):
    name = people(5)[0]
    fit = fit_exposure(*counts(name, second(name)))
    assert not fit.identified
    assert "do not identify" in fit.warnings[0]
    assert (fit.precision.low, fit.precision.high) == (0, 1)


def test_one_giant_component_is_not_identified():
    given = counts(*people(6)[:2])
    assert "one component" in fit_exposure(*given[:4], np.zeros_like(given[4])).warnings[0]


def test_without_links_precision_is_undefined():
    fit = fit_exposure([0, 0, 0], [1, 1, 0], [0, 1, 1], 2, [0, 1, 2])
    assert (fit.p_bar, fit.precision) == (Estimate(0, 0, 0), Estimate())


def test_tiny_files_give_ordered_intervals():
    rng = np.random.default_rng(7)
    for size in rng.integers(1, 40, 100):
        name, date, strata = rng.integers(rng.integers(1, 9), size=(3, size))
        fit = fit_exposure(*counts(name, date), strata)
        for part in (fit, *fit.by_stratum.values()):
            assert 0 <= part.p_bar.low <= part.p_bar.estimate <= part.p_bar.high <= part.mean_links


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([], [], [], 0, []), "one or more"),
        (([0.5], [1], [1], 5, [0]), "whole number"),
        (([1, 1], [1], [1, 1], 5, [0, 0]), "first has 1"),
        (([2], [1], [2], 5, [0]), "links <= first"),
        (([0], [4], [4], 5, [0]), "<= others"),
        (([0], [0], [0], 2**70, [0]), "others must be"),
    ],
)
def test_impossible_counts_are_refused(arguments, message):
    with pytest.raises(SpecError, match=message):
        fit_exposure(*arguments)


def test_an_unknown_stratum_cannot_be_pooled():
    with pytest.raises(SpecError, match="strata"):
        fit_exposure([0], [0], [0], 0, [0], [3]).pool([4])
