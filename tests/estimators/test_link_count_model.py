"""Equation 6, and fits to counts whose parameters are known."""

import json

import numpy as np
import pytest

import linkgauge as lg
from linkgauge.estimators import fit_link_counts, link_count_pmf

CENSUS = [1659, 53951, 6875, 603, 62, 5]


def draw(size, p, nu1, nu2, seed=0):
    random = np.random.default_rng(seed)
    return random.binomial(1, p, size) + random.poisson(nu1, size) + 2 * random.poisson(nu2, size)


@pytest.mark.parametrize(
    ("arguments", "chance"),
    [
        ((0, 0.04, 0.1, 0.002), 0.866908369602121746),
        ((2, 0.5, 1, 0.5), 0.223130160148429829),
        ((5, 0.2, 2, 0.25), 0.0811134865690680958),
        ((1000, 0.3, 800, 100), 0.0115157963929465813),
        ((1, 0.3, 0, 0), 0.3),
    ],
)
def test_equation_6(arguments, chance):
    assert link_count_pmf(*arguments) == pytest.approx(chance, rel=1e-10)


def test_the_distribution_has_its_mass_and_mean():
    chances = link_count_pmf(np.arange(80), 0.3, 4, 2)
    assert (chances.sum(), chances @ np.arange(80)) == pytest.approx((1, 8.3))


@pytest.mark.parametrize(("size", "lost", "precision"), [(1, 0.03007, 0.8778), (2, 0.02994, 0.8779)])
def test_the_two_file_example(size, lost, precision):
    fit = fit_link_counts(histogram=CENSUS, two_files=True, components=size)
    assert 1 - fit.p_bar.estimate == pytest.approx(lost, abs=1e-5)
    assert fit.precision.estimate == pytest.approx(precision, abs=1e-4)
    assert fit.identified == (size == 2)


@pytest.mark.parametrize("truth", [(0.04, 0.01, 0.0005), (0.3, 0.2, 0.02), (0.8, 1.0, 0.3)])
def test_the_maximum_of_exact_counts_is_the_truth(truth):
    histogram = np.round(1e10 * link_count_pmf(np.arange(40), *truth))
    (found,) = fit_link_counts(histogram=histogram, components=1).components
    assert (found.p, found.nu1, found.nu2) == pytest.approx(truth, rel=2e-3)


@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_a_mixture_is_found_where_one_component_is_rejected(criterion):
    counts = np.append(draw(160_000, 0.6, 0.1, 0.01), draw(40_000, 0.6, 2, 0.2, seed=1))
    fit = fit_link_counts(counts, criterion=criterion)
    assert sorted(each.weight for each in fit.components) == pytest.approx([0.2, 0.8], abs=0.02)
    assert 0.58 < fit.p_bar.low < 0.6 < fit.p_bar.high < 0.62
    assert fit.histogram["expected"].sum() == pytest.approx(200_000, abs=5)
    assert json.loads(json.dumps(fit.to_json(), allow_nan=False))["identified"]
    homogeneous = fit_link_counts(counts, components=1)
    assert homogeneous.goodness.p_value < 1e-6
    assert (homogeneous.p_bar.low, homogeneous.p_bar.high) == (0, 1)


def test_components_may_have_their_own_p():
    chances = 0.7 * link_count_pmf(np.arange(30), 0.9, 0.1, 0) + 0.3 * link_count_pmf(
        np.arange(30), 0.5, 2, 0
    )
    fit = fit_link_counts(histogram=np.round(1e9 * chances), components=2, two_files=True, shared_p=False)
    assert sorted(each.p for each in fit.components) == pytest.approx([0.5, 0.9], abs=0.02)


def test_intervals_cover_although_linked_records_share_their_counts():
    covered = 0
    for seed in range(30):
        random = np.random.default_rng(seed)
        units = random.integers(0, 400_000, 40_000)
        fit = fit_link_counts(lg.kernels.count_links(np.append(units, units[:4_000])), components=1)
        covered += fit.identified and fit.p_bar.low <= 8 / 44 <= fit.p_bar.high
    assert covered >= 26


@pytest.mark.parametrize("counts", [draw(2_000, 0.3, 8, 0), [0, 1, 1, 0], [500] * 501])
def test_counts_that_say_little_give_no_confident_figure(counts):
    fit = fit_link_counts(counts)
    assert not fit.identified
    assert fit.p_bar.high - fit.p_bar.low >= 0.5
    assert "not identified" in repr(fit)


def test_without_links_precision_is_undefined():
    assert fit_link_counts([0, 0]).p_bar == lg.Estimate(0, 0, 0)
    assert fit_link_counts([0, 0]).precision == fit_link_counts([]).p_bar == lg.Estimate()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"counts": [1], "histogram": [1]},
        {"counts": [-1]},
        {"counts": [0.5]},
        {"counts": [[1]]},
        {"counts": [1], "components": 0},
        {"counts": [1], "criterion": "best"},
    ],
)
def test_bad_arguments(options):
    with pytest.raises(lg.SpecError):
        fit_link_counts(**options)
