"""Reads the columns that a job needs from each file, and cleans them."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from linkgauge.base.errors import InputError, LimitError
from linkgauge.base.limits import BYTES_PER_VALUE, FIELDS, LIST_ELEMENTS
from linkgauge.base.memory import check_memory
from linkgauge.base.warnings import QualityWarning
from linkgauge.records.dictionary import Cleaned, clean_column, joined_coordinates
from linkgauge.records.files import File, code_text, identify, read_columns, salted, stamp
from linkgauge.records.keys import KEY
from linkgauge.records.understanding import understood
from linkgauge.spec.comparisons import Comparison, Exact, Number
from linkgauge.spec.kinds import Location
from linkgauge.spec.options import Spec
from linkgauge.tables.read import Source
from linkgauge.tables.values import as_text, is_list


class CleanedField(NamedTuple):
    """In one file."""

    columns: list[Cleaned]
    listed: bool


@dataclass(frozen=True, eq=False, repr=False)
class Reading:
    """The files' values, before any are compared with another's."""

    files: list[File]
    comparisons: dict[str, Comparison]
    """Those of `compare`, then one for each column that is only blocked on, then those that passes need."""
    compared: int
    modelled: int
    """How many of them there are after the first step, and after the second."""
    cleaned: dict[str, list[CleanedField]]
    """By label and file."""
    warnings: tuple[QualityWarning, ...]


def read_fields(sources: Sequence[Source], spec: Spec, threads: Executor) -> Reading:
    check_size(_with_exact(spec.compare, _blocked(spec)))
    frames, files = _read(sources, spec, threads)
    compare = spec.compare if spec.from_model else understood(spec, frames, files)
    modelled = _with_exact(compare, _blocked(spec))
    comparisons = _with_exact(modelled, _in_passes(spec))
    values = sum(map(len, files)) * len(comparisons)
    check_memory(values * BYTES_PER_VALUE, f"Encoding {values:,} values", "Split the job.")
    tasks = {
        label: [threads.submit(_clean, frame, label, each, at, files[at]) for at, frame in enumerate(frames)]
        for label, each in comparisons.items()
    }
    del frames
    cleaned = {label: [task.result() for task in each] for label, each in tasks.items()}
    unread = (
        text for each in cleaned.values() for x in each for column in x.columns for text in column.warnings
    )
    return Reading(files, comparisons, len(compare), len(modelled), cleaned, (*spec.warnings, *unread))


def _blocked(spec: Spec) -> list[str]:
    return [name for rule in spec.block or () for name in rule]


def _in_passes(spec: Spec) -> list[str]:
    return [name for each in spec.passes for name in each.names]


def _with_exact(comparisons: dict[str, Comparison], names: Sequence[str]) -> dict[str, Comparison]:
    """With an exact comparison for each name that is not yet a label, a compared column or a key of one."""
    known = {*comparisons, *(each.columns[0] for each in comparisons.values() if each.columns)}
    new = [x for x in names if x not in known and not KEY.fullmatch(x)]
    return comparisons | dict.fromkeys(new, Exact())


def check_size(comparisons: dict[str, Comparison]) -> None:
    """A pattern is one 128-bit number."""
    if len(comparisons) > FIELDS or math.prod(len(each.tests) + 3 for each in comparisons.values()) >= 2**128:
        raise LimitError(
            f"{len(comparisons)} fields with these levels are too many: the limit is {FIELDS} fields of the "
            "standard kinds, blocking columns included."
        )


def _read(sources: Sequence[Source], spec: Spec, threads: Executor) -> tuple[list[pl.DataFrame], list[File]]:
    own, others = list[str](), [*spec.files[0].missing, *spec.groups]
    for label, each in _with_exact(spec.compare, _blocked(spec) + _in_passes(spec)).items():
        columns, needed = each.columns or [label], 2 if isinstance(each, Location) else 1
        own += columns[:needed]
        others += columns[needed:]
    frames, files = [], []
    for side, (source, file) in enumerate(zip(sources, spec.files, strict=True)):
        stamped, frame = (
            stamp(source),
            read_columns(source, file, *(((), own + others) if file.partial else (own, others))),
        )
        used = [name for name in dict.fromkeys([file.id, *own, *others]) if name and name in frame]
        files.append(threads.submit(identify, source, file, frame, used, stamped, salted(spec.seed, side)))
        frames.append(frame)
    absent = [name for name in own + others if not any(name in frame for frame in frames)]
    if absent and not spec.extract:
        raise InputError(f"No file has the column {absent[0]!r}.")
    return frames, [file.result() for file in files]


def _clean(frame: pl.DataFrame, label: str, comparison: Comparison, side: int, file: File) -> CleanedField:
    names, found = list(comparison.columns or [label]), []
    given = [frame[x] if x in frame else pl.repeat(None, frame.height, eager=True).alias(x) for x in names]
    if place := isinstance(comparison, Location):
        given = given if len(given) == 2 else _coordinates(given[0])
    for column in given:
        clean = partial(
            clean_column,
            comparison=Number() if place else comparison,
            format=file.spec.format or comparison.format_of(side),
            missing=code_text(file.spec.missing.get(column.name, ())),
            where=f"{file.name}, column {column.name!r}",
            habit=file.spec.habits.get(column.name, ()),
        )
        found += _elements(column, clean, file) if is_list(column) else [clean(column)]
    return CleanedField([joined_coordinates(*found)] if place else found, any(map(is_list, given)))


def _coordinates(column: pl.Series) -> list[pl.Series]:
    both = as_text(column).str.extract_groups(r"(-?[\d.]+)[,; ]+(-?[\d.]+)")
    return [each.alias(column.name) for each in both.struct.unnest()]


def _elements(column: pl.Series, clean: Callable[[pl.Series], Cleaned], file: File) -> list[Cleaned]:
    """A column for each place in the lists, with each record's distinct values first."""
    lists = column.alias("values").cast(pl.List(column.dtype.inner))  # type: ignore[attr-defined]
    table = lists.to_frame().with_row_index("row").explode("values").drop_nulls()
    whole = clean(table["values"].alias(column.name))
    rank = np.insert(whole.values.rank("dense").fill_null(0).to_numpy(), 0, 0)[whole.codes]
    kept = table.select("row", code=whole.codes, rank=rank).filter(pl.col("rank") > 0)
    kept = kept.unique(["row", "rank"], keep="first").sort("row", "rank")
    rows = kept["row"].to_numpy()
    places = np.arange(len(rows)) - np.searchsorted(rows, rows)
    if places.max(initial=0) >= LIST_ELEMENTS:
        raise LimitError(
            f"{file.name}, column {column.name!r}, data row {rows[places.argmax()] + 1}: a list has "
            f"more than {LIST_ELEMENTS} values. Derive a shorter one."
        )
    codes = np.zeros((places.max(initial=0) + 1, len(column)), np.uint32)
    codes[places, rows] = kept["code"].to_numpy()
    return [dataclasses.replace(whole, codes=each) for each in codes]
