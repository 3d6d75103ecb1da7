"""The mixture's arrays against sums that are spelt out."""

import math

import numpy as np
import pytest

import linkgauge as lg
from linkgauge.model.classes import Classes
from linkgauge.model.evidence import match_ratios
from linkgauge.model.roles import Roles


def test_a_pairs_odds_are_those_of_the_three_sorts():
    people = lg.datasets.two_files(1500, overlap=0.5)
    fitting = lg.link(people.a, people.b, id="id", compare=lg.datasets.COMPARE).linkage.job.fit.fittings[0]
    mixture, evidence, pairs = fitting.estimator.mixture, fitting.evidence, fitting.pairs.kept[np.arange(200)]
    shared, u = mixture.levels.split(mixture.shared), mixture.levels.split(mixture.u)
    densities, weighed = mixture.densities(pairs.patterns), evidence.weigh(pairs)
    for pair, ratio in enumerate(match_ratios(weighed, densities, evidence.frequencies.rarity)):
        levels, rarity = pairs.patterns[pairs.pattern[pair]], evidence.frequencies.rarity[pairs.a[pair]]
        shown = [f for f, level in enumerate(levels) if level < len(u[f])]
        in_class = [
            math.prod((u if unrelated[f] else shared)[f][levels[f]] for f in shown)
            for unrelated in mixture.classes.unrelated
        ]
        common = sum(rarity[f] * densities.coincides[pairs.pattern[pair], f] for f in shown if levels[f] == 0)
        related = np.dot(in_class, mixture.related) * math.exp(-common)
        chance = evidence.pair_count * math.prod(u[f][levels[f]] for f in shown)
        others = related + chance * weighed.commonness[pair]
        assert ratio == pytest.approx(np.dot(in_class, mixture.matches) / others, rel=1e-4)


def test_the_limits_of_a_worked_case():
    """The fields are a first name, a birth date and an address. Only the birth date is a witness."""
    own, none = np.array([True, True, False]), np.zeros(3, bool)
    unrelated = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1], [1, 1, 0]], bool)
    classes = Classes(unrelated, Roles(own, ~own, none, none, -5.0), True, ~unrelated[:, 1])
    usual, most = classes.expected(np.array([1000.0, 100, 10, 200, 0, 0]), lg.Assumptions())
    assert usual.tolist() == pytest.approx([1000, 20, 20, 300, 200 * 0.1, 1000 * 0.1 * 0.01])
    assert most.tolist() == pytest.approx([math.inf, 500, 60, math.inf, 20 * 2**1.5, 2**1.5])
