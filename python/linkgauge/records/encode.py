"""From the user's tables to the matrix of codes that every kernel reads. Strings stop here."""

import dataclasses
import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from os import cpu_count

import numpy as np
import polars as pl

from linkgauge import _core
from linkgauge.base.arrays import Codes, FieldArguments, Integers, Rows
from linkgauge.base.errors import InputError, LimitError
from linkgauge.base.limits import FIELDS
from linkgauge.records.dictionary import Cleaned, Dictionary, clean_column, share_dictionary
from linkgauge.records.files import File, code_text, identify, read_columns
from linkgauge.spec.comparisons import Comparison, Exact, Formatted, Number
from linkgauge.spec.levels import Equal, Level, Part, Threshold
from linkgauge.spec.options import Spec
from linkgauge.tables.read import Source, describe


@dataclass(frozen=True)
class Field:
    label: str
    comparison: Comparison
    columns: tuple[int, ...]
    """Its places in the matrix of codes."""
    dictionary: Dictionary
    counts: Integers
    """Per file, how many records hold each code in the field's own column."""

    @property
    def different(self) -> int:
        """The level of values that meet no test. Above it are "one missing" and "both missing"."""
        return len(self.comparison.tests)

    @property
    def starts_equal(self) -> bool:
        """Whether the first level is equality, with no tolerance."""
        return isinstance(self.comparison.tests[0], Equal)

    @property
    def name(self) -> str:
        """The field's own column."""
        return (self.comparison.columns or [self.label])[0]

    @cached_property
    def informative(self) -> bool:
        held = self.counts[:, 1:]
        return len(self.columns) > 1 or bool(held.any(axis=1).all() and held.shape[1] > 1)


@dataclass(frozen=True)
class Encoded:
    """The records of all files, numbered in one sequence from file A's first."""

    files: tuple[File, ...]
    codes: Codes
    fields: tuple[Field, ...]
    """Those of `compare`, then an exact one for each column that is only blocked on."""
    compared: int
    """How many fields come from `compare`."""
    extras: tuple[Field, ...]
    """Exact columns that only passes use. They are no part of a pattern."""
    comparer: _core.Comparer
    warnings: tuple[str, ...]

    def rows(self, file: int) -> Rows:
        start = sum(map(len, self.files[:file]))
        return np.arange(start, start + len(self.files[file]), dtype=np.uint32)

    @property
    def pool(self) -> tuple[Rows, Rows | None]:
        """The rows to pair: A with B, or A with itself."""
        return self.rows(0), self.rows(1) if len(self.files) == 2 else None

    def field_of(self, name: str) -> int:
        """The field whose codes stand for a label or a column in a rule. Extras are numbered last."""
        fields = self.fields + self.extras
        labels, names = [field.label for field in fields], [field.name for field in fields]
        return labels.index(name) if name in labels else names.index(name)

    def columns_of(self, rule: Sequence[str]) -> list[int]:
        return [(self.fields + self.extras)[self.field_of(name)].columns[0] for name in rule]

    def blocking(self, rules: Sequence[Sequence[str]], a: Rows, b: Rows | None = None) -> _core.Blocking:
        return _core.Blocking(self.codes, [self.columns_of(rule) for rule in rules], a, b)


def encode(sources: Sequence[Source], spec: Spec) -> Encoded:
    modelled = _modelled(spec)
    comparisons = _with_exact(modelled, [name for each in spec.passes for name in each.names])
    names = {label: list(each.columns or [label]) for label, each in comparisons.items()}
    own = dict.fromkeys(columns[0] for columns in names.values())
    others = [name for columns in names.values() for name in columns[1:]] + [*spec.missing, *spec.groups]
    files, cleaned, seen = [], [], set()
    with ThreadPoolExecutor(spec.threads or cpu_count()) as threads:
        for side, (source, file) in enumerate(zip(sources, spec.files, strict=True)):
            frame = read_columns(source, file, spec, own, others)
            seen |= set(frame.columns)
            # Equal ids in the two files must not sort alike, or ties would be settled by what ids reveal.
            identified = threads.submit(identify, source, file, frame, spec.seed + (side << 63))
            tasks = {
                label: threads.submit(_clean, frame, names[label], each, side, spec, source)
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
    comparer = _core.Comparer(codes, [_kernel_field(field) for field in fields])
    return Encoded(
        tuple(files), codes, fields, len(spec.compare), extras, comparer, tuple(dict.fromkeys(warnings))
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
    frame: pl.DataFrame, names: list[str], comparison: Comparison, side: int, spec: Spec, source: Source
) -> list[Cleaned]:
    return [
        clean_column(
            frame[name] if name in frame else pl.repeat(None, frame.height, eager=True),
            comparison.reads,
            format=comparison.format_of(side) if isinstance(comparison, Formatted) else None,
            missing=code_text(spec.missing.get(name, ())),
            where=f"{describe(source, spec.files[side].name)}, column {name!r}",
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


def _kernel_field(field: Field) -> FieldArguments:
    def arguments(level: Level) -> tuple[str, float, pl.DataFrame | None]:
        if isinstance(level, Part):
            return *arguments(level.level)[:2], level.of(field.dictionary.values).to_frame()
        return level.test, level.threshold if isinstance(level, Threshold) else 0.0, None

    tests = list(map(arguments, field.comparison.tests))
    return list(field.columns), tests, field.dictionary.values.to_frame(), field.dictionary.numbers
