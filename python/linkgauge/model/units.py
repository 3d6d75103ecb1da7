"""A working guess at the units, so that the model counts them and not their records."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linkgauge.base import _core
from linkgauge.base.arrays import Codes, Floats, Integers, Mask, Rows
from linkgauge.model.constants import SINGLES_OUT
from linkgauge.model.levels import Levels
from linkgauge.model.roles import roles_of
from linkgauge.pairs.pairs import Pairs
from linkgauge.records.records import Records


@dataclass(frozen=True, eq=False)
class Units:
    records: Records
    unit: Codes
    compared: Mask
    """Per record. Copies that were not compared count for nothing."""

    @cached_property
    def size(self) -> Integers:
        """Per record, how many records its unit has in its file."""
        bounds = np.cumsum([len(file) for file in self.records.files[:-1]])
        by_file = zip(np.split(self.unit, bounds), np.split(self.compared, bounds), strict=True)
        return np.concatenate([np.bincount(own[counted])[own] for own, counted in by_file])

    @cached_property
    def vote(self) -> Floats:
        """Per record. Those of a unit add up to 1 in each file."""
        return (self.compared / self.size).astype(np.float32)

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
    records, kept, levels = pairs.records, pairs.kept, Levels(pairs.records.fields)
    plain = levels.shown(kept.patterns) @ (~roles_of(pairs).context[levels.field] & ~levels.close) == 0
    least = math.log(records.largest) + SINGLES_OUT / 2
    needed = np.where(plain, least - pairs.scorer.pattern_weights(kept.patterns), np.inf).astype(np.float32)
    sure = rarity > needed[kept.pattern]
    return joined(pairs, kept.a[sure], kept.b[sure])


def joined(pairs: Pairs, a: Rows, b: Rows) -> Units:
    """The units that these links make, with each group of identical rows."""
    rows, first = (pairs.copies.groups[name].to_numpy() for name in ("row", "first"))
    unit = _core.components(len(pairs.records), np.append(a, rows), np.append(b, first))
    return Units(pairs.records, unit, pairs.copies.weight > 0)
