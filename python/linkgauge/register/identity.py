"""Gives ids to new clusters so that old ones last, and says what happened to those that did not."""

from dataclasses import dataclass

import polars as pl

from linkgauge.base.arrays import Integers


@dataclass(frozen=True, eq=False)
class Named:
    units: Integers
    """Per record."""
    events: pl.DataFrame
    """The `event`, which is a merge or a split, the old `unit`, its `successor`, and the `records` moved."""
    started: int
    """How many ids are new."""


def named(records: pl.DataFrame, next_id: int) -> Named:
    """From each record's old `unit`, which is 0 if it is new, its new `cluster`, and its `claim` to the id.

    An id goes with the largest part of its unit. Of the ids that come to a cluster, the oldest stays.
    """
    records = records.with_row_index()
    old = records.filter(pl.col("unit") > 0)
    parts = old.group_by("unit", "cluster").agg(pl.sum("claim"), pl.min("index"), records=pl.len().cast(int))
    parts = parts.sort("unit", -pl.col("claim"), "index").with_columns(
        heir=pl.col("unit").is_first_distinct()
    )
    kept = parts.filter("heir").group_by("cluster").agg(successor=pl.min("unit"))
    new = records.select(pl.col("cluster").unique(maintain_order=True)).join(
        kept, "cluster", "anti", maintain_order="left"
    )
    ids = pl.concat([kept, new.with_columns(successor=pl.int_range(next_id, next_id + new.height))])
    moved = parts.join(ids, "cluster", maintain_order="left").filter(pl.col("unit") != pl.col("successor"))
    event = pl.when("heir").then(pl.lit("merge")).otherwise(pl.lit("split"))
    # A unit's splits come before its merge, since its id is gone after that.
    events = moved.sort("heir", maintain_order=True).select(
        event.alias("event"), "unit", "successor", "records"
    )
    units = records.join(ids, "cluster", "left", maintain_order="left")["successor"].to_numpy()
    return Named(units, events, new.height)


def current(ids: pl.Series, history: pl.DataFrame) -> pl.Series:
    """The id that each has become by merges. It is null if all the unit's records were removed."""
    ends = history.filter(pl.col("event") != "split")
    while ids.is_in(ends["unit"].implode()).any():
        ids = ids.replace(ends["unit"], ends["successor"])
    return ids
