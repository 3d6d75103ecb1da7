"""Reads an extract as the register reads its source, and gives its values the register's codes."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from linkgauge.base.arrays import Codes, Rows
from linkgauge.base.errors import InputError, SpecError
from linkgauge.base.warnings import QualityWarning
from linkgauge.records.encode import draft_of, read_files
from linkgauge.records.reading import Reading
from linkgauge.register.coded import Coded, Dictionaries, recoded
from linkgauge.register.contents import MEANINGS, Contents, Registered
from linkgauge.spec.comparisons import Comparison, Formatted
from linkgauge.spec.options import plain
from linkgauge.spec.sources import parse_sources
from linkgauge.tables.read import Source, held, read_table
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
    contents: Contents, name: str, table: Source, options: Mapping[str, Any], *, any_id: bool = False
) -> Extract:
    """`options` are the source's own. With `any_id`, row numbers will do if the table lacks the id column."""
    table, name = held(table, name), name or "the table"
    if any_id and "id" in options:
        ids = read_table(
            table, name=name, columns=(), optional=[options["id"]], encoding=options.get("encoding")
        )
        options = {x: y for x, y in options.items() if x != "id" or ids.width}
    at = contents.names.index(name) if name in contents.names else None
    known = None if at is None else contents.sources[at]
    spec = parse_sources("register", {name: options}, contents.options | {"block": None})
    file = dataclasses.replace(spec.files[0], habits=known.habits if known else {})
    compare = {label: _for_source(each, at) for label, each in contents.comparisons.items()}
    spec = dataclasses.replace(spec, files=(file,), compare=compare, from_model=True, extract=True)
    reading = steady(read_files([table], spec))
    (own,), source = reading.files, registered(reading, 0, options)
    if lacking := [x for x in known.columns if x not in source.columns] if known else []:
        raise InputError(f"{own.name} has no column {lacking[0]!r}, which earlier extracts of {name!r} had.")
    if not source.columns:
        raise InputError(f"{own.name} has none of the register's fields. Give their columns in derive.")
    draft = draft_of(reading, spec)
    dictionaries, recoding = contents.dictionaries.with_values(draft.fields)
    given, before = recoded(draft.codes, draft.fields, recoding), [x.dictionary for x in draft.fields]
    draft.drop_placeholders()
    if any(x.dictionary is not y for x, y in zip(draft.fields, before, strict=True)):
        dictionaries, recoding = dictionaries.with_values(draft.fields)
    read = recoded(draft.codes, draft.fields, recoding)
    _apply(_known_meanings(contents, at), given, read)
    listed = [field.label for field in draft.fields if field.listed]
    warnings = (*reading.warnings, *draft.warnings)
    return Extract(source, own.ids.gather(own.order), own.order, given, read, dictionaries, listed, warnings)


def _for_source(comparison: Comparison, at: int | None) -> Comparison:
    """A list of formats has one for each source that the register was created with."""
    if not isinstance(comparison, Formatted) or not isinstance(comparison.format, tuple):
        return comparison
    own = comparison.format[at] if at is not None and at < len(comparison.format) else None
    return dataclasses.replace(comparison, format=own)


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


def registered(reading: Reading, at: int, options: Mapping[str, Any]) -> Registered:
    file, habits = reading.files[at], dict[str, Sequence[str]]()
    for label, each in reading.cleaned.items():
        names = reading.comparisons[label].columns or [label]
        habits |= {x: y.habit for x, y in zip(names, each[at].columns, strict=False) if y.habit}
    own = {**storable(options), "id": file.spec.id, "encoding": file.spec.encoding}
    columns = [
        name
        for name in file.used
        if name != file.spec.id and name not in file.spec.missing.keys() - _compared(reading)
    ]
    return Registered(
        file.spec.name,
        {x: y for x, y in own.items() if y is not None},
        columns,
        habits,
        file.ids.dtype.is_integer(),
    )


def _compared(reading: Reading) -> set[str]:
    return {name for label, each in reading.comparisons.items() for name in each.columns or [label]}


def storable(options: Mapping[str, Any]) -> dict[str, Any]:
    if unsaved := [name for name, sql in options.get("derive", {}).items() if not isinstance(sql, str)]:
        raise SpecError(f"A register keeps derive for later extracts, so write {unsaved[0]!r} as SQL.")
    return plain(options)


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
