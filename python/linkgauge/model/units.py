"""A working guess at the units, so that the model counts them and not their records."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from linkgauge.base import _core
from linkgauge.base.arrays import Codes, Floats, Integers, Rows
from linkgauge.model.levels import Levels
from linkgauge.model.roles import SINGLES_OUT, roles_of
from linkgauge.pairs.pairs import Pairs
from linkgauge.records.records import Records

MANY_COPIES = 10
"""So many identical rows can make their own values look common."""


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
    records, kept, levels = pairs.records, pairs.kept, Levels(pairs.records.fields)
    plain = levels.shown(kept.patterns) @ (~roles_of(pairs).context[levels.field] & ~levels.close) == 0
    least = math.log(max(map(len, records.files))) + SINGLES_OUT / 2
    needed = np.where(plain, least - pairs.scorer.pattern_weights(kept.patterns), np.inf).astype(np.float32)
    sure = rarity > needed[kept.pattern]
    copies, originals = _copies(pairs, least)
    return Units(
        records,
        _core.components(len(records), np.append(kept.a[sure], copies), np.append(kept.b[sure], originals)),
    )


def _copies(pairs: Pairs, least: float) -> tuple[Rows, Rows]:
    """Identical rows, and the first of each, whose values are rare but for those rows."""
    records, kept = pairs.records, pairs.kept
    busy = (
        np.bincount(kept.a, minlength=len(records)) + np.bincount(kept.b, minlength=len(records))
        >= MANY_COPIES
    )
    crowded = busy[kept.a] | busy[kept.b]
    busy[kept.a[crowded]] = busy[kept.b[crowded]] = True
    rows = np.flatnonzero(busy).astype(np.uint32)
    table = pl.DataFrame(records.codes[rows], orient="row").with_columns(row=rows)
    groups = (
        table.group_by(pl.exclude("row")).agg("row").filter(pl.col("row").list.len() >= MANY_COPIES)["row"]
    )
    first, size = groups.list.first().to_numpy(), groups.list.len().to_numpy().astype(int)
    weight = np.zeros(len(first))
    for field in records.fields:
        codes = records.codes[first, field.columns[0]]
        others = np.maximum(field.frequencies[codes] - size, 0) + 1
        weight += (codes > 0) * np.log((len(records) - size + 1) / others)
    rare = weight > least
    return groups.filter(rare).explode().drop_nulls().to_numpy(), first[rare].repeat(size[rare])
