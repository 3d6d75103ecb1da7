"""Refits the mixture to the counts of the patterns, and decides how much of each class is matches."""

import copy
from typing import Self

import numpy as np

from linkgauge.base.arrays import Floats, Patterns
from linkgauge.model.agreement import Agreement
from linkgauge.model.classes import FREE, Classes
from linkgauge.model.evidence import Counts, Densities, Evidence
from linkgauge.model.levels import STRAY
from linkgauge.model.mixture import Misfit, Mixture
from linkgauge.pairs.nesting import COMMON
from linkgauge.spec.assumptions import Assumptions

PRIOR_PAIRS = 10.0
"""How many pairs a starting value is worth, wherever counts refine one."""
MISFIT = 3.0
"""By what factor a count may stray from what the classes give."""
CHANCE_ERROR = 0.1
"""How far the number of coincidences in a pattern may be misjudged."""
RESHAPES, STEPS = 3, 4


class Estimator:
    """Without `learn`, matches agree as they do at the start, and only their number moves."""

    def __init__(
        self, evidence: Evidence, classes: Classes, start: Agreement, assumed: Assumptions, *, learn: bool
    ) -> None:
        self.mixture, self.assumed, self.learn = Mixture(evidence, classes, start), assumed, learn
        shown, levels = evidence.table.shown, start.levels
        present = np.add.reduceat(shown, levels.first, axis=1)
        as_close = np.log(np.concatenate([x.cumsum() for x in levels.split(start.u)])) * levels.close
        by_field = np.add.reduceat(shown * as_close, levels.first, axis=1)
        self._plain = shown @ (~levels.close & ~classes.roles.context[levels.field]) == 0
        self._witnessed = by_field @ classes.roles.own < classes.roles.witness
        self._rests_on_one = by_field.sum(axis=1) - by_field.min(axis=1) > -np.log(evidence.record_count)
        self._shows_differences = (1 - present) @ classes.unrelated.T == 0
        telling = start.u[levels.first] < COMMON
        self._blank = (present @ telling == 0) & telling.any()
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
        for _ in range(RESHAPES):
            for _ in range(STEPS):
                to_match, to_related = self._count(counts)
                mixture.matches = mixture.matches * np.clip(self.matches, *bounds) / self.matches
            self._reshape(to_match, to_related, counts.free)
            mixture.refresh()

    def refine(self, counts: Counts) -> None:
        """A pattern that holds many pairs speaks for itself. But only so many of them can be matches."""
        mixture, assumed = self.mixture, self.assumed
        matches, related, chance = mixture.expected()
        alike = counts.matches * (1 + mixture.misfit.lookalikes)
        claimed = matches + (alike - matches) * matches / (
            matches + (related + chance) * counts.free + 1e-300
        )
        most = MISFIT * assumed.together * matches * np.where(self._witnessed, FREE, 1) + PRIOR_PAIRS / 2
        allowed = matches + (claimed - matches) * _within(claimed, np.where(self._plain, np.inf, most))
        mixture.misfit = Misfit(
            _ratio(allowed, matches).clip(1 / MISFIT),
            _ratio(counts.pairs - alike, related + chance).clip(
                1 / MISFIT, np.where(self._plain, MISFIT, np.inf)
            ),
            np.maximum(_ratio(alike, allowed) - 1, assumed.lookalikes * counts.free * (self._rests_on_one | ~self._plain)),
        )

    def _begin(self) -> None:
        """The pairs that are close in every field start as matches, and what is left over as related."""
        mixture, pairs = self.mixture, self.mixture.evidence.counts
        classes, shown, start = mixture.classes, mixture.table.shown, mixture.start
        self._shares = (
            np.bincount(classes.find(start.unrelated), start.shares, len(classes.unrelated)) + 1e-12
        )
        close, excess = (
            shown @ ~start.levels.close == 0 if self.learn else self._plain,
            pairs - mixture.evidence.coincidences,
        )
        seen = mixture.match_seen * (mixture.in_match @ self._shares)
        count = max(excess[close].clip(0).sum(), 1) / max(seen[close].sum(), 1 / PRIOR_PAIRS)
        count = min(count, mixture.evidence.most_matches * (1 - COMMON))
        cell = classes.find(shown[:, start.levels.different] > 0)
        left = np.bincount(cell, (excess - seen * count).clip(0), len(self._shares)) + 1 / PRIOR_PAIRS
        moved = (classes.differences == 0) & classes.named & self.learn
        mixture.matches = self._shares * count + left * moved / 2
        mixture.related = left / np.where(classes.differences > 1, 2, 2 * FREE)
        mixture.related[0] = mixture.matches[0] * self.assumed.errors / FREE
        mixture.refresh()

    def _count(self, counts: Counts) -> tuple[Floats, Floats]:
        """Refits the classes' sizes. Gives each pattern's matches and related pairs, over their density."""
        mixture, assumed = self.mixture, self.assumed
        in_match, in_related = mixture.in_match, mixture.in_related
        matches, related, chance = mixture.expected()
        others = related + chance + 1e-300
        found = counts.open * matches / (matches + others * counts.free + 1e-300)
        rest = np.maximum(counts.pairs - found, 0) / others
        by_chance = _ratio((rest * chance).sum(), mixture.evidence.coincidences.sum())
        mixture.chance = float(np.clip(by_chance, 1 / 2, 2))
        to_match, to_related = found / (in_match @ mixture.matches + 1e-300), rest * mixture.related_seen

        usual, most = mixture.classes.expected(
            mixture.matches, mixture.levels.loosest_odds(mixture.shared), assumed
        )
        if not self.learn:
            usual = self._shares * self.matches
            most = np.maximum(most, MISFIT * usual)
        seen, seen_related = mixture.match_seen @ in_match, mixture.related_seen @ in_related + 1e-9
        prior = np.minimum(1 / usual, 1 / MISFIT)
        fitted = (mixture.matches * (to_match @ in_match) + prior * usual) / (seen + prior)
        # A few matches cannot be counted among many coincidences, whose number is not exactly known.
        blur = CHANCE_ERROR * chance * counts.free + 1e-9
        clear = np.maximum(fitted, usual) ** 2 * ((mixture.match_seen / blur) ** 2 @ mixture.in_match_squared)
        fitted = usual + (fitted - usual) * clear / (1 + clear)
        # A class stands only on pairs that show its differences, or an almost empty field would make one.
        evident = (
            mixture.related * np.einsum("p,pc,pc->c", to_related, in_related, self._shows_differences) + 1e-9
        )
        kin = mixture.related * (to_related @ in_related) / seen_related * evident / (evident + 1 / MISFIT)

        erring = assumed.errors * mixture.matches[mixture.classes.anchor(mixture.matches)]
        few = max(min(MISFIT, erring), erring * assumed.errors * assumed.together)
        believed = _within(fitted + kin, most + few / np.maximum(seen, 1 / MISFIT))
        # Related pairs may yet be matches, unless there are enough for other partners to show them up.
        claimed = fitted + kin * np.maximum(counts.free**4, _within(kin * seen_related, MISFIT))
        mixture.matches = np.maximum(believed * claimed + (1 - believed) * np.minimum(usual, claimed), 1e-9)
        mixture.related = np.maximum(
            kin + (fitted - mixture.matches) * np.minimum(seen / seen_related, 1), 1e-9
        )
        if not self.learn:
            mixture.matches = self._shares * (mixture.matches @ seen + 1e-9) / (self._shares @ seen + 1e-9)
        return to_match, to_related

    def _reshape(self, to_match: Floats, to_related: Floats, free: float) -> None:
        """Refits the levels' chances. Only matches that share every lasting field teach how they slip."""
        mixture = self.mixture
        table, levels, classes, u = mixture.table, mixture.levels, mixture.classes, mixture.u
        anchors = classes.differences == 0
        anchored = mixture.matches * anchors
        density = mixture.in_match @ anchored
        found, usual = density * to_match, table.base * table.visibility * density
        gaps = _ratio(table.sum(table.gaps, found), table.sum(table.gaps, usual))[table.gaps]
        gaps, weights = (
            gaps * np.where(self._blank, self.assumed.blank, 1),
            table.base * mixture.in_match[:, 0],
        )
        mixture.gaps = gaps * weights.sum() / (weights @ gaps)

        related = mixture.in_related.T @ (to_related[:, None] * table.shown) * mixture.related[:, None]
        near = levels.near & ~classes.roles.context[levels.field]
        if self.learn:
            sharing = mixture.in_match @ (anchored[:, None] * ~classes.unrelated)
            slips = to_match @ (sharing[:, levels.field] * table.shown) + PRIOR_PAIRS * mixture.start.shared
            # Related pairs that are alike in one field and share the rest may be slips too.
            alike = (related * (1 - u / mixture.shapes).clip(0))[
                classes.single[levels.field], np.arange(len(u))
            ]
            per_match = mixture.matches[anchors].sum() / mixture.matches[anchors].max() / levels.totals(slips)
            mixture.shared = self._believable(levels.as_slips(slips), near * alike * free**2 * per_match)
        # Unrelated fields may be alike, as sisters' names are, but close only by chance.
        unrelated = np.where(
            near, np.maximum((related + PRIOR_PAIRS * u) / (levels.totals(related) + PRIOR_PAIRS), u), u
        )
        rest = np.maximum(1 - levels.totals(unrelated * ~levels.different), STRAY)
        shared = levels.as_slips(related * ~classes.roles.own[levels.field] + PRIOR_PAIRS * mixture.shared)
        mixture.shapes = np.where(mixture.unrelated, np.where(levels.different, rest, unrelated), shared)

    def _believable(self, slips: Floats, further: Floats) -> Floats:
        """A loose likeness in an own field is limited as a difference is."""
        levels, classes = self.mixture.levels, self.mixture.classes
        limits = classes.field_limits(self.assumed) * np.where(classes.witnessed[classes.single], FREE, 1)
        most = np.where(levels.near & classes.roles.own[levels.field], limits[levels.field], np.inf)
        believed = _within(slips + further, most * levels.totals(slips * levels.close))
        return levels.as_slips(
            believed * (slips + further) + (1 - believed) * np.minimum(slips, self.mixture.start.shared)
        )


def _ratio(found: Floats, expected: Floats) -> Floats:
    return (found + PRIOR_PAIRS / 2) / (expected + PRIOR_PAIRS / 2)


def _within(count: Floats, limit: Floats | float) -> Floats:
    """1 well below the limit and 0 well above. A smooth step, so that one more pair changes little."""
    return 1 / (1 + np.minimum(count / limit, 1e6) ** 4)
