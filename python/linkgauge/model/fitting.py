"""The EM loop: the model gives each pair's odds, its rivals temper them, and the counts refit the model."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from linkgauge.base.arrays import Floats, Integers, Mask
from linkgauge.model.agreement import Agreement
from linkgauge.model.classes import classes_for
from linkgauge.model.contest import Partners, Sizes
from linkgauge.model.convert import starting_agreement, to_agreement
from linkgauge.model.frequencies import unit_frequencies
from linkgauge.model.joint import Joint
from linkgauge.model.mixture import Counts, Densities, Mixture
from linkgauge.model.parameters import Model
from linkgauge.model.propensity import Propensity
from linkgauge.model.table import Table
from linkgauge.model.units import Units
from linkgauge.pairs.pairs import Pairs
from linkgauge.pairs.scorer import Compared
from linkgauge.spec.assumptions import Assumptions

NEGLIGIBLE = 1e-5
"""A pair whose probability is this near to 0 or 1 after the first round is left out of the later ones."""
ROUNDS, MISFIT_ROUNDS = 6, 3


@dataclass(frozen=True)
class Weighed:
    """Pairs, with what their values add to their pattern's evidence."""

    pairs: Compared
    votes: Floats
    rarity: Floats
    """Against a coincidence in every field, less the part that one field's agreeing explains of another's."""
    near: Floats
    """The part of the rarity that comes from values that are not equal."""

    def __getitem__(self, chosen: Mask) -> "Weighed":
        return Weighed(self.pairs[chosen], self.votes[chosen], self.rarity[chosen], self.near[chosen])


