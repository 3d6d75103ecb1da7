"""What is common among a field's values. Frozen, it makes a pair compare alike in any batch."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from linkgauge.base import _core
from linkgauge.base.arrays import Integers
from linkgauge.base.value import Value
from linkgauge.records.tags import common_tags


@dataclass(frozen=True, eq=False, repr=False)
class Corpus(Value):
    values: pl.Series
    records: Integers
    """How many hold each value."""

    @cached_property
    def trigrams(self) -> _core.TrigramRarities:
        return _core.TrigramRarities(self.values.to_frame())

    @cached_property
    def words(self) -> pl.DataFrame:
        """Each `word`, and the `records` that hold it."""
        held = words_of(self.values).with_columns(records=pl.lit(pl.Series(self.records)).gather("code"))
        return held.group_by("word").agg(pl.sum("records"))

    def beginning_with(self, starts: pl.Series) -> Integers:
        """How many records hold a value that begins with each."""
        values, before = self._in_order
        return (
            before[values.search_sorted(starts + "\U0010ffff")] - before[values.search_sorted(starts, "left")]
        )

    def quantile(self, share: float) -> str:
        """The first value that this share of the records come before."""
        values, before = self._in_order
        return values[int(np.searchsorted(before[1:], share * before[-1]))] if len(values) else ""

    @cached_property
    def _in_order(self) -> tuple[pl.Series, Integers]:
        order = self.values.arg_sort()
        return self.values.gather(order), np.append(0, self.records[order.to_numpy()].cumsum(dtype=int))

    def common_tags(self, relation: str) -> pl.Series:
        if relation not in self._common_tags:
            self._common_tags[relation] = common_tags(relation, self.values)
        return self._common_tags[relation]

    @cached_property
    def _common_tags(self) -> dict[str, pl.Series]:
        return {}


def words_of(values: pl.Series) -> pl.DataFrame:
    """Each distinct `word` of each value, with the value's place as its `code`."""
    words = values.str.extract_all(r"\S\S+").to_frame("word").with_row_index("code")
    return words.explode("word").drop_nulls().unique()
