"""Cleans columns and replaces their values by codes that all files share."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from linkgauge.base import _core
from linkgauge.base.arrays import Codes, Floats, Integers
from linkgauge.base.limits import VALUE_LENGTH
from linkgauge.base.warnings import QualityWarning
from linkgauge.records.cleaning import CLEANERS, TELLING_CODES, cleaned
from linkgauge.records.corpus import Corpus
from linkgauge.records.tags import Tags, tags_of
from linkgauge.spec.comparisons import Comparison, Date
from linkgauge.tables.dates import normalise_dates, shown_format, to_dates, without_filler
from linkgauge.tables.values import MIXED_CELLS, as_text, clean_name, naming_rows, parse_numbers

EARTH_RADIUS = 6_371_000.0


@dataclass(frozen=True)
class Cleaned:
    """One column of one file, as codes into its own distinct values. Code 0 is missing."""

    codes: Codes
    values: pl.Series
    was_numeric: bool
    warnings: list[QualityWarning]
    habit: Sequence[str] = ()
    """The format of its dates, or the codes that show its coding of sex."""


@dataclass(frozen=True)
class Dictionary:
    """The values of a field, from code 1."""

    values: pl.Series
    numbers: Floats
    """The same as numbers, dates as days; empty for other kinds."""
    places: Floats
    """For locations, a row of three coordinates in metres for each value."""
    corpus: Corpus | None = None
    """What says which words are rare, if the values themselves do not."""

    def tags(self, relation: str) -> Tags:
        if relation not in self._tags:
            common = self.corpus.common_tags if self.corpus else None
            self._tags[relation] = tags_of(relation, self.values, common)
        return self._tags[relation]

    @cached_property
    def _tags(self) -> dict[str, Tags]:
        return {}


def clean_column(
    column: pl.Series,
    comparison: Comparison,
    *,
    format: str | None,
    missing: pl.Series,
    where: str,
    habit: Sequence[str] = (),
) -> Cleaned:
    """Clean each distinct value once. `missing` holds declared codes, which a date may spell another way."""
    with naming_rows(text := as_text(column)):
        return _clean(column, text, comparison, format, missing, where, habit)


def _shortened(values: pl.Series) -> pl.Series:
    """A very long value keeps its start, and a digest of the whole so that it equals only its like."""
    long = (values.str.len_bytes() > VALUE_LENGTH).arg_true()
    cut = [
        f"{x[:VALUE_LENGTH]} {zlib.crc32(x.encode())}" if len(x) > VALUE_LENGTH else x
        for x in values.gather(long)
    ]
    return values.clone().scatter(long, cut) if cut else values


def _clean(
    column: pl.Series,
    text: pl.Series,
    comparison: Comparison,
    format: str | None,
    missing: pl.Series,
    where: str,
    habit: Sequence[str],
) -> Cleaned:
    codes, first_rows = _core.encode(text.to_frame())
    raw, reads = text.gather(first_rows), comparison.reads
    if reads in CLEANERS:
        numeric = column.dtype.is_numeric() or column.dtype == MIXED_CELLS
        values = cleaned(pl.concat([raw, pl.Series(habit, dtype=pl.String)]), comparison).head(len(raw))
        habit = sorted(TELLING_CODES & {*habit, *clean_name(raw)}) if comparison.kind == "sex" else ()
        # Splink's conditions are taken at their word, and a vector cut short would be another vector.
        values = values if comparison.kind == "conditions" else _shortened(values)
        return Cleaned(codes, values, numeric, [], habit)
    counts = np.bincount(codes, minlength=len(raw) + 1)[1:]
    if reads == "date":
        partial = isinstance(comparison, Date) and comparison.partial
        usual = habit[0] if habit else None
        values = normalise_dates(raw, counts, format=format, where=where, partial=partial, usual=usual)
        habit = [found] if (found := shown_format(raw, values)) else habit
        declared = missing.str.replace_all("-", "", literal=True)
        absent = values.is_in((without_filler(declared) if partial else declared).implode()).fill_null(False)
        values = values.set(absent, None)
        doubtful = to_dates(values).is_null() & ~absent
        if partial:
            doubtful &= ~values.str.contains(r"^\d{4}(\d\d\?\?|\?\?..)$").fill_null(False)
        problem = "not possible dates. Their digits are compared as they stand"
    else:
        numbers = raw.cast(pl.Float64) if column.dtype.is_numeric() else parse_numbers(raw, where=where)
        # A workbook keeps 15 digits, so the noise beyond them must not part equal numbers.
        numbers = numbers.round_sig_figs(15)
        values = as_text(numbers.set(numbers.is_infinite().fill_null(False), None))
        doubtful, problem = values.is_null(), "not numbers. They count as missing"
    rows = int(counts[(doubtful & (raw.str.strip_chars() != "")).to_numpy()].sum())
    warning = QualityWarning("unreadable_values", f"{where}: {rows:,} of the values are {problem}.")
    return Cleaned(codes, values, False, [warning] if rows else [], habit)


def share_dictionary(columns: Sequence[Cleaned], reads: str) -> tuple[Dictionary, list[Integers]]:
    """One dictionary for several columns, and for each column the shared code of each of its own codes."""
    values = pl.concat([column.values.rename("value") for column in columns])
    if any(column.was_numeric for column in columns):
        # A file that stores postcodes as numbers has lost their leading zeros, so the others must too.
        values = values.str.replace(r"^0+(\d+)$", "${1}")
    codes, first_rows = _core.encode(values.to_frame())
    distinct = values.gather(first_rows)
    order = distinct.arg_sort()
    ranks = np.zeros(len(distinct) + 1, np.uint32)
    ranks[order.to_numpy() + 1] = np.arange(1, len(distinct) + 1)
    shared = np.split(ranks[codes], np.cumsum([len(column.values) for column in columns])[:-1])
    return dictionary_of(distinct.gather(order), reads), [np.insert(each, 0, 0) for each in shared]


def dictionary_of(values: pl.Series, reads: str, corpus: Corpus | None = None) -> Dictionary:
    numbers = to_dates(values) if reads == "date" else values if reads == "number" else values.clear()
    places = _places(values) if reads == "place" else np.zeros((0, 3))
    return Dictionary(values, numbers.cast(pl.Float64).to_numpy(), places, corpus)


def joined_coordinates(first: Cleaned, second: Cleaned) -> Cleaned:
    """Two columns of numbers as one of places."""
    x, y = (each.values.clear(1).append(each.values).gather(each.codes) for each in (first, second))
    text = x + " " + y
    codes, first_rows = _core.encode(text.to_frame())
    return Cleaned(codes, text.gather(first_rows), False, first.warnings + second.warnings)


def _places(values: pl.Series) -> Floats:
    """Points in space, so that a straight line measures distance anywhere on the globe."""
    x, y = (values.str.split(" ").list.get(at).cast(pl.Float64).to_numpy() for at in (0, 1))
    if 2 * ((np.abs(x) > 90) | (np.abs(y) > 360)).sum() > len(x):
        return np.column_stack([x, y, np.zeros(len(x))])
    latitude, longitude = np.radians(x), np.radians(y)
    ring = EARTH_RADIUS * np.cos(latitude)
    return np.column_stack(
        [ring * np.cos(longitude), ring * np.sin(longitude), EARTH_RADIUS * np.sin(latitude)]
    )
