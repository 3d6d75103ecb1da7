"""From the user's tables to the matrix of codes that every kernel reads. Strings stop here."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from os import cpu_count
from typing import NamedTuple

import numpy as np
import polars as pl

from linkgauge.base.errors import InputError, LimitError
from linkgauge.base.limits import BYTES_PER_VALUE, FIELDS, LIST_ELEMENTS
from linkgauge.base.memory import check_memory
from linkgauge.records.dictionary import (
    Cleaned,
    clean_column,
    joined_coordinates,
    share_dictionary,
)
from linkgauge.records.field import Field
from linkgauge.records.files import File, code_text, identify, read_columns, stamp
from linkgauge.records.fitting import Draft, code_counts
from linkgauge.records.keys import KEY
from linkgauge.records.records import Records
from linkgauge.records.understanding import understood
from linkgauge.spec.comparisons import Comparison, Exact, Number
from linkgauge.spec.kinds import Location
from linkgauge.spec.options import Spec
from linkgauge.tables.read import Source
from linkgauge.tables.values import as_text, is_list


def encode(sources: Sequence[Source], spec: Spec) -> Records:
    _check_size(_with_exact(spec.compare, _blocked(spec)))
    with ThreadPoolExecutor(spec.threads or cpu_count()) as threads:
        frames, files = _read(sources, spec, threads)
        compare = spec.compare if spec.from_model else understood(spec, frames, files)
        modelled = _with_exact(compare, _blocked(spec))
        comparisons = _with_exact(modelled, _in_passes(spec))
        values = sum(map(len, files)) * len(comparisons)
        check_memory(values * BYTES_PER_VALUE, f"Encoding {values:,} values", "Split the job.")
        tasks = {
            label: [
                threads.submit(_clean, frame, label, each, at, files[at]) for at, frame in enumerate(frames)
            ]
            for label, each in comparisons.items()
        }
        del frames
        cleaned = {label: [task.result() for task in each] for label, each in tasks.items()}
        draft = _draft(comparisons, cleaned, files, threads)
    draft.drop_placeholders()
    draft.recode()
    draft.set_tolerances(spec.seed)
    _check_size({field.label: field.comparison for field in draft.fields[: len(modelled)]})
    draft.codes.flags.writeable = False
    unread = (
        text for each in cleaned.values() for x in each for column in x.columns for text in column.warnings
    )
    warnings = tuple(dict.fromkeys([*spec.warnings, *unread, *draft.warnings]))
    fields, extras = tuple(draft.fields[: len(modelled)]), tuple(draft.fields[len(modelled) :])
    return Records(tuple(files), draft.codes, fields, len(compare), extras, spec.seed, warnings)


def _blocked(spec: Spec) -> list[str]:
    return [name for rule in spec.block or () for name in rule]


def _in_passes(spec: Spec) -> list[str]:
    return [name for each in spec.passes for name in each.names]


def _with_exact(comparisons: dict[str, Comparison], names: Sequence[str]) -> dict[str, Comparison]:
    """With an exact comparison for each name that is not yet a label, a compared column or a key of one."""
    known = {*comparisons, *(each.columns[0] for each in comparisons.values() if each.columns)}
    new = [x for x in names if x not in known and not KEY.fullmatch(x)]
    return comparisons | dict.fromkeys(new, Exact())


def _check_size(comparisons: dict[str, Comparison]) -> None:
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
        stamped, frame = stamp(source), read_columns(source, file, own, others)
        used = [name for name in dict.fromkeys([file.id, *own, *others]) if name and name in frame]
        # Equal ids in two files must not sort alike, or ties would be settled by what ids reveal.
        salt = (spec.seed ^ side >> 1) + (side % 2 << 63)
        files.append(threads.submit(identify, source, file, frame, used, stamped, salt))
        frames.append(frame)
    if absent := [name for name in others if not any(name in frame for frame in frames)]:
        raise InputError(f"No file has the column {absent[0]!r}.")
    return frames, [file.result() for file in files]


class CleanedField(NamedTuple):
    """In one file."""

    columns: list[Cleaned]
    listed: bool


def _clean(frame: pl.DataFrame, label: str, comparison: Comparison, side: int, file: File) -> CleanedField:
    names, found = list(comparison.columns or [label]), []
    given = [frame[x] if x in frame else pl.repeat(None, frame.height, eager=True).alias(x) for x in names]
    if place := isinstance(comparison, Location):
        given = given if len(given) == 2 else _coordinates(given[0])
    for column in given:
        clean = partial(
            clean_column,
            comparison=Number() if place else comparison,
            format=comparison.format_of(side),
            missing=code_text(file.spec.missing.get(column.name, ())),
            where=f"{file.name}, column {column.name!r}",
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


def _draft(
    comparisons: dict[str, Comparison],
    cleaned: dict[str, list[CleanedField]],
    files: list[File],
    threads: Executor,
) -> Draft:
    sizes, firsts = list(map(len, files)), np.cumsum([0, *map(len, files)])
    ends = np.cumsum([0, *(max(len(x.columns) for x in each) for each in cleaned.values())]).tolist()
    places = dict(zip(comparisons, itertools.starmap(range, itertools.pairwise(ends)), strict=True))
    codes = np.zeros((sum(sizes), ends[-1]), np.uint32)

    def fields_of(labels: Sequence[str]) -> list[Field]:
        """Give their columns one dictionary, and write their codes into the matrix."""
        columns = [
            (side, place, column)
            for label in labels
            for side, each in enumerate(cleaned[label])
            for place, column in zip(places[label], each.columns, strict=False)
        ]
        dictionary, shared = share_dictionary([x for *_, x in columns], comparisons[labels[0]].reads)
        for (side, place, column), recode in zip(columns, shared, strict=True):
            codes[firsts[side] : firsts[side + 1], place] = recode.take(column.codes.take(files[side].order))
        fields = []
        for label in labels:
            own, listed = tuple(places[label]), any(each.listed for each in cleaned[label])
            counts = code_counts(codes, own if listed else own[:1], sizes, dictionary)
            swap = places[other][0] if (other := getattr(comparisons[label], "swap", None)) else None
            fields.append(Field(label, comparisons[label], own, dictionary, counts, listed, swap))
        return fields

    # Names that may change places share a dictionary.
    swapping = [
        x for label, each in comparisons.items() if (to := getattr(each, "swap", None)) for x in (label, to)
    ]
    groups = [list(dict.fromkeys(swapping))] * bool(swapping) + [
        [x] for x in comparisons if x not in swapping
    ]
    made = {field.label: field for fields in threads.map(fields_of, groups) for field in fields}
    return Draft(codes, sizes, [made[label] for label in comparisons])
