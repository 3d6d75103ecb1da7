"""The model: each pair is a match, a related non-match or a coincidence. docs/methods.md explains it."""

import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from linkgauge.base.arrays import Floats, Mask, Patterns
from linkgauge.model.agreement import Agreement
from linkgauge.model.classes import FREE, Classes
from linkgauge.model.table import Table
from linkgauge.spec.assumptions import Assumptions

PRIOR_PAIRS = 10.0
"""How many pairs a starting value is worth, wherever one is refined by counts."""
STRAY = 1e-4
"""How often a shared field is "different" all the same, so that every pattern is possible."""
MISFIT = 3.0
"""By what factor a pattern's matches may stray from what the classes give."""
STEPS = 4
WIT = 10
THIN = 4
LEAK = 4
REL = 0
BG = 0.1
TAIL = 1
COMMON = 0.2


@dataclass(frozen=True)
class Counts:
    """Per pattern, in votes."""

    pairs: Floats
    open: Floats
    """The pairs that are not ruled out by what else their records match."""
    matches: Floats
    free: float
    """The share of all pairs of units that are open."""


@dataclass(frozen=True)
class Densities:
    """Per pattern, the pairs of each sort among all that have its fields, at values of usual rarity."""

    matches: Floats
    related: Floats
    chance: Floats
    lookalikes: Floats
    """Further non-matches, for each match, that no value's rarity tells from one."""
    coincides: Floats
    """Per pattern and field, the share of the related pairs that agree in it as often as it is common."""


