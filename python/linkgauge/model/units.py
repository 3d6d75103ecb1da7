"""A working guess at the units, so that the model counts them and not their records."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linkgauge.base import _core
from linkgauge.base.arrays import Codes, Floats, Integers, Rows
from linkgauge.model.levels import Levels
from linkgauge.pairs.pairs import Pairs
from linkgauge.records.records import Records

SINGLES_OUT = 4.0
"""Evidence singles out one record if it is this far above the log of the number of records."""


@dataclass(frozen=True, eq=False)
class Units:
    records: Records
    unit: Codes
    """Per record."""

    @cached_property
    def size(self) -> Integers:
        """Per record, how many records its unit has in its file."""
        by_file = np.split(self.unit, np.cumsum([len(file) for file in self.records.files[:-1]]))
        return np.concatenate([np.bincount(own)[own] for own in by_file])

    @cached_property
    def vote(self) -> Floats:
        """Per record. Those of a unit add up to 1 in each file."""
        return (1 / self.size).astype(np.float32)

    @cached_property
    def counts(self) -> tuple[float, float]:
        """Of the units at each end of a pair."""
        a, b = (float(self.vote[self.records.rows(file)].sum(dtype=float)) for file in self.records.ends)
        return a, b

    @property
    def pairs(self) -> float:
        a, b = self.counts
        return max(a * b if len(self.records.files) > 1 else a * (a - 1) / 2, 1)

    def votes(self, a: Rows, b: Rows) -> Floats:
        """Per pair. Two units have one vote between them, and within a file each repeat has one."""
        if len(self.records.files) > 1:
            return self.vote[a] * self.vote[b]
        return self.vote[a] * np.where(self.unit[a] == self.unit[b], 2, self.vote[b])


def plain_units(pairs: Pairs, rarity: Floats) -> Units:
    """Joins the records that are close in every lasting field, on values that are too rare for chance."""
    records, kept = pairs.records, pairs.kept
    levels, lasting = (
        Levels(records.fields),
        np.array([x.comparison.role != "context" for x in records.fields]),
    )
    plain = levels.shown(kept.patterns) @ (lasting[levels.field] & ~levels.close) == 0
    least = math.log(max(*map(len, records.files), 1)) + SINGLES_OUT / 2
    needed = np.where(plain, least - pairs.scorer.pattern_weights(kept.patterns), np.inf).astype(np.float32)
    sure = rarity > needed[kept.pattern]
    return Units(records, _core.components(len(records), kept.a[sure], kept.b[sure]))
