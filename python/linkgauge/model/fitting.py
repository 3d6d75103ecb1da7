"""The EM loop: the model gives each pair's odds, its rivals temper them, and the counts refit the model."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from linkgauge.base.arrays import Floats, Integers, Mask, Rows
from linkgauge.model.classes import classes_for
from linkgauge.model.constants import LAST_SWEEPS, NEGLIGIBLE, NONE, ROUNDS, SWEEPS
from linkgauge.model.contest import Partners, Sizes
from linkgauge.model.convert import starting_agreement, to_agreement
from linkgauge.model.em import Estimator
from linkgauge.model.evidence import Counts, Evidence, Weighed, match_ratios
from linkgauge.model.parameters import Model
from linkgauge.model.propensity import Propensity
from linkgauge.model.stated import Stated
from linkgauge.pairs.scorer import Compared
from linkgauge.spec.assumptions import Assumptions


@dataclass(frozen=True)
class Doubtful:
    """The kept pairs that the rounds still visit, and what the others add up to."""

    weighed: Weighed
    index: Integers | slice
    """Their places among the kept pairs."""
    rows: Rows
    """Their records."""
    a: Rows
    b: Rows
    """Places in `rows`."""
    matches: Floats
    open: Floats
    """Per pattern, as in `Counts`."""
    partners: Floats
    """Per record."""
    matched: Floats
    """Per end, the units that have a partner."""


class Fitting:
    """One fit. With a given model, how matches agree stays as the model says."""

    def __init__(
        self,
        evidence: Evidence,
        model: Model | None,
        assumed: Assumptions,
        known: float | None,
        report: Callable[[int], None],
        rounds: int = ROUNDS,
    ) -> None:
        self.evidence, self.pairs, self.units = evidence, evidence.pairs, evidence.units
        kept, count = self.pairs.kept, len(self.pairs.records)
        one_file = len(self.pairs.records.files) == 1
        self.contest = Sizes(self.units) if one_file else Partners(self.units, self.pairs.exclusive)
        self.estimator = _estimator(evidence, model, assumed)
        self._bounds = (NONE, evidence.most_matches) if known is None else (max(known, NONE),) * 2
        self.matched, self._factors = np.full(2, self.estimator.matches), np.ones(count, np.float32)
        self._open: Floats = np.zeros(0)
        rows, none = np.arange(count, dtype=np.uint32), np.zeros(len(evidence.counts))
        aside = none, none, np.zeros(count), np.zeros(2)
        self._doubtful = Doubtful(evidence.kept, slice(None), rows, kept.a, kept.b, *aside)
        self.estimator.fit(self._expect(1), self._bounds)
        self._expect()
        self._first = self._probability, self._ratios
        self._set_aside()
        self._run(rounds - 1, report)

    def under(self, assumed: Assumptions) -> Self:
        """The fit of the same pairs under other assumptions."""
        rival = copy.copy(self)
        rival.estimator, rival._bounds = self.estimator.under(assumed), (NONE, self.evidence.most_matches)
        rival._run(ROUNDS // 2, lambda _done: None)
        return rival

    @property
    def probability(self) -> Floats:
        """Of each kept pair."""
        probability = self._first[0].copy()
        probability[self._doubtful.index] = self._probability
        return self.tempered(probability)

    def tempered(self, probability: Floats) -> Floats:
        """The assumption `coincidence` comes last, since a fit would only undo it."""
        return probability / (probability + (1 - probability) * self.estimator.assumed.coincidence)

    @property
    def odds(self) -> Floats:
        """Of each kept pair, if neither record matched any other."""
        ratios = self._first[1].copy()
        ratios[self._doubtful.index] = self._ratios
        if any(self.pairs.exclusive):
            ratios *= self._factors[self.pairs.kept.a] * self._factors[self.pairs.kept.b]
        return ratios / self.open_share

    @property
    def open_share(self) -> float:
        return self.contest.open_share(self.matched)

    @property
    def partners(self) -> Floats:
        """Per record, the sum of its pairs' probabilities."""
        partners = self._doubtful.partners.copy()
        partners[self._doubtful.rows] += self._partners
        return partners

    @property
    def unseen_odds(self) -> float:
        """That the search misses a match."""
        return self.estimator.unseen / max(1 - self.estimator.unseen, NEGLIGIBLE)

    def judge(self, others: Compared) -> Floats:
        """A pair that was not kept can be a match only as far as its records have no kept partner."""
        densities, partners = self.estimator.densities(others.patterns), self.partners
        odds = match_ratios(self.evidence.weigh(others), densities, self.evidence.frequencies.rarity)
        odds /= self.open_share * self.estimator.assumed.coincidence
        probability = odds / (1 + odds) * self.pairs.allows(others.a, others.b)
        for rows, exclusive in zip((others.a, others.b), self.pairs.exclusive, strict=True):
            probability *= np.clip(1 - partners[rows], 0, 1) ** exclusive
        return probability

    def _run(self, rounds: int, report: Callable[[int], None]) -> None:
        propensity = Propensity(self.pairs.records, self.pairs.exclusive)
        counts = self._expect()
        for turn in range(rounds):
            if (
                turn % 2 == 0
                and any(self.pairs.exclusive)
                and (factors := propensity.factors(self.partners)) is not None
            ):
                self._factors = factors
            self.estimator.fit(counts, self._bounds)
            self.estimator.refine(counts := self._expect())
            report(turn + 1)
        self._expect(LAST_SWEEPS)

    def _expect(self, sweeps: int = SWEEPS) -> Counts:
        doubtful, free, estimator = self._doubtful, self.open_share, self.estimator
        pairs = doubtful.weighed.pairs
        self._ratios = match_ratios(doubtful.weighed, estimator.densities(), self.evidence.frequencies.rarity)
        odds = self._ratios * (self._factors[pairs.a] * self._factors[pairs.b] / np.float32(free))
        # Within one file it follows from the units alone, so it is worked out once.
        if isinstance(self.contest, Partners) or len(self._open) != len(odds):
            self._open = self.contest.openness(
                doubtful.rows, doubtful.a, doubtful.b, odds, self.matched, sweeps
            )
        odds *= self._open
        self._probability = odds / (1 + odds)
        matches, open_pairs, self._partners = self._totals(True)
        if any(self.pairs.exclusive):
            self.matched = doubtful.matched + self._taken(self._partners, doubtful.partners[doubtful.rows])
        return Counts(self.evidence.counts, doubtful.open + open_pairs, doubtful.matches + matches, free)

    def _totals(self, counted: Mask | bool) -> tuple[Floats, Floats, Floats]:
        """The matches and the open pairs by pattern, and each record's partners."""
        doubtful, table, probability = self._doubtful, self.evidence.table, self._probability * counted
        pattern, votes, count = doubtful.weighed.pairs.pattern, doubtful.weighed.votes, len(doubtful.rows)
        matches = table.sum(pattern, votes * probability)
        others = table.sum(pattern, votes * (counted - probability) * self._open)
        ends = (doubtful.a, doubtful.b) if any(self.pairs.exclusive) else ()
        partners = sum((np.bincount(x, probability, count) + 0.0 for x in ends), np.zeros(count))
        return matches, matches + others, partners

    def _taken(self, partners: Floats, before: Floats) -> Floats:
        """Per end, the units that these partners add to those that have one."""
        rows = self._doubtful.rows
        taken = np.minimum(partners, np.maximum(1 - before, 0)) * self.units.vote[rows]
        first = np.searchsorted(rows, len(self.pairs.records.files[0]))
        return np.array([taken[:first].sum(), taken[first:].sum()])

    def _set_aside(self) -> None:
        """Leaves out the pairs that are beyond doubt, unless they keep a doubtful one from its records."""
        kept, probability = self.pairs.kept, self._probability
        doubtful, sure = probability > NEGLIGIBLE, probability > 1 - NEGLIGIBLE
        marked = np.zeros(len(self._factors), bool)
        if any(self.pairs.exclusive):
            marked[kept.a[doubtful & ~sure]] = marked[kept.b[doubtful & ~sure]] = True
        doubtful &= ~sure | marked[kept.a] | marked[kept.b]
        matches, open_pairs, partners = self._totals(~doubtful)
        weighed, matched = self.evidence.kept[doubtful], self._taken(partners, np.zeros(1))
        marked[weighed.pairs.a] = marked[weighed.pairs.b] = True
        place = marked.cumsum(dtype=np.uint32) - 1
        rows, a, b = np.flatnonzero(marked).astype(np.uint32), place[weighed.pairs.a], place[weighed.pairs.b]
        self._doubtful = Doubtful(
            weighed, np.flatnonzero(doubtful), rows, a, b, matches, open_pairs, partners, matched
        )


def _estimator(evidence: Evidence, model: Model | None, assumed: Assumptions) -> Estimator | Stated:
    pairs, u, first = evidence.pairs, evidence.frequencies.u, evidence.table.levels.first
    if pairs.hand_written:
        return Stated(evidence, assumed)
    given = to_agreement(model, pairs.scorer, u) if model else None
    classes = classes_for(pairs, u[first], given.unrelated if given else np.zeros((0, len(first)), bool))
    start = given or starting_agreement(pairs.scorer, u, classes, assumed)
    return Estimator(evidence, classes, start, assumed, learn=given is None)