class Mixture:
    def __init__(
        self, table: Table, classes: Classes, start: Agreement, total: float, rarity: Floats, lifts: Floats
    ) -> None:
        """`total` is the number of pairs of units. `rarity` and `lifts` are those of the table's records."""
        self.table, self.classes, self.levels, self.start, self.total = (
            table,
            classes,
            table.levels,
            start,
            total,
        )
        self.u, self.shared, self._rarity = start.u, start.shared, rarity
        self._unrelated: Mask = classes.unrelated[:, self.levels.field]
        self._plain = table.shown @ (~self.levels.close & ~classes.context[self.levels.field]) == 0
        as_close = np.concatenate([x.cumsum() for x in self.levels.split(self.u)])
        by_field = np.add.reduceat(
            table.shown * np.log(as_close) * self.levels.close, self.levels.first, axis=1
        )
        self._thin = by_field.sum(axis=1) - by_field.min(axis=1) > classes.singles_out - THIN
        self._witnessed = (
            table.shown @ (np.log(as_close) * classes.own[self.levels.field] * self.levels.close)
            < classes.singles_out
        )
        self.lookalikes = np.zeros(len(table.patterns))
        self._equal = table.shown[:, self.levels.first]
        self._chance_seen = (table.passing * np.exp(lifts - self._equal.astype(np.float32) @ rarity.T)).sum(
            axis=1
        )
        self._evident = (
            1 - np.add.reduceat(table.shown, self.levels.first, axis=1)
        ) @ classes.unrelated.T == 0
        self.shapes = np.where(self._unrelated, self.u, self._without_differences(self.shared))
        self.matches, self.related, self.chance = np.ones(len(self.shapes)), np.ones(len(self.shapes)), 1.0
        self.gaps, self.match_misfit, self.other_misfit = np.ones((3, len(table.patterns)))
        # The pairs of a household or a street are as many as its address is common.
        rarest = (self.u[self.levels.first] + ~classes.context + 2 * classes.unrelated).argmin(axis=1)
        self._coincides = classes.unrelated | (np.arange(len(classes.own)) == rarest[:, None])
        self._refresh()

    def copy(self) -> Self:
        return copy.copy(self)

    def begin(self, pairs: Floats, assumed: Assumptions, most: float) -> None:
        """The pairs that are close in every field start as matches, and what is left over as related."""
        table, classes = self.table, self.classes
        shares = np.zeros(len(self.matches))
        np.add.at(shares, classes.find(self.start.unrelated), self.start.shares)
        plain, by_chance = table.shown @ ~self.levels.close == 0, self._expected()[2]
        seen = table.base * table.visibility * (self._in_match @ shares)
        count = max((pairs - by_chance)[plain].clip(0).sum(), 1) / max(seen[plain].sum(), 1 / PRIOR_PAIRS)
        self.matches = self._given = np.maximum(shares, 1e-12) * min(count, most * 0.8)
        excess = (pairs - by_chance - seen * min(count, most)).clip(0)
        cell = classes.find(table.shown[:, self.levels.different] > 0)
        self.related = (np.bincount(cell, excess, len(shares)) + 0.1) * np.where(
            classes.differences > 1, 0.5, 0.05
        )
        self.related[0] = self.matches[0] * assumed.errors / PRIOR_PAIRS
        self._refresh()

    def agreement(self) -> Agreement:
        shares = self.matches / self.matches.sum()
        return Agreement(self.levels, self.shared, self.u, self.classes.unrelated, shares)

    def densities(self, patterns: Patterns | None = None) -> Densities:
        """Of the table's patterns, or of any others."""
        shown, in_match, in_related = self.table.shown, self._in_match, self._in_related
        matches, others = self.gaps * self.match_misfit, self.other_misfit
        if patterns is not None:
            shown, matches, others = self.levels.shown(patterns), np.ones(1), np.ones(1)
            in_match, in_related = (
                np.exp(shown @ np.log(x).T) for x in (self.agreement().by_class, self.shapes)
            )
        related = in_related @ self.related + 1e-300
        return Densities(
            in_match @ self.matches * matches,
            related * others,
            self.total * self.chance * np.exp(shown @ np.log(self.u)) * others,
            self.lookalikes if patterns is None else np.zeros(len(patterns)),
            in_related @ (self.related[:, None] * self._coincides) / related[:, None],
        )

    @property
    def unseen(self) -> Floats:
        """Per class, the share of all matches that the search misses."""
        weights = self.table.base * self.gaps
        seen = (weights * self.table.visibility) @ self._in_match / (weights @ self._in_match + 1e-300)
        return self.matches * (1 - seen).clip(0) / self.matches.sum()

    def fit(self, counts: Counts, assumed: Assumptions, most: float, *, learn: bool) -> None:
        """Some steps of EM. Without `learn`, matches agree as they did at the start, and only their number moves."""
        self.match_misfit, self.other_misfit = np.ones((2, len(self.gaps)))
        self.lookalikes = np.zeros(len(self.gaps))
        for _ in range(STEPS):
            for _ in range(STEPS):
                matches, related = self._count(counts, assumed, learn=learn)
                self.matches = self.matches * min(most / self.matches.sum(), 1)
            self._reshape(matches, related, (1 - counts.free) ** 2, assumed, learn=learn)

    def allow_for_misfit(self, counts: Counts, assumed: Assumptions) -> None:
        """A pattern that holds many pairs speaks for itself. But only so many of them can be matches."""
        matches, related, chance = self._expected()
        alike = counts.matches * (1 + self.lookalikes)
        claimed = matches + (alike - matches) * np.minimum(alike / (counts.open + 1e-9), 1)
        most = MISFIT * assumed.together * matches * np.where(self._witnessed, WIT, 1) + PRIOR_PAIRS / 2
        believed = _within(claimed, np.where(self._plain, np.inf, most))
        allowed = believed * claimed + (1 - believed) * matches
        self.match_misfit = _ratio(allowed, matches).clip(1 / MISFIT)
        self.lookalikes = np.maximum(
            _ratio(alike, allowed) - 1, assumed.lookalikes * counts.free * self._thin
        )
        others = _ratio(counts.pairs - alike, related + chance)
        self.other_misfit = np.clip(others, 1 / MISFIT, np.where(self._plain, MISFIT, np.inf))

    def _refresh(self) -> None:
        shown = self.table.shown
        self._in_match = np.exp(shown @ np.log(self.agreement().by_class).T)
        self._squared = self._in_match**2
        self._in_related = np.exp(shown @ np.log(self.shapes).T)
        self._by_chance = self.table.base * self.total * np.exp(shown @ np.log(self.u)) * self._chance_seen
        coincides = (self.densities().coincides * self._equal).astype(np.float32)
        self._related_seen = self.table.base * (self.table.passing * np.exp(-coincides @ self._rarity.T)).sum(
            axis=1
        )

    def _expected(self) -> tuple[Floats, Floats, Floats]:
        """Per pattern, the kept matches, related pairs and coincidences."""
        matches = self.table.base * self.gaps * self.table.visibility * (self._in_match @ self.matches)
        return matches, self._related_seen * (self._in_related @ self.related), self._by_chance * self.chance

    def _count(self, counts: Counts, assumed: Assumptions, *, learn: bool) -> tuple[Floats, Floats]:
        """Refits the size of each class. Gives, per pattern, the pairs of each sort over their density."""
        in_match, in_related = self._in_match, self._in_related
        matches, related, chance = self._expected()
        others = related + chance * assumed.coincidence + 1e-300
        found = counts.open * matches / (matches + others * counts.free + 1e-300)
        rest = np.maximum(counts.pairs - found, 0) / others
        by_chance = _ratio(
            (rest * chance).sum() * assumed.coincidence, self._by_chance.sum() * assumed.coincidence
        )
        self.chance = float(np.clip(by_chance, 0.5, 1.5))
        to_match, to_related = found / (in_match @ self.matches + 1e-300), rest * self._related_seen

        usual, most = self.classes.expected(self.matches, self._tails(), assumed)
        if not learn:
            usual = self._given * self.matches.sum() / self._given.sum()
            most = np.maximum(most, MISFIT * usual)
        seen = (self.table.base * self.gaps * self.table.visibility) @ in_match
        seen_related = self._related_seen @ in_related + 1e-9
        fitted = (self.matches * (to_match @ in_match) + 1) / (seen + 1 / usual)
        # Among many non-matches, whose number is not exactly known, a few matches cannot be counted.
        blurred = (
            self.table.base
            * self.gaps
            * self.table.visibility
            / (BG * (chance + related * REL) * counts.free + 1)
        ) ** 2
        clear = np.maximum(fitted, usual) ** 2 * (blurred @ self._squared)
        fitted = usual + (fitted - usual) * (1 if BG == 0 else clear / (1 + clear))
        # A class stands only on pairs that show its differences, or an almost empty field would make one.
        evident = self.related * (to_related @ (in_related * self._evident))
        kin = self.related * (to_related @ in_related) / seen_related * (evident + 1e-9) / (evident + 0.3)

        plain = assumed.errors * self.matches[0]
        few = max(min(MISFIT, plain), plain * assumed.errors * assumed.together)
        believed = _within(fitted + kin, most + few / np.maximum(seen, 1 / MISFIT))
        unproven = fitted + kin * counts.free**LEAK
        self.matches = np.maximum(believed * unproven + (1 - believed) * np.minimum(usual, unproven), 1e-9)
        self.related = np.maximum(kin + (fitted - self.matches) * np.minimum(seen / seen_related, 1), 1e-9)
        if not learn:
            self.matches = self._given * (self.matches @ seen + 1e-9) / (self._given @ seen + 1e-9)
        return to_match, to_related

    def _reshape(
        self, to_match: Floats, to_related: Floats, _x: float, assumed: Assumptions, *, learn: bool
    ) -> None:
        """Refits the chances of the levels. Slips are learnt only from matches that differ in no lasting field."""
        table, levels, classes = self.table, self.levels, self.classes
        anchors = classes.differences == 0
        found = self._in_match[:, anchors] * self.matches[anchors]
        usual = np.bincount(table.gaps, table.base * table.visibility * found.sum(axis=1))
        found = found * to_match[:, None]
        gaps = _ratio(np.bincount(table.gaps, found.sum(axis=1)), usual)[table.gaps]
        weights = table.base * self._in_match[:, 0]
        telling = (1 - levels.totals(table.shown)[:, levels.first] == 0) @ (self.u[levels.first] < COMMON)
        gaps = gaps * np.where(telling | ~(self.u[levels.first] < COMMON).any(), 1, assumed.blank)
        self.gaps = gaps * weights.sum() / (weights @ gaps)

        related = (self._in_related * to_related[:, None]).T @ table.shown * self.related[:, None]
        if learn:
            slips = (found.T @ table.shown * ~self._unrelated[anchors]).sum(
                axis=0
            ) + PRIOR_PAIRS * self.start.shared
            shared = self._without_differences(slips)
            # Pairs that are alike in one field and share the rest are slips, as far as that can be believed.
            lasting, at = levels.near & ~classes.context[levels.field], np.arange(len(shared))
            alike = (related * (1 - self.u / self.shapes).clip(0))[classes.single[levels.field], at]
            claimed = (
                shared
                + lasting
                * alike
                * (1 - _x**0.5) ** 2
                / levels.totals(slips)
                * self.matches[anchors].sum()
                / self.matches[0]
            )
            most = (classes.field_limits(assumed) * np.where(classes.witnessed[classes.single], FREE, 1))[
                levels.field
            ]
            believed = _within(
                claimed,
                np.where(lasting & classes.own[levels.field], most, np.inf)
                * levels.totals(shared * levels.close),
            )
            self.shared = self._without_differences(
                believed * claimed + (1 - believed) * np.minimum(shared, self.start.shared)
            )
        # Relatives may be alike where they are unrelated, as sisters' names are, but no closer than by chance.
        alike = (related + PRIOR_PAIRS * self.u) / (levels.totals(related) + PRIOR_PAIRS)
        unrelated = np.where(levels.near & ~classes.context[levels.field], np.maximum(alike, self.u), self.u)
        unrelated = np.where(
            levels.different, np.maximum(1 - levels.totals(unrelated * ~levels.different), STRAY), unrelated
        )
        shares = self._without_differences(related * ~classes.own[levels.field] + PRIOR_PAIRS * self.shared)
        self.shapes = np.where(self._unrelated, unrelated, shares)
        self._refresh()

    def _tails(self) -> Floats:
        """Per field, the odds of its loosest near level."""
        last = np.flatnonzero(self.levels.different) - 1
        return TAIL * self.levels.near[last] * self.shared[last] / (1 - self.shared[last] + STRAY)

    def _without_differences(self, counts: Floats) -> Floats:
        return np.where(
            self.levels.different, STRAY, self.levels.as_shares(counts * ~self.levels.different + 1e-12)
        )


def _ratio(found: Floats, expected: Floats) -> Floats:
    return (found + PRIOR_PAIRS / 2) / (expected + PRIOR_PAIRS / 2)


def _within(count: Floats, limit: Floats) -> Floats:
    """1 well below the limit and 0 well above. A smooth step, so that one more pair changes little."""
    return 1 / (1 + np.minimum(count / limit, 1e6) ** 4)
