"""Refits the mixture to the counts of the patterns, and decides how much of each class is matches."""

import copy
from typing import Self

import numpy as np

from linkgauge.base.arrays import Floats, Patterns
from linkgauge.model.agreement import Agreement
from linkgauge.model.classes import Classes
from linkgauge.model.constants import BLUR, MINORITY, MISFIT, NONE, PRIOR_PAIRS, STEEP, STEPS, TINY
from linkgauge.model.evidence import Counts, Densities, Evidence
from linkgauge.model.likeness import Likeness
from linkgauge.model.mixture import Misfit, Mixture
from linkgauge.spec.assumptions import Assumptions


class Estimator:
    """Without `learn`, matches agree as they do at the start, and only their number moves."""

    def __init__(
        self, evidence: Evidence, classes: Classes, start: Agreement, assumed: Assumptions, *, learn: bool
    ) -> None:
        self.mixture, self.assumed, self.learn = Mixture(evidence, classes, start), assumed, learn
        self.likeness = Likeness(evidence, classes, start.u)
        self._begin()

    def under(self, assumed: Assumptions) -> Self:
        rival = copy.copy(self)
        rival.mixture, rival.assumed, rival.learn = copy.copy(self.mixture), assumed, True
        return rival

    @property
    def matches(self) -> float:
        return float(self.mixture.matches.sum())

    @property
    def unseen(self) -> float:
        return self.mixture.unseen

    def agreement(self) -> Agreement:
        return self.mixture.agreement()

    def densities(self, patterns: Patterns | None = None) -> Densities:
        return self.mixture.densities(patterns)

    def fit(self, counts: Counts, bounds: tuple[float, float]) -> None:
        """Some steps of EM, with the number of matches between these bounds."""
        mixture = self.mixture
        mixture.misfit = Misfit()
        evident = mixture.in_class * self.likeness.shows
        for _ in range(2):
            for _ in range(STEPS):
                to_match = self._count(counts, evident)
                mixture.matches = mixture.matches * np.clip(self.matches, *bounds) / self.matches
            self._learn_gaps(to_match)
            mixture.refresh()
        if self.learn:
            self._learn_slips(to_match)

    def refine(self, counts: Counts) -> None:
        """A pattern that holds many pairs speaks for itself. But only so many of them can be matches."""
        mixture, assumed = self.mixture, self.assumed
        matches, related, chance = mixture.expected()
        alike = counts.matches * (1 + mixture.misfit.lookalikes)
        claimed = matches + (alike - matches) * matches / (matches + (related + chance) * counts.free + TINY)
        most = np.where(self.likeness.plain, np.inf, MISFIT * assumed.together * matches + PRIOR_PAIRS)
        allowed = matches + (claimed - matches) * _within(claimed, most)
        others = _ratio(counts.pairs - alike, related + chance)
        mixture.misfit = Misfit(
            _ratio(allowed, matches).clip(1 / MISFIT) ** self.likeness.telling,
            others.clip(counts.free / MISFIT, np.where(self.likeness.plain, MISFIT, np.inf)),
            np.maximum(_ratio(alike, allowed) - 1, assumed.lookalikes * counts.free * self.likeness.imitable),
        )

    def _begin(self) -> None:
        """The pairs that are close in every field start as matches, and what is left over as related."""
        mixture, evidence = self.mixture, self.mixture.evidence
        classes, shown, start = mixture.classes, mixture.table.shown, mixture.start
        self._shares = np.bincount(classes.find(start.unrelated), start.shares, len(classes.unrelated)) + NONE
        close = self.likeness.plain & ((shown @ ~start.levels.close == 0) | (not self.learn))
        excess = (evidence.counts - evidence.coincidences) * self.likeness.telling
        if self.learn:
            # If matches seldom agree as the start says, EM would find none before it learnt how they do.
            mixture.matches = self._shares
            self._learn_slips(close * excess.clip(0) / (mixture.in_class @ self._shares + TINY))
        seen = mixture.match_seen * (mixture.in_class @ self._shares)
        count = max(excess[close].clip(0).sum(), 1) / max(seen[close].sum(), MINORITY)
        count = min(count, evidence.most_matches * (1 - MINORITY))
        cell = classes.find(shown[:, start.levels.different] > 0)
        left = np.bincount(cell, (excess - seen * count).clip(0), len(self._shares)) + MINORITY
        mixture.matches = self._shares * count
        mixture.related = left / 2 * np.where(classes.differences > 1, 1, MINORITY)
        mixture.related[0] = mixture.matches[0] * self.assumed.errors * MINORITY
        mixture.refresh()

    def _count(self, counts: Counts, evident: Floats) -> Floats:
        """Refits the classes' sizes. Gives each pattern's matches, over their density."""
        mixture, assumed, in_class = self.mixture, self.assumed, self.mixture.in_class
        (matches, related, chance), telling = mixture.expected(), self.likeness.telling
        exclusive = any(mixture.evidence.pairs.exclusive)
        share = matches / (matches + (related + chance) * counts.free + TINY)
        rest = np.maximum(counts.pairs - counts.open * share, 0) / (related + chance + TINY)
        # Loosely alike strangers foretell close ones, unless other partners can show those up.
        teaching = np.where(self.likeness.loose & exclusive, counts.free**2, 1)
        visible = np.stack([mixture.match_seen, mixture.related_seen * teaching]) * telling
        to_match, to_related = visible * [counts.open * share / (matches + TINY), rest]
        found = np.stack([to_match, to_related])
        sums = np.vstack([visible, visible[0] * share, found, found * self.likeness.certain])
        seen, seen_related, clear, growth, kin, *certain = sums @ in_class
        seen_related += NONE

        usual, most = mixture.classes.expected(mixture.matches, assumed)
        if not self.learn:
            usual = self._shares * self.matches
            most = np.maximum(most, MISFIT * usual)
        most = most + MISFIT * (certain[0] * mixture.matches + certain[1] * mixture.related)
        prior = np.minimum(1 / usual, 1 / MISFIT)
        fitted = (mixture.matches * growth + prior * usual) / (seen + prior)
        # With no rival partners, those who have moved cannot be counted among many more namesakes.
        blur = BLUR * (mixture.classes.differences == 0) * (not exclusive)
        fitted = usual + (fitted - usual) / (1 + (blur * (seen - clear) / (clear + NONE)) ** 2)
        # A class stands only on pairs that show its differences, or an almost empty field would make one.
        shown = mixture.related * (to_related @ evident)
        kin *= mixture.related / seen_related * shown / (shown + 1 / MISFIT)

        # A class of a pair or two is taken for matches, as nothing can show it up.
        few = min(MISFIT, assumed.errors * mixture.matches[mixture.classes.anchor(mixture.matches)])
        believed = _within(fitted + kin, most + few / np.maximum(seen, 1 / MISFIT))
        # Related pairs may yet be matches, unless there are enough for other partners to show them up.
        claimed = fitted + kin * np.maximum(counts.free**STEEP, _within(kin * seen_related, MISFIT))
        mixture.matches = np.maximum(believed * claimed + (1 - believed) * np.minimum(usual, claimed), NONE)
        mixture.related = (kin + (fitted - mixture.matches) * np.minimum(seen / seen_related, 1)).clip(NONE)
        if not self.learn:
            mixture.matches = self._shares * (mixture.matches @ seen + NONE) / (self._shares @ seen + NONE)
        return to_match

    def _learn_gaps(self, to_match: Floats) -> None:
        """Which fields matches lack, by those that share every lasting field."""
        mixture, table = self.mixture, self.mixture.table
        density = mixture.in_class @ (mixture.matches * (mixture.classes.differences == 0))
        found, usual = (table.sum(table.gaps, density * x) for x in (to_match, table.base * table.visibility))
        gaps = np.where(self.likeness.telling, _ratio(found, usual)[table.gaps], self.assumed.blank)
        weights = table.base * mixture.in_class[:, 0]
        mixture.gaps = gaps * weights.sum() / (weights @ gaps)

    def _learn_slips(self, to_match: Floats) -> None:
        """Only matches that share every lasting field teach how they slip, so no class confirms itself."""
        mixture = self.mixture
        table, levels, classes, start = mixture.table, mixture.levels, mixture.classes, mixture.start.shared
        anchors = mixture.matches * (classes.differences == 0)
        sharing = mixture.in_class @ (anchors[:, None] * ~classes.unrelated)
        slips = levels.as_slips(to_match @ (sharing[:, levels.field] * table.shown) + 2 * PRIOR_PAIRS * start)
        # A loose likeness in an own field with no witness is limited as a difference is.
        limited = levels.near & (classes.roles.own & ~classes.witnessed[classes.single])[levels.field]
        most = np.where(limited, classes.field_limits(self.assumed)[levels.field], np.inf)
        believed = _within(slips, most * levels.totals(slips * levels.close))
        mixture.share(levels.as_slips(believed * slips + (1 - believed) * np.minimum(slips, start)))


def _ratio(found: Floats, expected: Floats) -> Floats:
    return (found + PRIOR_PAIRS) / (expected + PRIOR_PAIRS)


def _within(count: Floats, limit: Floats | float) -> Floats:
    """1 well below the limit and 0 well above. A smooth step, so that one more pair changes little."""
    return 1 / (1 + np.minimum(count / limit, 1 / NONE) ** STEEP)
