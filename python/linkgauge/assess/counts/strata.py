"""Post-strata: records grouped by a column, or by how common their value is."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from linkgauge.assess.counts.rules import Counted
from linkgauge.base import validate
from linkgauge.base.arrays import Floats, Integers
from linkgauge.base.errors import InputError, LimitError
from linkgauge.records.dictionary import clean_column
from linkgauge.records.field import Field
from linkgauge.records.files import code_text
from linkgauge.records.records import Records
from linkgauge.tables.read import Source, read_table
from linkgauge.tables.values import as_text

RAREST = -6
"""The log frequency of the stratum that takes all rarer values."""
MOST_STRATA = 200


@dataclass(frozen=True)
class Strata:
    numbers: Integers
    """Of each record of file A."""
    labels: pl.Series
    """Of each stratum. Null stands for a missing value."""
    rare: tuple[int, ...] = ()
    """The rarer half of the strata by frequency."""


def _numbered(labels: pl.Series) -> tuple[Integers, pl.Series]:
    distinct = labels.unique().sort(nulls_last=True)
    return (labels.rank("dense") - 1).fill_null(max(len(distinct) - 1, 0)).to_numpy(), distinct


def one_stratum(records: Records) -> Strata:
    return Strata(np.zeros(len(records.files[0]), np.int64), pl.Series(["all"]))


def strata_by_column(records: Records, column: str) -> Strata:
    file = records.files[0]
    values = file.read([column])[column]
    values = values if values.dtype.is_integer() else as_text(values)
    strata = Strata(*_numbered(values.gather(file.order)))
    if len(strata.labels) > MOST_STRATA:
        raise LimitError(
            f"The column {column!r} gives {len(strata.labels):,} strata, and the limit is {MOST_STRATA}. "
            "Derive a coarser column."
        )
    return strata


def strata_by_frequency(
    records: Records, name: str, counted: Counted, table: Source | Mapping[str, float] | None
) -> Strata:
    """By the floor of log10 of the frequency of each record's value."""
    field = records.field(name)
    codes = records.codes[: len(counted.links), field.columns[0]]
    # A record's own links must not make its value look common, or the strata would sort records by outcome.
    if table is not None:
        shares = _given_shares(field, table)[codes]
    elif counted.components is None:
        shares = ((field.counts[1][codes] - counted.links).clip(0) + 1) / (len(records.files[1]) + 1)
    else:
        holders = pl.DataFrame({"code": codes, "component": counted.components})
        shares = holders.select(pl.col("component").n_unique().over("code")).to_series().to_numpy() / len(
            codes
        )
    logs = np.floor(np.log10(shares.clip(10.0**RAREST)) + 1e-9).astype(np.int64)
    numbers, labels = _numbered(pl.Series(logs).set(pl.Series(codes == 0), None))
    return Strata(numbers, labels, tuple(range((labels.count() + 1) // 2)))


def _given_shares(field: Field, table: Source | Mapping[str, float]) -> Floats:
    """Per code. A value that the table lacks is as rare as its rarest."""
    if isinstance(table, Mapping):
        shares = validate.array("frequencies", list(table.values()), float)
        values = pl.Series([str(value) for value in table], dtype=pl.String)
    else:
        frame = read_table(table, name="frequencies", columns=["value", "frequency"])
        values, shares = frame["value"], frame["frequency"].cast(pl.Float64, strict=False).to_numpy()
    if shares.ndim != 1 or not ((shares >= 0) & (shares < np.inf)).all() or not shares.any():
        raise InputError("frequencies must be shares or counts: numbers of at least 0, and not all 0.")
    shares = shares / max(shares.sum(), 1)
    comparison = field.comparison
    cleaned = clean_column(
        values, comparison, format=comparison.format_of(0), missing=code_text(()), where="frequencies"
    )
    per_value = np.bincount(cleaned.codes, shares, len(cleaned.values) + 1)[1:]
    known = pl.DataFrame({"value": cleaned.values, "share": per_value}).group_by("value").sum()
    found = field.dictionary.values.to_frame("value").join(known, "value", "left", maintain_order="left")
    if found.height and not found["share"].count():
        raise InputError(f"frequencies holds no value of {field.label!r}. Check that it is the right table.")
    return np.append(0.0, found["share"].fill_null(shares[shares > 0].min()).to_numpy())
