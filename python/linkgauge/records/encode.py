"""From the user's tables to the matrix of codes that every kernel reads. Strings stop here."""

import dataclasses
import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count

import numpy as np
import polars as pl

from linkgauge.base.arrays import Codes, Integers
from linkgauge.base.errors import InputError, LimitError
from linkgauge.base.limits import FIELDS
from linkgauge.records.dictionary import Cleaned, Dictionary, clean_column, share_dictionary
from linkgauge.records.files import File, code_text, identify, read_columns, stamp
from linkgauge.records.records import Field, Records
from linkgauge.spec.comparisons import Comparison, Exact, Number
from linkgauge.spec.options import FileSpec, Spec
from linkgauge.tables.read import Source, describe


def encode(sources: Sequence[Source], spec: Spec) -> Records:
    modelled = _modelled(spec)
    comparisons = _with_exact(modelled, [name for each in spec.passes for name in each.names])
    names = {label: list(each.columns or [label]) for label, each in comparisons.items()}
    own = dict.fromkeys(columns[0] for columns in names.values())
    others = [name for columns in names.values() for name in columns[1:]] + [
        *spec.files[0].missing,
        *spec.groups,
    ]
    files, cleaned, seen = [], [], set()
    with ThreadPoolExecutor(spec.threads or cpu_count()) as threads:
        for side, (source, file) in enumerate(zip(sources, spec.files, strict=True)):
            stamped, frame = stamp(source), read_columns(source, file, own, others)
            used = [name for name in dict.fromkeys([file.id, *own, *others]) if name and name in frame]
            seen |= set(frame.columns)
            # Equal ids in two files must not sort alike, or ties would be settled by what ids reveal.
            salt = (spec.seed ^ side >> 1) + (side % 2 << 63)
            identified = threads.submit(identify, source, file, frame, used, stamped, salt)
            tasks = {
                label: threads.submit(_clean, frame, names[label], each, side, file, source)
                for label, each in comparisons.items()
            }
            files.append(identified.result())
            cleaned.append({label: task.result() for label, task in tasks.items()})
            del frame
        if absent := [name for name in others if name not in seen]:
            raise InputError(f"No file has the column {absent[0]!r}.")
        starts = np.cumsum([0, *map(len, names.values())])
        codes = np.empty((sum(map(len, files)), starts[-1]), np.uint32)

        def field(label: str, start: int) -> Field:
            return _field(label, comparisons[label], [each[label] for each in cleaned], files, codes, start)

        fields = tuple(threads.map(field, comparisons, starts.tolist()))
    warnings = [text for each in cleaned for columns in each.values() for c in columns for text in c.warnings]
    fields, extras = fields[: len(modelled)], fields[len(modelled) :]
    codes.flags.writeable = False
    return Records(
        tuple(files), codes, fields, len(spec.compare), extras, spec.seed, tuple(dict.fromkeys(warnings))
    )


def _with_exact(comparisons: dict[str, Comparison], names: Sequence[str]) -> dict[str, Comparison]:
    """With an exact comparison for each name that is not yet a label or a compared column."""
    known = {*comparisons, *(each.columns[0] for each in comparisons.values() if each.columns)}
    return comparisons | {name: Exact() for name in names if name not in known}


def _modelled(spec: Spec) -> dict[str, Comparison]:
    comparisons = _with_exact(spec.compare, [name for rule in spec.block or () for name in rule])
    # A pattern is one 128-bit number. A number without a tolerance gains a level later.
    patterns = math.prod(len(each.tests) + 3 + isinstance(each, Number) for each in comparisons.values())
    if len(comparisons) > FIELDS or patterns >= 2**128:
        raise LimitError(
            f"{len(comparisons)} fields with these levels are too many: the limit is {FIELDS} fields of the "
            "standard kinds, blocking columns included."
        )
    return comparisons


def _clean(
    frame: pl.DataFrame, names: list[str], comparison: Comparison, side: int, file: FileSpec, source: Source
) -> list[Cleaned]:
    return [
        clean_column(
            frame[name] if name in frame else pl.repeat(None, frame.height, eager=True),
            comparison.reads,
            format=comparison.format_of(side),
            missing=code_text(file.missing.get(name, ())),
            where=f"{describe(source, file.name)}, column {name!r}",
        )
        for name in names
    ]


def _field(
    label: str,
    comparison: Comparison,
    cleaned: list[list[Cleaned]],
    files: list[File],
    codes: Codes,
    start: int,
) -> Field:
    """Give a field's columns one dictionary, and write their codes into the matrix from column `start`."""
    dictionary, shared = share_dictionary([c for columns in cleaned for c in columns], comparison.reads)
    recodes, counts, first_row = iter(shared), [], 0
    for file, columns in zip(files, cleaned, strict=True):
        for offset, column in enumerate(columns):
            recoded = next(recodes).take(column.codes.take(file.order))
            codes[first_row : first_row + len(file), start + offset] = recoded
            if offset == 0:
                counts.append(np.bincount(recoded, minlength=len(dictionary.values) + 1))
        first_row += len(file)
    held = np.stack(counts)
    if isinstance(comparison, Number) and comparison.within is None and not (comparison.m or comparison.u):
        comparison = dataclasses.replace(comparison, within=_tolerance(dictionary, held.sum(axis=0)[1:]))
    return Field(label, comparison, tuple(range(start, start + len(cleaned[0]))), dictionary, held)


def _tolerance(dictionary: Dictionary, counts: Integers) -> float:
    """A tenth of the interquartile range, and no less than the usual step between values."""
    if len(dictionary.numbers) < 3 or not counts.any():
        return 0.0
    low, high = np.quantile(dictionary.numbers, [0.25, 0.75], weights=counts, method="inverted_cdf")
    step = np.median(np.diff(np.sort(dictionary.numbers)))
    return float(f"{min(max((high - low) / 10, step), 1e299):.2g}")
