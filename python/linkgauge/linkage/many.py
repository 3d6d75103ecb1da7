"""The linkage of several sources: one ranking of all their pairs, and the quality between each two."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from linkgauge.base import validate
from linkgauge.base.arrays import Integers
from linkgauge.base.errors import InputError, SpecError
from linkgauge.linkage.job import Job
from linkgauge.linkage.linkage import NO_RECORDS, Linkage
from linkgauge.linkage.source_pairs import SourcePair
from linkgauge.model.partition import Two, places_by_two
from linkgauge.records.files import File
from linkgauge.spec.options import CARDINALITIES, Cut
from linkgauge.tables.spreadsheet import to_text

FIGURES = ("precision", "recall", "matches")


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ManyLinkage(Linkage):
    """To a `Linkage`, the sources are one file, in which each follows the one before."""

    names: tuple[str, ...]
    unique: tuple[bool, ...]
    sizes: tuple[int, ...]
    parts: tuple[SourcePair, ...]
    read: tuple[File, ...] = ()
    paths: tuple[Path, ...] = ()
    """Both are empty once the linkage has been saved."""

    @property
    def job(self) -> Job:
        raise SpecError(
            "This needs a job on one file or two. Run `link` or `dedupe` on the sources in question."
        )

    @property
    def files(self) -> tuple[File, ...]:
        if not self.read:
            raise InputError(NO_RECORDS)
        return self.read

    def without_records(self) -> Self:
        return dataclasses.replace(super().without_records(), read=())

    @cached_property
    def source(self) -> Integers:
        """Per row."""
        return np.repeat(np.arange(len(self.sizes), dtype=np.uint8), self.sizes)

    def members(self, end: str = "a") -> pl.DataFrame:
        return self._members

    @cached_property
    def _members(self) -> pl.DataFrame:
        return pl.DataFrame({"source": pl.Series(self.names).gather(self.source), "id": self.ids[0]})

    @cached_property
    def clusters(self) -> pl.DataFrame:
        return self._members.with_columns(cluster=self.units.astype(np.int64))

    @cached_property
    def unlinked(self) -> pl.DataFrame:
        return self._members.filter(~self.in_links(0))

    def between(self, first: str, second: str) -> Linkage:
        """The same links and probabilities, as a linkage of two files or of one."""
        x, y = (
            self.names.index(validate.choice("Each source", name, self.names)) for name in (first, second)
        )
        part = next((each for each in self.parts if each.two == (min(x, y), max(x, y))), None)
        if part is None:
            raise SpecError(f"{first!r} is unique, so it has no links within it.")
        starts, sources = np.cumsum([0, *self.sizes]).tolist(), list(dict.fromkeys([x, y]))
        a, b = (pl.col(end) - starts[at] for end, at in zip("ab", part.two, strict=True))
        own = self.ranked[self._by_two.get(part.two, np.zeros(0, int))]
        ends = {"a": a, "b": b} if x <= y else {"a": b, "b": a}
        least = self.linked["probability"].min() if self.cut.min_precision else self.cut.min_probability
        exclusive = self.unique[y], self.unique[x]
        cardinality = {"cardinality": next(name for name, each in CARDINALITIES.items() if each == exclusive)}
        return Linkage(
            model=part.model or self.model,
            ranked=own.with_columns(**ends).insert_column(4, pl.lit(1, pl.Int32).alias("pass_number")),
            ids=tuple(self.ids[0].slice(starts[at], self.sizes[at]) for at in sources),
            gauge=part.gauge,
            cut=Cut(1.0 if least is None else least),  # type: ignore[arg-type]
            warnings=part.warnings,
            settings={**self.settings, **(cardinality if x != y else {})},
            checks={},
            tables={},
            inputs=tuple(self.inputs[at] for at in sources),
        )

    @cached_property
    def source_pairs(self) -> pl.DataFrame:
        rows = []
        for part in self.parts:
            first, second = (self.names[at] for at in part.two)
            quality = self.between(first, second).quality
            row: dict[str, Any] = {"source_a": first, "source_b": second, "links": quality.links}
            for name in FIGURES:
                row |= zip(_with_bounds(name), dataclasses.astuple(getattr(quality, name)), strict=True)
            rows.append(row)
        figures = dict.fromkeys((x for name in FIGURES for x in _with_bounds(name)), pl.Float64)
        return pl.DataFrame(rows, {"source_a": pl.String, "source_b": pl.String, "links": pl.Int64} | figures)

    @cached_property
    def overlaps(self) -> pl.DataFrame:
        return overlaps_of(self.source, self.units, self.names)

    @cached_property
    def _by_two(self) -> dict[Two, Integers]:
        return places_by_two(self.source, *(self.ranked[end].to_numpy() for end in "ab"))


def _with_bounds(name: str) -> tuple[str, str, str]:
    return name, f"{name}_low", f"{name}_high"


def overlaps_of(source: Integers, unit: Integers, names: Sequence[str]) -> pl.DataFrame:
    """A row for each set of sources that some unit is in, commonest first."""
    bits = np.zeros(int(unit.max(initial=0)) + 1, np.uint64)
    np.bitwise_or.at(bits, unit, np.uint64(1) << source.astype(np.uint64))
    sets, counts = np.unique(bits[bits > 0], return_counts=True)
    table = pl.DataFrame({name: sets >> at & 1 == 1 for at, name in enumerate(names)})
    return table.with_columns(units=counts).sort("units", descending=True, maintain_order=True)


def stacked_ids(ids: Sequence[pl.Series]) -> pl.Series:
    """As text, if the sources' ids differ in type."""
    alike = ids if len({each.dtype for each in ids}) == 1 else map(to_text, ids)
    return pl.concat([each.alias("id") for each in alike], rechunk=True)
