"""Sorts the records of a file into groups by a column."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from linkgauge import validate
from linkgauge.arrays import Integers
from linkgauge.errors import InputError
from linkgauge.job import Job
from linkgauge.tables.dates import to_dates
from linkgauge.tables.files import read_columns
from linkgauge.tables.values import as_text

MANY_VALUES = 20
"""Numbers and dates with more distinct values are cut into ranges."""
RANGES = 5


@dataclass(frozen=True)
class Grouping:
    column: str
    labels: pl.Series
    """Null is the group that lacks a value."""
    of_row: Integers
    """A place in `labels` for each input row."""


def read_again(job: Job, file: int, columns: list[str], optional: tuple[str, ...] = ()) -> pl.DataFrame:
    """Columns of an input, which must still have the rows that the job read."""
    read = job.encoded.files[file]
    frame = read_columns(read.source, read.spec, job.spec, columns, optional)
    if frame.height != len(read) or (read.spec.id and not frame[read.spec.id].equals(read.ids)):
        raise InputError(f"{read.name} has changed since the job read it. Run the job again.")
    return frame


def file_of(job: Job, side: str) -> int:
    return "ab".index(validate.choice("side", side, "ab"[: len(job.encoded.files)]))


def grouping(job: Job, file: int, column: pl.Series) -> Grouping:
    text = as_text(column).str.strip_chars().replace("", None)
    ordered = _ordered(job, file, column, text)
    if ordered is not None and ordered.drop_nulls().n_unique() > MANY_VALUES:
        return _ranges(column.name, ordered)
    frame = pl.DataFrame({"label": text, "order": text if ordered is None else ordered})
    labels = frame.unique("label").sort("order", "label", nulls_last=True).select("label")
    places = frame.join(labels.with_row_index(), "label", nulls_equal=True, maintain_order="left")
    return Grouping(column.name, labels["label"], places["index"].to_numpy().astype(np.intp))


def _ordered(job: Job, file: int, column: pl.Series, text: pl.Series) -> pl.Series | None:
    """The column as numbers or dates, if it holds them."""
    encoded = job.encoded
    for field in encoded.fields:
        if field.name == column.name and field.comparison.reads in ("date", "number"):
            codes = np.empty(len(column), np.uint32)
            codes[encoded.files[file].order] = encoded.codes[encoded.rows(file), field.columns[0]]
            known = field.dictionary
            values = to_dates(known.values) if field.comparison.reads == "date" else pl.Series(known.numbers)
            return values.clear(1).append(values).gather(codes)
    if column.dtype.is_temporal():
        return column
    numbers = text.cast(pl.Float64, strict=False).fill_nan(None)
    dates = text.str.to_date("%Y-%m-%d", strict=False)
    return next((each for each in (numbers, dates) if each.count() > 0.9 * text.count()), None)


def _ranges(name: str, values: pl.Series) -> Grouping:
    """Ranges of about equal size, which never split a value."""
    place = (values.rank("min").cast(pl.Int64) - 1) * RANGES // values.count()
    frame = pl.DataFrame({"value": values, "place": place.fill_null(RANGES).rank("dense") - 1})
    ends = frame.group_by("place").agg(low=pl.min("value"), high=pl.max("value")).sort("place")
    labels = as_text(ends["low"]) + " to " + as_text(ends["high"])
    return Grouping(name, labels, frame["place"].to_numpy().astype(np.intp))
