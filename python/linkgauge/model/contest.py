"""What a pair's records match besides: the evidence that does not come from its own fields."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from linkgauge.base import _core
from linkgauge.base.arrays import Floats, Integers, Rows
from linkgauge.model.constants import FEWEST_REPEATS, NEARBY_SIZES, NONE, PRIOR_PAIRS, TWINS
from linkgauge.model.units import Units
from linkgauge.pairs.copies import MANY_COPIES


@dataclass(frozen=True)
class Partners:
    """Two files, in which a record that has one partner is less open to another."""

    units: Units
    exclusive: tuple[bool, bool]

    @cached_property
    def repeating(self) -> tuple[float, float]:
        """Per end, the share of the matched units that have several partners, where they should have one."""
        records, unit = self.units.records, self.units.unit
        sizes = [np.bincount(unit[records.rows(file)], minlength=len(unit)) for file in (1, 0)]
        matched = (sizes[0] > 0) & (sizes[1] > 0)
        counts = [int((x[matched] > 1).sum()) for x in sizes]
        a, b = (count / int(matched.sum()) if count >= MANY_COPIES else 0.0 for count in counts)
        return max(a - min(b, TWINS) - FEWEST_REPEATS, 0), max(b - min(a, TWINS) - FEWEST_REPEATS, 0)

    def free(self, matched: Floats) -> tuple[float, float]:
        a, b = (
            max(1 - taken / count, min(PRIOR_PAIRS / count, 1))
            for taken, count in zip(matched.tolist(), self.units.counts, strict=True)
        )
        return a, b

    def further(self, free: tuple[float, float]) -> tuple[float, float]:
        """Per end, how likely a second partner is beside a first, as a Poisson count of partners gives it."""
        a, b = (
            min(2 * repeating * share / max(1 - share, NONE), 1) if exclusive else 1.0
            for repeating, share, exclusive in zip(self.repeating, free, self.exclusive, strict=True)
        )
        return a, b

    def open_share(self, matched: Floats) -> float:
        free = self.free(matched)
        return float(np.prod([x + (1 - x) * y for x, y in zip(free, self.further(free), strict=True)]))

    def openness(self, rows: Rows, a: Rows, b: Rows, odds: Floats, matched: Floats, sweeps: int) -> Floats:
        """Per pair, what its odds are multiplied by. `a` and `b` are places in `rows`."""
        return _core.openness(a, b, odds, self.further(self.free(matched)), sweeps)


class SizePrior(NamedTuple):
    """As rust/src/cluster/mod.rs takes it."""

    log_odds: float
    log_units: list[float]
    most_added: float


@dataclass(frozen=True)
class Sizes:
    """One file, in which two records are less likely to be one unit if it would be of an unusual size."""

    units: Units

    @cached_property
    def log_units(self) -> Floats:
        """By size, the log of the number of units, averaged over nearby sizes. No size is impossible."""
        counts = np.bincount(np.bincount(self.units.unit[self.units.compared]))
        sizes = np.arange(4 * len(counts)).clip(1)
        below = np.pad(counts, (0, 2 * len(sizes))).cumsum()
        least, most = sizes - sizes // NEARBY_SIZES, sizes + sizes // NEARBY_SIZES
        return np.log((below[most] - below[least - 1]) / (most - least + 1) + (2 / sizes) ** 2)

    def prior_odds(self, x: Integers | int, y: Integers | int) -> Floats:
        """That groups of these sizes are one unit. The smaller may be copies of one record."""
        logs = self.log_units
        return (np.maximum(x, y) + 1) * np.exp(logs[x + y] - logs[x] - logs[y])

    def prior(self, together: float) -> SizePrior:
        most_added = math.log(min(self.units.size.mean(), together**2))
        return SizePrior(math.log(self.prior_odds(1, 1)), self.log_units.tolist(), most_added)

    def open_share(self, matched: Floats) -> float:
        repeats = max(self.units.compared.sum() - self.units.counts[0], 1)
        return min(repeats / self.units.pairs / float(self.prior_odds(1, 1)), 1)

    def openness(self, rows: Rows, a: Rows, b: Rows, odds: Floats, matched: Floats, sweeps: int) -> Floats:
        size, unit = self.units.size[rows], self.units.unit[rows]
        same = unit[a] == unit[b]
        prior = self.prior_odds(np.where(same, 1, size[a]), size[b] - same)
        return np.minimum(prior / self.prior_odds(1, 1), 1)
