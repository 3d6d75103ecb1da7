"""The cleaned records of all files, as the matrix of codes that every kernel reads."""

import dataclasses
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from linkgauge.base import _core, validate
from linkgauge.base.arrays import Codes, Integers, Rows
from linkgauge.base.errors import SpecError
from linkgauge.base.value import Value
from linkgauge.base.warnings import QualityWarning
from linkgauge.records.field import Field
from linkgauge.records.files import File, numbered_file
from linkgauge.records.kernel import for_kernel
from linkgauge.records.keys import KEY, Key, keys_of
from linkgauge.spec.comparisons import Comparison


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
        return _core.Comparer(self.codes, [for_kernel(field) for field in self.fields])

    def of_files(self, *files: int) -> "Records":
        """Those of one file or two, with the same codes."""
        codes = np.concatenate([self.codes[self.starts[x] : self.starts[x + 1]] for x in files])
        counts = [field.counts[list(files)] for field in self.fields]
        return self._with([self.files[x] for x in files], codes, counts)

    def pooled(self) -> tuple["Records", Rows]:
        """All as one file, in an order as random as each file's own, and the row that each had."""
        places = np.concatenate([(np.arange(len(file)) + 0.5) / len(file) for file in self.files])
        rows = np.argsort(places, kind="stable").astype(np.uint32)
        counts = [field.counts.sum(axis=0, keepdims=True) for field in self.fields]
        return self._with([numbered_file(len(self))], self.codes[rows], counts), rows

    def _with(self, files: Sequence[File], codes: Codes, counts: Sequence[Integers]) -> "Records":
        fields = tuple(dataclasses.replace(x, counts=y) for x, y in zip(self.fields, counts, strict=True))
        part = dataclasses.replace(self, files=tuple(files), codes=codes, fields=fields, warnings=())
        vars(part)["comparer"] = self.comparer.on(codes)
        return part

    @property
    def starts(self) -> list[int]:
        """The first row of each file, and then the number of rows."""
        return [0, *itertools.accumulate(map(len, self.files))]

    @property
    def ids(self) -> tuple[pl.Series, ...]:
        return tuple(file.ids for file in self.files)

    @property
    def compare(self) -> dict[str, Comparison]:
        """The spec's comparisons, as they were understood."""
        return {field.label: field.comparison for field in self.fields[: self.compared]}

    @property
    def largest(self) -> int:
        """How many records the largest file has."""
        return max(map(len, self.files))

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
        return np.arange(self.starts[file], self.starts[file + 1], dtype=np.uint32)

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

    def key(self, name: str) -> Key:
        """What a name in a blocking rule stands for."""
        fields = self.fields + self.extras
        if not (found := KEY.fullmatch(name)) or any(name in (x.label, x.name) for x in fields):
            return Key(self.field_of(name))
        if (key := Key(self.field_of(found[2]), found[1])) not in keys_of(fields, key.field):
            raise SpecError(
                f"The key {name} needs a field with several `columns`. Write {found[2]} alone."
                if key.way == "any"
                else f"The key {name} does not suit a field of kind {fields[key.field].comparison.kind}."
            )
        return key

    def labels_in(self, rule: Sequence[str]) -> tuple[str, ...]:
        """The rule that asks for equality in the same fields."""
        fields = self.fields + self.extras
        keys = {name: self.key(name) for name in rule}
        labels = (
            [fields[f].label for f in key.reads(fields)] if key.way else [name] for name, key in keys.items()
        )
        return tuple(dict.fromkeys(itertools.chain(*labels)))

    def blocking(self, rules: Sequence[Sequence[str]], a: Rows, b: Rows | None = None) -> _core.Blocking:
        fields, codes = self.fields + self.extras, self.codes
        keys = {name: self.key(name) for rule in rules for name in rule}
        parts = {name: [columns] for name, key in keys.items() if (columns := key.columns(fields))}
        if len(parts) < len(keys):
            # Keys that are worked out need a matrix of their own.
            for key in {*keys.values()} - self._parts.keys():
                self._parts[key] = key.parts(fields, codes)
            places = itertools.count()
            parts = {
                name: [[next(places) for _ in x] for x in self._parts[key]] for name, key in keys.items()
            }
            codes = np.stack([x for key in keys.values() for part in self._parts[key] for x in part], axis=1)
        return _core.Blocking(
            codes, [[part for name in rule for part in parts[name]] for rule in rules], a, b
        )

    @cached_property
    def _parts(self) -> dict[Key, list[list[Codes]]]:
        return {}


def pair_count(a: Rows, b: Rows | None = None) -> float:
    """Of the rows `a` with the rows `b`, or else with each other."""
    return len(a) * (len(a) - 1) / 2 if b is None else len(a) * len(b)
