"""A model written by hand, whose weights are taken at their word."""

import copy
from typing import Self

import numpy as np

from linkgauge.base.arrays import Patterns
from linkgauge.model.agreement import Agreement
from linkgauge.model.constants import MOST_LOG, NEGLIGIBLE, NONE
from linkgauge.model.convert import independent_agreement
from linkgauge.model.evidence import Counts, Densities, Evidence
from linkgauge.spec.assumptions import Assumptions


class Stated:
    """It stands in for `Estimator`, and fits only the number of matches."""

    def __init__(self, evidence: Evidence, assumed: Assumptions) -> None:
        self.evidence, self.assumed, table = evidence, assumed, evidence.table
        self.matches, self._bounds = min(evidence.units.counts) / 2, (NONE, evidence.most_matches)
        chances = table.base * self.agreement().chance(table.patterns)
        self.unseen = float(1 - chances @ table.visibility / chances.sum())

    def under(self, assumed: Assumptions) -> Self:
        rival = copy.copy(self)
        rival.assumed = assumed
        return rival

    def agreement(self) -> Agreement:
        return independent_agreement(self.evidence.pairs.scorer)

    def densities(self, patterns: Patterns | None = None) -> Densities:
        patterns = self.evidence.table.patterns if patterns is None else patterns
        ratios = np.exp(self.evidence.pairs.scorer.pattern_weights(patterns).clip(-MOST_LOG, MOST_LOG))
        none, chance = np.zeros(len(patterns)), np.full(len(patterns), self.evidence.pair_count)
        return Densities(self.matches * ratios, none, chance, none, np.zeros(patterns.shape))

    def fit(self, counts: Counts, bounds: tuple[float, float]) -> None:
        self._bounds = bounds
        self.refine(counts)

    def refine(self, counts: Counts) -> None:
        self.matches = float(np.clip(counts.matches.sum() / max(1 - self.unseen, NEGLIGIBLE), *self._bounds))
