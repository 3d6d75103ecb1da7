"""One set of units over several sources, from the odds of their pairs."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from linkgauge.base import _core
from linkgauge.base.arrays import Bits, Floats, Integers, Rows
from linkgauge.base.memory import most_pairs
from linkgauge.model.constants import LAST_SWEEPS, MOST_LOG
from linkgauge.model.contest import SizePrior
from linkgauge.model.decision import Decision, with_runners_up
from linkgauge.pairs.scorer import Scorer

Two: TypeAlias = tuple[int, int]
"""Two sources by number, the earlier first. One that may repeat a unit is also paired with itself."""


def exclusive_ends(two: Two, unique: Sequence[bool]) -> tuple[bool, bool]:
    """A record has at most one partner if the other source is unique."""
    return (unique[two[1]], unique[two[0]]) if two[0] != two[1] else (False, False)


@dataclass(frozen=True, eq=False)
class Partition:
    plain: Scorer
    """It weighs the pairs inside a unit that were not compared."""
    sizes: SizePrior
    source: Integers
    """Per record. Each source follows the one before."""
    unique: Sequence[bool]
    further: Mapping[Two, tuple[float, float]]
    """Per end, how likely a second partner is beside a first, where a fit has shown that."""
    say: Mapping[Two, float]
    """How much their pairs count in the evidence of two groups, if not fully."""
    a: Rows
    b: Rows
    """The compared pairs, in order of `a`, which is the lower."""

    @cached_property
    def by_two(self) -> dict[Two, Integers]:
        return places_by_two(self.source, self.a, self.b)

    def decide(self, log_odds: Floats, forbidden: Sequence[tuple[int, int]] = ()) -> tuple[Decision, Floats]:
        """From each pair's odds if both its records are free. Also gives the matches seen in each pair."""
        records, log_odds = self.plain.records, log_odds.astype(float)
        unrivalled = (log_odds - self.sizes.log_odds).astype(np.float32)
        for two, own in self.by_two.items():
            if any(exclusive := exclusive_ends(two, self.unique)):
                further = self.further.get(two, (1.0 - exclusive[0], 1.0 - exclusive[1]))
                odds = np.exp(log_odds[own].clip(-MOST_LOG, MOST_LOG))
                log_odds[own] += np.log(_core.openness(self.a[own], self.b[own], odds, further, LAST_SWEEPS))
        twos = itertools.product(range(len(self.unique)), repeat=2)
        sources = (
            self.source.astype(np.uint8),
            self.unique,
            [self.say.get((min(x), max(x)), 1.0) for x in twos],
        )
        evidence = self.a, self.b, (log_odds - self.sizes.log_odds).astype(np.float32), unrivalled
        weights = self.plain.for_kernel()
        merged = _core.cluster(
            records.comparer, weights, evidence, self.sizes, forbidden, sources, most_pairs()
        )
        return with_runners_up(len(records), merged, (self.a, self.b, np.exp(-np.logaddexp(0, -log_odds))))


def places_in(unique: Sequence[bool], source: Integers) -> Bits:
    """Per record, a bit for its source if that is unique."""
    return np.array([one << at for at, one in enumerate(unique)], np.uint64)[source]


def places_by_two(source: Integers, a: Rows, b: Rows) -> dict[Two, Integers]:
    """Where the pairs of each two sources are, in order."""
    count = int(source.max(initial=0)) + 1
    numbers = source[a].astype(np.uint16) * count + source[b].astype(np.uint16)
    sizes, order = np.bincount(numbers), np.argsort(numbers, kind="stable")
    places = zip(np.flatnonzero(sizes).tolist(), np.split(order, sizes[sizes > 0].cumsum()), strict=False)
    return {divmod(number, count): own for number, own in places}
