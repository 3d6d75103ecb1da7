"""All that the model knows of a job: its kept pairs, counted by unit and weighed by their values."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linkgauge.base import _core
from linkgauge.base.arrays import Floats, Mask
from linkgauge.model.constants import MOST_LOG, TINY
from linkgauge.model.frequencies import Frequencies, unit_frequencies
from linkgauge.model.joint import Joint
from linkgauge.model.table import Table
from linkgauge.model.units import Units
from linkgauge.pairs.pairs import Pairs
from linkgauge.pairs.scorer import Compared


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


@dataclass(frozen=True)
class Weighed:
    """Pairs, with what their values add to their pattern's evidence."""

    pairs: Compared
    votes: Floats
    commonness: Floats
    """How much likelier than at usual values it is that they all coincide."""

    def __getitem__(self, chosen: Mask) -> "Weighed":
        return Weighed(self.pairs[chosen], self.votes[chosen], self.commonness[chosen])


@dataclass(frozen=True, eq=False)
class Evidence:
    pairs: Pairs
    table: Table
    joint: Joint
    units: Units

    @cached_property
    def frequencies(self) -> Frequencies:
        return unit_frequencies(self.pairs, self.units, self.table.rows)

    @cached_property
    def kept(self) -> Weighed:
        return self.weigh(self.pairs.kept)

    @cached_property
    def counts(self) -> Floats:
        """Per pattern. Pairs that were dropped for a plainly better rival still count, as non-matches."""
        kept = self.pairs.kept
        counts = self.table.sum(kept.pattern, self.kept.votes)
        if not self.pairs.condition:
            counts[: len(kept.scanned)] += kept.scanned - np.bincount(
                kept.pattern, minlength=len(kept.scanned)
            )
        return counts

    @cached_property
    def pair_count(self) -> float:
        """Every match meets the condition, so meeting it is evidence, as far as random pairs do not."""
        condition, sample = self.pairs.condition, self.pairs.sample
        if not condition or not condition.columns.isdisjoint(
            field.name for field in self.pairs.records.fields
        ):
            return self.units.pairs
        return self.units.pairs * (int(condition.holds(sample.a, sample.b).sum()) + 1) / (len(sample.a) + 1)

    @property
    def most_matches(self) -> float:
        ends = zip(self.units.counts, self.pairs.exclusive, strict=True)
        return min((count for count, exclusive in ends if exclusive), default=math.inf)

    @cached_property
    def coincidences(self) -> Floats:
        """Per pattern, the kept pairs that chance alone would give."""
        table = self.table
        seen = self.seen(table.patterns == 0, self.joint.log_lifts(table.patterns, table.rows))
        return self.pair_count * np.exp(table.shown @ np.log(self.frequencies.u)) * seen

    def seen(self, coincides: Floats | Mask, lifts: Floats | float = 0.0) -> Floats:
        """Turns densities into kept pairs, where these fields agree as often as their values are common."""
        rarity = coincides.astype(np.float32) @ self.frequencies.literal.T
        return self.table.base * (self.table.passing * np.exp(np.minimum(lifts - rarity, MOST_LOG))).sum(
            axis=1
        )

    def weigh(self, pairs: Compared) -> Weighed:
        gain = _by_pair(self.frequencies.gain, pairs.patterns == 0, pairs)
        commonness = np.exp(-(self.joint.offsets(pairs) + gain).clip(-MOST_LOG, MOST_LOG))
        return Weighed(pairs, self.units.votes(pairs.a, pairs.b), commonness)


def match_ratios(weighed: Weighed, densities: Densities, rarity: Floats) -> Floats:
    """Per pair, the density of matches over that of non-matches. `rarity` is per record and field."""
    pairs = weighed.pairs
    coincides = densities.coincides[: len(pairs.patterns)] * (pairs.patterns == 0)
    related = _by_pair(rarity, coincides, pairs)
    matches = densities.matches + TINY
    others = (densities.chance / matches).take(pairs.pattern) * weighed.commonness
    others += (densities.related / matches).take(pairs.pattern) * np.exp(-related.clip(-MOST_LOG, MOST_LOG))
    others += (densities.lookalikes + np.exp(-2 * MOST_LOG)).take(pairs.pattern)
    return 1 / others


def _by_pair(by_record: Floats, by_pattern: Floats | Mask, pairs: Compared) -> Floats:
    """The sum over fields of the first record's value times the pattern's."""
    return _core.pair_products(by_record, by_pattern.astype(np.float32, order="C"), pairs.a, pairs.pattern)
