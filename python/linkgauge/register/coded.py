"""Records as a register keeps them: codes into dictionaries that only grow, and their values."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from linkgauge.base.arrays import Codes, Integers, Mask
from linkgauge.records.encode import places_of, sharing_dictionaries
from linkgauge.records.field import Field
from linkgauge.spec.comparisons import Comparison


@dataclass(frozen=True, eq=False)
class Coded:
    codes: Codes
    """A row per record."""
    widths: Mapping[str, int]
    """How many columns each field has. For a list, that depends on the records."""

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Integers | Mask | slice) -> "Coded":
        return Coded(self.codes[rows], self.widths)

    @cached_property
    def places(self) -> dict[str, tuple[int, ...]]:
        return places_of(self.widths)

    def of(self, label: str) -> Codes:
        return self.codes[:, self.places[label][0] : self.places[label][-1] + 1]

    def widened(self, widths: Mapping[str, int]) -> "Coded":
        if widths == self.widths:
            return self
        wide = Coded(np.zeros((len(self), sum(widths.values())), np.uint32), widths)
        for label, width in self.widths.items():
            wide.of(label)[:, :width] = self.of(label)
        return wide


def alike(*parts: Coded) -> list[Coded]:
    """With the same columns."""
    widths = {label: max(part.widths[label] for part in parts) for label in parts[0].widths}
    return [part.widened(widths) for part in parts]


def stacked(*parts: Coded) -> Coded:
    wide = alike(*parts)
    return Coded(np.concatenate([part.codes for part in wide]), wide[0].widths)


@dataclass(frozen=True, eq=False)
class Dictionaries:
    labels: Sequence[Sequence[str]]
    """The fields that share each dictionary."""
    values: Sequence[pl.Series]
    """From code 1. A value that no record holds any more is null."""

    @classmethod
    def empty(cls, comparisons: Mapping[str, Comparison]) -> "Dictionaries":
        labels = sharing_dictionaries(comparisons)
        return cls(labels, [pl.Series("value", [], pl.String)] * len(labels))

    def of(self, label: str) -> pl.Series:
        return next(x for x, labels in zip(self.values, self.labels, strict=True) if label in labels)

    def with_values(self, fields: Sequence[Field]) -> tuple["Dictionaries", dict[str, Codes]]:
        """With those of these fields, and for each field what its own codes become."""
        values, recoding, by_label = (
            [],
            dict[str, Codes](),
            {field.label: field.dictionary.values for field in fields},
        )
        for labels, known in zip(self.labels, self.values, strict=True):
            codes, known = _codes_in(known, by_label[labels[0]].alias("value"))
            recoding |= dict.fromkeys(labels, np.insert(codes, 0, 0))
            values.append(known)
        return dataclasses.replace(self, values=values), recoding

    def held_by(self, tables: Sequence[Coded]) -> "Dictionaries":
        """Without the values that none of these records hold."""
        values = []
        for labels, known in zip(self.labels, self.values, strict=True):
            held = np.zeros(len(known) + 1, bool)
            for table, label in itertools.product(tables, labels):
                held[table.of(label)] = True
            values.append(known.set(pl.Series(~held[1:]), None))
        return dataclasses.replace(self, values=values)


def _codes_in(known: pl.Series, wanted: pl.Series) -> tuple[Codes, pl.Series]:
    """The code of each of some distinct values, and the dictionary with those that it lacked."""
    found = known.to_frame("value").with_row_index("code", 1).filter(pl.col("value").is_in(wanted.implode()))
    codes = wanted.to_frame().join(found, "value", "left", maintain_order="left")["code"]
    new, numbers = codes.is_null(), codes.fill_null(0).to_numpy(writable=True)
    numbers[new.to_numpy()] = np.arange(len(known) + 1, len(known) + 1 + int(new.sum()))
    return numbers, pl.concat([known.alias("value"), wanted.filter(new)], rechunk=False)


def recoded(codes: Codes, fields: Sequence[Field], recoding: Mapping[str, Codes]) -> Coded:
    columns = [recoding[field.label][codes[:, column]] for field in fields for column in field.columns]
    return Coded(np.column_stack(columns), {field.label: len(field.columns) for field in fields})


def compacted(codes: Sequence[Codes], size: int) -> tuple[Integers, Codes]:
    """The codes that are in use, of a dictionary of this size, and what each becomes among those alone."""
    held = np.zeros(size + 1, bool)
    for each in codes:
        held[each] = True
    used = np.flatnonzero(held[1:]) + 1
    recoding = np.zeros(size + 1, np.uint32)
    recoding[used] = np.arange(1, len(used) + 1)
    return used, recoding