class Fitting:
    """The state of one fit. With a given model, how matches agree stays as the model says."""

    def __init__(
        self,
        pairs: Pairs,
        table: Table,
        joint: Joint,
        units: Units,
        model: Model | None,
        assumed: Assumptions,
        known: float | None,
    ) -> None:
        self.pairs, self.table, self.joint, self.units, self.assumed, self.known = (
            pairs,
            table,
            joint,
            units,
            assumed,
            known,
        )
        self.learn, self.frequencies = model is None, unit_frequencies(pairs, units)
        self.contest = Sizes(units) if len(pairs.records.files) == 1 else Partners(units, pairs.exclusive)
        u = self.frequencies.u
        start = to_agreement(model, pairs.scorer, u) if model else None
        needed = start.unrelated if start else np.zeros((0, len(table.levels.first)), bool)
        classes = classes_for(pairs, u[table.levels.first], needed)
        self.mixture = Mixture(
            table,
            classes,
            start or starting_agreement(pairs.scorer, u, classes, assumed),
            units.pairs,
            self.frequencies.rarity[table.rows],
            joint.log_lifts(table.patterns, table.rows),
        )
        self.all = self.doubtful = self.weigh(pairs.kept)
        kept = pairs.kept
        # Pairs that the search left out for a plainly better rival are non-matches all the same.
        outclassed = kept.scanned - np.bincount(kept.pattern, minlength=len(kept.scanned))
        self._pairs = table.sum(kept.pattern, self.all.votes) + np.pad(
            outclassed, (0, len(table.patterns) - len(outclassed))
        )
        self.mixture.begin(self._pairs, assumed, self.contest.most)
        self.matched = (float(self.mixture.matches.sum()),) * 2
        self.factors = np.ones(len(pairs.records), np.float32)
        self._settled = (
            np.zeros(len(table.patterns)),
            np.zeros(len(table.patterns)),
            np.zeros(len(pairs.records)),
        )
        self.index: Integers = np.arange(len(kept))

    def weigh(self, pairs: Compared) -> Weighed:
        equal = (pairs.patterns == 0).astype(np.float32)
        rarity, gain = (self._sum(x, equal, pairs) for x in (self.frequencies.rarity, self.frequencies.gain))
        return Weighed(
            pairs,
            self.units.votes(pairs.a, pairs.b),
            self.joint.offsets(pairs) + gain,
            pairs.rarity + gain - rarity,
        )

    def ratios(self, weighed: Weighed, densities: Densities) -> Floats:
        """Per pair, the density of matches over that of non-matches."""
        pairs, count = weighed.pairs, len(weighed.pairs.patterns)
        coincides = (densities.coincides[:count] * (pairs.patterns == 0)).astype(np.float32)
        near = (pairs.patterns > 0) & (pairs.patterns < [x.different for x in self.pairs.records.fields])
        near_share = (
            (densities.coincides[:count] * near).sum(axis=1) / np.maximum(near.sum(axis=1), 1)
        ).astype(np.float32)
        related = (
            self._sum(self.frequencies.rarity, coincides, pairs) + near_share[pairs.pattern] * weighed.near
        )
        matches = densities.matches + 1e-300
        others = (densities.chance / matches)[pairs.pattern] * np.exp(-weighed.rarity.clip(-80, 80))
        others += (densities.related / matches)[pairs.pattern] * np.exp(-related.clip(-80, 80))
        return 1 / (others * self.assumed.coincidence + densities.lookalikes[pairs.pattern] + 1e-100)

    def run(self, rounds: int, report: Callable[[int], None]) -> None:
        propensity = Propensity(self.pairs.records, self.pairs.exclusive)
        counts = self._expect()
        for turn in range(rounds):
            self.mixture.fit(counts, self.assumed, self.contest.most, learn=self.learn)
            if self.known is not None:
                self.mixture.matches = (
                    self.mixture.matches * max(self.known, 1e-6) / self.mixture.matches.sum()
                )
            for _ in range(MISFIT_ROUNDS):
                counts = self._expect()
                self.mixture.allow_for_misfit(counts, self.assumed)
            if self.doubtful is self.all:
                self._settle()
            if (
                turn < rounds - 1
                and turn % 2 == 0
                and (factors := propensity.factors(self.partners)) is not None
            ):
                self.factors = factors
            report(turn + 1)
        self._expect()

    def under(self, assumed: Assumptions) -> Self:
        """The fit of the same pairs under other assumptions."""
        rival = copy.copy(self)
        rival.mixture, rival.assumed = self.mixture.copy(), assumed
        rival.learn = True
        rival.run(MISFIT_ROUNDS - 1, lambda _: None)
        return rival

    @property
    def probability(self) -> Floats:
        """Of each kept pair."""
        probability = self._first[0].copy()
        probability[self.index] = self._probability
        return probability

    @property
    def evidence(self) -> Floats:
        """The log odds of each kept pair, before its rivals are heard."""
        ratios = self._first[1].copy()
        ratios[self.index] = self._ratios
        return np.log(ratios + 1e-300).astype(np.float32)

    @property
    def agreement(self) -> Agreement:
        return self.mixture.agreement()

    def _sum(self, by_record: Floats, by_pattern: Floats, pairs: Compared) -> Floats:
        return np.einsum("ij,ij->i", by_record.take(pairs.a, axis=0), by_pattern.take(pairs.pattern, axis=0))

    def _expect(self) -> Counts:
        doubtful, free = self.doubtful, self.contest.open_share(self.matched)
        a, b = doubtful.pairs.a, doubtful.pairs.b
        self._ratios = self.ratios(doubtful, self.mixture.densities())
        odds = self._ratios * (self.factors[a] * self.factors[b]) / free
        self._open = self.contest.openness(a, b, odds, self.matched)
        odds *= self._open
        self._probability = odds / (1 + odds)
        matches, open_pairs, self.partners = self._totals(np.ones(1, bool))
        taken = np.minimum(self.partners, 1) * self.units.vote
        a_units, b_units = (
            float(taken[self.pairs.records.rows(file)].sum()) for file in self.pairs.records.ends
        )
        self.matched = a_units, b_units
        return Counts(self._pairs, open_pairs, matches, free)

    def _totals(self, counted: Mask) -> tuple[Floats, Floats, Floats]:
        """With those of the settled pairs: the matches and open pairs by pattern, and each record's partners."""
        pairs, votes, probability = self.doubtful.pairs, self.doubtful.votes * counted, self._probability
        matches, open_pairs, partners = self._settled
        shares = probability * counted
        return (
            matches + self.table.sum(pairs.pattern, votes * probability),
            open_pairs
            + self.table.sum(pairs.pattern, votes * (probability + (1 - probability) * self._open)),
            partners
            + np.bincount(pairs.a, shares, len(partners))
            + np.bincount(pairs.b, shares, len(partners)),
        )

    def _settle(self) -> None:
        """Sets aside the pairs that are beyond doubt, unless they keep a doubtful one from its records."""
        pairs, probability = self.doubtful.pairs, self._probability
        doubtful, sure = probability > NEGLIGIBLE, probability > 1 - NEGLIGIBLE
        contested = np.zeros(len(self.factors), bool)
        if any(self.pairs.exclusive):
            contested[pairs.a[doubtful & ~sure]] = contested[pairs.b[doubtful & ~sure]] = True
        doubtful &= ~sure | contested[pairs.a] | contested[pairs.b]
        self._settled, self._first = self._totals(~doubtful), (probability, self._ratios)
        self.doubtful, self.index = self.doubtful[doubtful], np.flatnonzero(doubtful)
