"""The cleaned records of all files, as the matrix of codes that every kernel reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from linkgauge.base import _core, validate
from linkgauge.base.arrays import Codes, FieldArguments, Integers, Rows
from linkgauge.base.value import Value
from linkgauge.base.warnings import QualityWarning
from linkgauge.records.dictionary import Dictionary
from linkgauge.records.files import File
from linkgauge.spec.comparisons import Comparison
from linkgauge.spec.levels import Equal, Level, Part, Threshold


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


@dataclass(frozen=True, eq=False, repr=False)
class Records(Value):
    """The records of all files, numbered in one sequence from file A's first."""

    files: tuple[File, ...]
    codes: Codes
    fields: tuple[Field, ...]
    """Those of `compare`, then an exact one for each column that is only blocked on."""
    compared: int
    """How many fields come from `compare`."""
    extras: tuple[Field, ...]
    """Exact columns that only passes use. They are no part of a pattern."""
    seed: int
    """It ordered the records, and seeds whatever samples them."""
    warnings: tuple[QualityWarning, ...]

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def comparer(self) -> _core.Comparer:
        return _core.Comparer(self.codes, [_kernel_field(field) for field in self.fields])

    @property
    def ids(self) -> tuple[pl.Series, ...]:
        return tuple(file.ids for file in self.files)

    @property
    def ends(self) -> tuple[int, int]:
        """The files of a pair's `a` and `b`. Within one file they are the same."""
        return 0, len(self.files) - 1

    def at_input_rows(self, pairs: pl.DataFrame) -> tuple[Rows, Rows]:
        """The records of pairs whose `a` and `b` are rows of the inputs."""
        a, b = (np.empty(len(self.files[file]), np.uint32) for file in self.ends)
        for file, places in zip(self.ends, (a, b), strict=True):
            places[self.files[file].order] = self.rows(file)
        return a[pairs["a"].to_numpy()], b[pairs["b"].to_numpy()]

    def rows(self, file: int) -> Rows:
        start = sum(map(len, self.files[:file]))
        return np.arange(start, start + len(self.files[file]), dtype=np.uint32)

    @property
    def pool(self) -> tuple[Rows, Rows | None]:
        """The rows to pair: A with B, or A with itself."""
        return self.rows(0), self.rows(1) if len(self.files) > 1 else None

    def field_of(self, name: str) -> int:
        """The field whose codes stand for a label or a column in a rule. Extras are numbered last."""
        fields = self.fields + self.extras
        names = [field.label for field in fields] + [field.name for field in fields]
        return names.index(
            validate.choice("Each column of a rule, a key or a pass", name, dict.fromkeys(names))
        ) % len(fields)

    def field(self, name: str) -> Field:
        return (self.fields + self.extras)[self.field_of(name)]

    def columns_of(self, rule: Sequence[str]) -> list[int]:
        return [self.field(name).columns[0] for name in rule]

    def blocking(self, rules: Sequence[Sequence[str]], a: Rows, b: Rows | None = None) -> _core.Blocking:
        return _core.Blocking(self.codes, [self.columns_of(rule) for rule in rules], a, b)


def pair_count(a: Rows, b: Rows | None = None) -> float:
    """Of the rows `a` with the rows `b`, or else with each other."""
    return len(a) * (len(a) - 1) / 2 if b is None else len(a) * len(b)


def _kernel_field(field: Field) -> FieldArguments:
    def arguments(level: Level) -> tuple[str, float, pl.DataFrame | None]:
        if isinstance(level, Part):
            return *arguments(level.level)[:2], level.of(field.dictionary.values).to_frame()
        return level.test, level.threshold if isinstance(level, Threshold) else 0.0, None

    tests = list(map(arguments, field.comparison.tests))
    return list(field.columns), tests, field.dictionary.values.to_frame(), field.dictionary.numbers
