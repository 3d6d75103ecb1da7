"""One field of the records: where its codes are, and what they stand for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linkgauge.base.arrays import Floats, Integers
from linkgauge.records.dictionary import Dictionary
from linkgauge.spec.comparisons import Comparison
from linkgauge.spec.levels import Equal, KindLevel


@dataclass(frozen=True, eq=False)
class Field:
    label: str
    comparison: Comparison
    columns: tuple[int, ...]
    """Its places in the matrix of codes."""
    dictionary: Dictionary
    counts: Integers
    """Per file, how many records hold each code in the field's own column, or in any of a list's."""
    listed: bool = False
    """Whether the columns hold the elements of a list."""
    swap: int | None = None
    """The column with which it may have changed places."""

    @property
    def different(self) -> int:
        """The level of values that meet no test. Above it are "one missing" and "both missing"."""
        return len(self.comparison.tests)

    @property
    def starts_equal(self) -> bool:
        """Whether the first level is equality, with no tolerance."""
        return isinstance(self.comparison.tests[0], Equal)

    @property
    def name(self) -> str:
        """The field's own column."""
        return (self.comparison.columns or [self.label])[0]

    @cached_property
    def informative(self) -> bool:
        held = self.counts[:, 1:]
        return len(self.columns) > 1 or bool(held.any(axis=1).all() and held.any(axis=0).sum() > 1)

    @cached_property
    def chance_of_equality(self) -> float:
        """That a random pair with both values present has the same one."""
        a, b = self.counts[0, 1:].astype(float), self.counts[-1, 1:].astype(float)
        own = a.sum() if len(self.counts) == 1 else 0.0
        return max(float(a @ b - own), 0.5) / max(float(a.sum() * b.sum() - own), 1.0)

    def share_seeking(self, relation: str) -> Floats:
        """Per file, the share of the values that seek a tag, as an initial does."""
        seeking = np.unique(self.dictionary.tags(relation).seeks[:, 0])
        return self.counts[:, seeking].sum(axis=1) / np.maximum(self.counts[:, 1:].sum(axis=1), 1)

    @cached_property
    def frequencies(self) -> Floats:
        """Per code, the records that hold it. A partial value is held by all that it could stand for."""
        own = self.counts.sum(axis=0).astype(float)
        held = own.copy()
        for level in self.comparison.tests:
            if isinstance(level, KindLevel) and level.partial and level.tags:
                seeks, offers = self.dictionary.tags(level.tags)
                offering = np.bincount(offers[:, 1], own[offers[:, 0]])
                np.maximum.at(held, seeks[:, 0], offering[seeks[:, 1]])
        return held
