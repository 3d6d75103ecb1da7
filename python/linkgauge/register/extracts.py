"""Reads an extract as the register reads its source, and gives its values the register's codes."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from linkgauge.base.arrays import Codes, Rows
from linkgauge.base.warnings import QualityWarning
from linkgauge.linkage.uniting import lacking_fields
from linkgauge.records.encode import draft_of, read_files
from linkgauge.records.reading import Reading
from linkgauge.register.coded import Coded, Dictionaries, recoded
from linkgauge.register.contents import MEANINGS, Contents, Registered
from linkgauge.register.source_options import check_columns, extract_options, registered
from linkgauge.tables.read import Source, held
from linkgauge.tables.values import as_text


@dataclass(frozen=True, eq=False)
class Extract:
    """Its records are in an order that follows from their ids."""

    source: Registered
    ids: pl.Series
    order: Rows
    """The input row of each record."""
    given: Coded
    read: Coded
    dictionaries: Dictionaries
    """The register's, with the values that are new."""
    listed: list[str]
    warnings: tuple[QualityWarning, ...]


def read_extract(
    contents: Contents, name: str | None, table: Source, given: Mapping[str, Any], *, needs_id: bool = True
) -> Extract:
    """`given` are the options of this call. Without `needs_id`, row numbers will do for ids."""
    table, at = (
        held(table, name or "the table"),
        contents.names.index(name) if name in contents.names else None,
    )
    known = None if at is None else contents.sources[at]
    options, spec = extract_options(contents, name or "the table", known, table, given, needs_id)
    reading = steady(read_files([table], spec))
    (own,), source = reading.files, registered(reading, 0, options)
    check_columns(own, source, known, given)
    if known:
        # The ids keep their type, whatever that of the file that they come in.
        whole = as_text(own.ids).str.contains(r"^(?:0|-?[1-9]\d{0,17})$").all()
        source = dataclasses.replace(source, numbered=known.numbered and whole)
    draft = draft_of(reading, spec)
    dictionaries, recoding = contents.dictionaries.with_values(draft.fields)
    as_given, before = recoded(draft.codes, draft.fields, recoding), [x.dictionary for x in draft.fields]
    draft.drop_placeholders()
    if any(x.dictionary is not y for x, y in zip(draft.fields, before, strict=True)):
        dictionaries, recoding = dictionaries.with_values(draft.fields)
    read = recoded(draft.codes, draft.fields, recoding)
    _apply(_known_meanings(contents, at), as_given, read)
    listed = [field.label for field in draft.fields if field.listed]
    lacking = [] if known else lacking_fields([own], draft.fields)
    warnings = (*reading.warnings, *draft.warnings, *lacking)
    return Extract(
        source, own.ids.gather(own.order), own.order, as_given, read, dictionaries, listed, warnings
    )


def steady(reading: Reading) -> Reading:
    """Any later extract may come from a spreadsheet, so numbers always lose their leading zeros."""
    cleaned = {
        label: [
            x._replace(columns=[dataclasses.replace(column, was_numeric=True) for column in x.columns])
            for x in each
        ]
        if reading.comparisons[label].reads not in ("date", "number", "place")
        else each
        for label, each in reading.cleaned.items()
    }
    return dataclasses.replace(reading, cleaned=cleaned)


def text_ids(ids: pl.Series) -> pl.Series:
    """One extract may hold as numbers what the next holds as text."""
    return as_text(ids).alias("id")


def meanings_in(given: Coded, read: Coded) -> pl.DataFrame:
    """The values that are never read as they are given. Others were blanked for the row that they are in."""
    tables = [pl.DataFrame(schema=MEANINGS)]
    for label in given.widths:
        x, y = given.of(label).ravel(), read.of(label).ravel()
        if (changed := x != y).any():
            table = pl.DataFrame({"label": label, "given": x[changed], "read": y[changed]})
            table = table.group_by("label", "given").agg(pl.max("read")).sort("given")
            tables.append(table.filter(~pl.col("given").is_in(pl.Series(x[~changed]).implode())))
    return pl.concat(tables)


def _known_meanings(contents: Contents, at: int | None) -> pl.DataFrame:
    """A placeholder is one in any source, but each has its own codes."""
    own = [label for label, each in contents.comparisons.items() if getattr(each, "translated", False)]
    tables: Sequence[pl.DataFrame] = [
        contents.meanings(x).filter(~pl.col("label").is_in([] if x == at else own))
        for x in range(len(contents.sources))
    ]
    return pl.concat(tables)


def _apply(meanings: pl.DataFrame, given: Coded, read: Coded) -> None:
    for (label,), own in meanings.unique(["label", "given"], keep="first").group_by("label"):
        codes: Codes = given.of(str(label))
        meant = pl.Series(codes.ravel()).replace_strict(own["given"], own["read"], default=None)
        known = meant.is_not_null().to_numpy().reshape(codes.shape)
        np.copyto(read.of(str(label)), meant.fill_null(0).to_numpy().reshape(codes.shape), where=known)
