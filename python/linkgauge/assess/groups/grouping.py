"""Sorts the records of a file into groups by a column."""

import math
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from linkgauge.base.arrays import Integers
from linkgauge.records.records import Records
from linkgauge.tables.dates import to_dates
from linkgauge.tables.values import as_text

MANY_VALUES = 20
"""Numbers and dates with more distinct values are cut into ranges."""
RANGES = 5
CALENDAR_STEPS = ("10y", "5y", "1y", "1mo", "1d")
CLOCK_STEPS = ("1h", "1m", "1s")


@dataclass(frozen=True)
class Grouping:
    column: str
    labels: pl.Series
    """Null is the group that lacks a value."""
    of_row: Integers
    """A place in `labels` for each input row."""


def grouping(records: Records, file: int, column: pl.Series) -> Grouping:
    text = as_text(column).str.strip_chars().replace("", None)
    ordered = _ordered(records, file, column, text)
    if ordered is not None and ordered.drop_nulls().n_unique() > MANY_VALUES:
        return _ranges(column.name, ordered)
    frame = pl.DataFrame({"label": text, "order": text if ordered is None else ordered})
    labels = frame.unique("label").sort("order", "label", nulls_last=True).select("label")
    places = frame.join(labels.with_row_index(), "label", nulls_equal=True, maintain_order="left")
    return Grouping(column.name, labels["label"], places["index"].to_numpy().astype(np.intp))


def _ordered(records: Records, file: int, column: pl.Series, text: pl.Series) -> pl.Series | None:
    """The column as numbers or dates, if it holds them."""
    for field in records.fields:
        if field.name == column.name and field.comparison.reads in ("date", "number"):
            codes = np.empty(len(column), np.uint32)
            codes[records.files[file].order] = records.codes[records.rows(file), field.columns[0]]
            known = field.dictionary
            values = to_dates(known.values) if field.comparison.reads == "date" else pl.Series(known.numbers)
            return values.clear(1).append(values).gather(codes)
    if column.dtype.is_temporal():
        return column
    numbers = text.cast(pl.Float64, strict=False).fill_nan(None)
    dates = text.str.to_date("%Y-%m-%d", strict=False)
    return next((each for each in (numbers, dates) if each.count() > 0.9 * text.count()), None)


def _ranges(name: str, values: pl.Series) -> Grouping:
    """Ranges of about equal size. Open ends and round bounds keep a record's own value out of the labels."""
    if values.dtype == pl.Time:
        values = values.to_physical() / 3.6e12  # Hours.
    elif values.dtype == pl.Duration:
        values = values.dt.total_milliseconds() / 8.64e7  # Days.
    dated = values.dtype.is_temporal()
    bounds = _round_bounds(values.drop_nulls() if dated else values.filter(values.is_finite()))
    under, onwards = ("before", "or later") if dated else ("under", "or more")
    texts = as_text(bounds).to_list()
    inner = [f"{low} to {under} {high}" for low, high in pairwise(texts)]
    labels = [f"{under} {texts[0]}", *inner, f"{texts[-1]} {onwards}"] if texts else ["any"]
    places = bounds.search_sorted(values, side="right").to_numpy()
    used, of_row = np.unique(np.where(values.is_null().to_numpy(), len(labels), places), return_inverse=True)
    return Grouping(name, pl.Series([*labels, None]).gather(used), of_row)


def _round_bounds(values: pl.Series) -> pl.Series:
    """The roundest value near each quantile."""
    values = values.sort()
    least = int((values == values[0]).sum())
    reach = max(len(values) // (4 * RANGES), 1)
    bounds = []
    for part in range(1, RANGES):
        middle = len(values) * part // RANGES
        # A bound at the least value would have nothing under it.
        first = min(max(middle - reach, least - 1), len(values) - 2)
        last = min(max(middle + reach, first + 2), len(values) - 1)
        bounds.append(_roundest(values[first], values.slice(last, 1)))
    return pl.concat(bounds).unique().sort()


def _roundest(low: Any, high: pl.Series) -> pl.Series:
    """Above `low` and up to the one value of `high`. If the two are equal, many records share that value."""
    if high.dtype.is_temporal():
        steps = CALENDAR_STEPS + (() if high.dtype == pl.Date else CLOCK_STEPS)
        rounded = (high.dt.truncate(step) for step in steps)
    else:
        exact = Decimal(str(high[0]))
        top = max(exact.adjusted(), Decimal(str(low)).adjusted()) + 1
        sizes = (Decimal(digit).scaleb(power) for power in range(top, top - 17, -1) for digit in (5, 1))
        rounded = (pl.Series(high.name, [float(math.floor(exact / size) * size)]) for size in sizes)
    return next((each for each in rounded if each[0] > low), high)
