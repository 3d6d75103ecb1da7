"""Identical rows. A few of each group are compared, and the last of those stands for the rest."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from linkgauge.base.arrays import Floats, Integers, Rows
from linkgauge.base.errors import LimitError
from linkgauge.base.limits import BYTES_PER_LINK, KEPT_PAIRS
from linkgauge.base.memory import check_memory
from linkgauge.records.records import Records

MANY_COPIES = 10
"""Fewer identical rows may be twins or namesakes. More are one unit, if their values are otherwise rare."""


@dataclass(frozen=True, eq=False)
class Copies:
    groups: pl.DataFrame
    """Each `row` of a group, the group's `first` row in any file, and the `stand_in` that is compared."""
    weight: Integers
    """Per record of the job, how many it stands for."""
    exclusive: tuple[bool, bool]

    def compared(self, rows: Rows) -> Rows:
        return rows[self.weight[rows] > 0] if self.groups.height else rows

    def times(self, a: Rows, b: Rows) -> Integers:
        """How many pairs each stands for. A record with itself stands for those among its copies."""
        if not self.groups.height:
            return np.ones(len(a), int)
        # Copies share a partner only if it may have several.
        x, y = self.weight[a] ** (not self.exclusive[1]), self.weight[b] ** (not self.exclusive[0])
        return np.where(a == b, x * (x - 1) // 2, x * y)

    def check_size(self, a: Rows, b: Rows) -> None:
        total = int(self.times(a, b).sum()) if self.groups.height else 0
        what, remedy = f"Groups of identical rows make {total:,} pairs", "Keep one row of each group."
        if total > KEPT_PAIRS:
            raise LimitError(f"{what}, and the limit is {KEPT_PAIRS:,}. {remedy}")
        check_memory(total * BYTES_PER_LINK, f"{what}. They", remedy)

    def with_own_pairs(self, a: Rows, b: Rows, probability: Floats) -> tuple[Rows, Rows, Floats]:
        """In one file's ranked pairs, a record's own copies join it as soon as any other record does."""
        ends = np.column_stack([a, b]).ravel()
        standing = np.flatnonzero(self.weight[ends] > 1)
        rows, first = np.unique(ends[standing], return_index=True)
        at = standing[first] // 2
        return np.insert(a, at, rows), np.insert(b, at, rows), np.insert(probability, at, probability[at])

    def spread(self, a: Rows, b: Rows) -> pl.DataFrame:
        """All the pairs that these stand for, in order: `a`, `b`, and the `index` of its source."""
        pairs = pl.LazyFrame({"a": a, "b": b, "within": a == b}).with_row_index()
        for end, one in zip("ba", self.exclusive, strict=True):
            members = (
                self.groups.head(0 if one else self.groups.height).lazy().select("row", **{end: "stand_in"})
            )
            pairs = pairs.join(members, end, "left", maintain_order="left_right")
            pairs = pairs.with_columns(pl.coalesce("row", end).alias(end)).drop("row")
        pairs = pairs.filter(~pl.col("within") | (pl.col("a") < pl.col("b")))
        return pairs.select("index", a=pl.min_horizontal("a", "b"), b=pl.max_horizontal("a", "b")).collect()


def find_copies(records: Records, exclusive: tuple[bool, bool], *, alike: bool) -> Copies:
    """Unless identical rows are `alike` in all that decides a link, each is compared."""
    # A cheap hash leaves few rows to be grouped exactly.
    mixers = np.random.default_rng(0).integers(2**32, size=records.codes.shape[1], dtype=np.uint32) | 1
    slots = np.einsum("ij,j->i", records.codes, mixers) >> max(32 - len(records).bit_length(), 0) % 32
    rows = np.flatnonzero(np.bincount(slots)[slots] >= MANY_COPIES).astype(np.uint32)
    table = pl.DataFrame(records.codes[rows], orient="row")
    groups = table.with_columns(row=rows).select(
        "row", first=pl.min("row").over(table.columns), size=pl.len().over(table.columns).cast(int)
    )
    size, evidence = groups["size"].to_numpy(), np.zeros(len(rows))
    for field in records.fields:
        codes = records.codes[rows, field.columns[0]]
        others = np.maximum(field.frequencies[codes] - size, 0) + 1
        evidence += (codes > 0) * np.log((len(records) - size + 1) / others)
    # The values must single out one unit even among ten times as many.
    groups = groups.filter((size >= MANY_COPIES) & (evidence > math.log(MANY_COPIES * records.largest + 1)))
    last = pl.col("row").head(MANY_COPIES if alike else len(rows)).max()
    in_file = last.over("first", pl.col("row") < len(records.files[0]))
    groups = groups.select("row", "first", stand_in=pl.min_horizontal("row", in_file))
    weight = np.ones(len(records), int)
    weight[groups["row"].to_numpy()] = 0
    np.add.at(weight, groups["stand_in"].to_numpy(), 1)
    return Copies(groups, weight, exclusive)
