"""Whether the two values of likely matches lie closer than those of random pairs."""

from contextlib import suppress

import polars as pl

from linkgauge.base.errors import InputError
from linkgauge.records.likely import FEWEST
from linkgauge.tables.values import clean_words, parse_numbers

A, B = pl.col("a"), pl.col("b")
DISTANCES = {
    "number": (A - B).abs(),
    "text": 1 - A.list.set_intersection(B).list.len() / A.list.set_union(B).list.len(),
}
"""For the kinds that matches seldom repeat exactly."""
STANDARD_ERRORS, LEAST_LEAD = 2.5, 0.05


def closer_than_chance(a: pl.Series, b: pl.Series, kind: str) -> bool | None:
    """A sign test of each pair against a random one. None if too few pairs have both values."""
    # Sorted before it is shuffled, so that the order of the rows does not matter.
    table = pl.DataFrame({"a": a, "b": b}).sort("a", "b")
    pairs = pl.DataFrame([_read(column, kind) for column in table]).drop_nulls()
    if pairs.height < FEWEST:
        return None
    distance = DISTANCES.get(kind, (A != B).cast(pl.Int8))
    own, random = (x.select(distance).to_series() for x in (pairs, pairs.with_columns(B.shuffle(seed=0))))
    closer, further, apart = (int(x.sum()) for x in (own < random, own > random, random > 0))
    if apart < FEWEST / 2:
        return None
    return bool(closer - further > max(STANDARD_ERRORS * (closer + further) ** 0.5, LEAST_LEAD * apart))


def _read(column: pl.Series, kind: str) -> pl.Series:
    if kind == "number":
        with suppress(InputError):
            return parse_numbers(column, where="")
        return column.cast(pl.Float64, strict=False)
    return clean_words(column).str.split(" ") if kind == "text" else column
