"""The levels of all fields in one row, so that a table of chances is one array."""

from collections.abc import Sequence

import numpy as np

from linkgauge.base.arrays import Floats, Mask, Patterns
from linkgauge.model.constants import NONE, STRAY
from linkgauge.records.field import Field


class Levels:
    def __init__(self, fields: Sequence[Field]) -> None:
        counts = np.array([field.different + 1 for field in fields])
        self.first = counts.cumsum() - counts
        self.field = np.repeat(np.arange(len(fields)), counts)
        self._level = np.arange(counts.sum()) - self.first[self.field]
        self.different: Mask = self._level == counts[self.field] - 1
        self.close: Mask = self._level < np.array([field.comparison.close for field in fields])[self.field]
        self.near: Mask = ~self.close & ~self.different

    def shown(self, patterns: Patterns) -> Floats:
        """Per pattern, 1 at each of its levels. A missing field has none."""
        return (patterns[:, self.field] == self._level).astype(float)

    def totals(self, values: Floats) -> Floats:
        """At each level, the sum over its field's levels."""
        return np.add.reduceat(values, self.first, axis=-1)[..., self.field]

    def as_slips(self, counts: Floats) -> Floats:
        """The chances of the levels of fields that are shared, in proportion to these counts."""
        counts = counts * ~self.different + NONE
        return np.where(self.different, STRAY, counts / self.totals(counts) * (1 - STRAY))

    def split(self, values: Floats) -> list[Floats]:
        return np.split(values, self.first[1:])
