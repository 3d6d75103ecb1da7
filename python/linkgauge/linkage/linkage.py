"""Ranked pairs, the cut that makes links of them, and their quality."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import polars as pl

from linkgauge.base import _core
from linkgauge.base.arrays import Codes, Mask, Rows
from linkgauge.base.errors import InputError, SpecError
from linkgauge.base.estimate import Estimate
from linkgauge.base.value import Value
from linkgauge.base.warnings import QualityWarning
from linkgauge.linkage.job import Job
from linkgauge.model.gauge import Gauge
from linkgauge.model.parameters import Model
from linkgauge.records.files import File
from linkgauge.records.records import Records
from linkgauge.spec.options import CARDINALITIES, Cut
from linkgauge.tables.links import with_names
from linkgauge.tables.read import describe
from linkgauge.tables.spreadsheet import to_text

UNNAMED = {"a": "File A", "b": "File B", "records": "The file"}
NO_RECORDS = "This needs the records, and saved results hold none, nor those of `between`. Run the job again."


@dataclass(frozen=True)
class Quality:
    links: int
    linked_share_a: float | None
    linked_share_b: float | None
    precision: Estimate
    recall: Estimate
    link_rate: Estimate
    matches: Estimate
    warnings: tuple[QualityWarning, ...]

    @classmethod
    def of(
        cls,
        gauge: Gauge,
        links: int,
        right: float,
        shares: Sequence[float | None],
        warnings: Iterable[QualityWarning],
    ) -> "Quality":
        """`right` is the sum of the links' probabilities, and `shares` are those linked of each file."""
        precision, recall, link_rate = (
            gauge.precision(links, right),
            gauge.recall(links, right),
            gauge.link_rate(links),
        )
        return cls(links, shares[0], shares[-1], precision, recall, link_rate, gauge.matches, tuple(warnings))

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


@dataclass(frozen=True)
class Input:
    """One file, as a report describes it."""

    name: str
    completeness: Mapping[str, float]
    """Per field, the share of the records that have a value."""


def inputs_of(records: Records) -> tuple[Input, ...]:
    fields = records.fields[: records.compared]
    return tuple(
        Input(
            file.spec.name if file.spec.partial else describe(file.source, UNNAMED[file.spec.name]),
            {field.label: 1 - int(field.counts[at, 0]) / max(len(file), 1) for field in fields},
        )
        for at, file in enumerate(records.files)
    )


@dataclass(frozen=True, repr=False, eq=False)
class Linkage(Value):
    model: Model
    ranked: pl.DataFrame
    """The candidates by input row: `a`, `b`, `weight`, `probability`, `pass_number`, the `pattern` if it
    is known, and `assigned` for those that a cut-off can make links. The assigned come first, best first."""
    ids: tuple[pl.Series, ...]
    """Of each file, by input row."""
    gauge: Gauge
    cut: Cut
    warnings: tuple[QualityWarning, ...]
    settings: Mapping[str, Any]
    """The verb, the version and the options of the run."""
    checks: Mapping[str, Any]
    tables: Mapping[str, pl.DataFrame]
    """`blocking`, and `groups` and `passes` if the run made them."""
    made_by: Job | None = None
    """None once the linkage has been saved, since it holds the records."""
    inputs: tuple[Input, ...] = ()
    """Results of format 1 have none."""
    decisions: pl.DataFrame | None = None
    """Those of reviewers, by input row, as `assess/review/decisions.py` reads them."""
    undecided: "Linkage | None" = None
    """The linkage before them."""

    @property
    def job(self) -> Job:
        if self.made_by is None:
            raise InputError(NO_RECORDS)
        return self.made_by

    @property
    def files(self) -> tuple[File, ...]:
        return self.job.records.files

    @property
    def before_decisions(self) -> "Linkage":
        """At this cut."""
        return dataclasses.replace(self.undecided, cut=self.cut) if self.undecided else self

    def without_records(self) -> Self:
        undecided = self.undecided and self.undecided.without_records()
        return dataclasses.replace(self, made_by=None, undecided=undecided)

    @property
    def exclusive(self) -> tuple[bool, bool]:
        """Whether each end of a pair has at most one partner."""
        return (False, False) if self.one_file else CARDINALITIES[self.settings.get("cardinality", "1:1")]

    def members(self, end: str) -> pl.DataFrame:
        """What names each record at one end of a pair, by input row."""
        return self.ids[0 if end == "a" else -1].to_frame("id")

    def named(self, pairs: pl.DataFrame) -> pl.DataFrame:
        return with_names(pairs, *map(self.members, "ab"))

    @property
    def one_file(self) -> bool:
        return len(self.ids) == 1

    def ends_in(self, file: int) -> list[str]:
        """Which ends of a pair, "a" and "b", lie in a file."""
        return [end for end, at in (("a", 0), ("b", len(self.ids) - 1)) if at == file]

    def linked_rows(self, file: int) -> Rows:
        """The input row at each end of a link that lies in a file."""
        return np.concatenate([self.linked[end].to_numpy() for end in self.ends_in(file)])

    def in_links(self, file: int) -> Mask:
        """Per input row."""
        return np.bincount(self.linked_rows(file), minlength=len(self.ids[file])) > 0

    @cached_property
    def curve(self) -> pl.DataFrame:
        """A row for each distinct probability of the pairs that a cut-off can link."""
        probability = self.ranked["probability"].head(int(self.ranked["assigned"].sum())).to_numpy()
        ends = np.flatnonzero(np.diff(probability, append=-1.0))
        links, right, matches = ends + 1, probability.cumsum()[ends], self.gauge.matches.estimate or np.nan
        columns = {
            "min_probability": probability[ends],
            "links": links,
            "precision": right / links,
            "recall": np.minimum(right / matches, 1),
            "link_rate": links / matches,
        }
        return pl.DataFrame(columns, nan_to_null=True)

    @cached_property
    def linked(self) -> pl.DataFrame:
        """The rows of `ranked` that the cut makes links."""
        if self.cut.min_precision is not None:
            reached = pl.col("precision") >= self.cut.min_precision
        else:
            reached = pl.col("min_probability") >= self.cut.min_probability
        return self.ranked.head(self.curve.select(pl.col("links").filter(reached).max()).item() or 0)

    @cached_property
    def candidates(self) -> pl.DataFrame:
        return self.named(self.ranked.drop("pattern", strict=False))

    @property
    def links(self) -> pl.DataFrame:
        return self.candidates.head(self.linked.height).drop("assigned")

    @cached_property
    def units(self) -> Codes:
        """Per input row of one file."""
        return _core.components(len(self.ids[0]), self.linked["a"].to_numpy(), self.linked["b"].to_numpy())

    @cached_property
    def clusters(self) -> pl.DataFrame:
        if not self.one_file:
            raise SpecError("Only a job on one file has clusters. Use links.")
        return pl.DataFrame({"id": self.ids[0], "cluster": self.units.astype(np.int64)})

    @cached_property
    def unlinked(self) -> pl.DataFrame:
        free = [ids.filter(~self.in_links(x)) for x, ids in enumerate(self.ids)]
        free = free if len({ids.dtype for ids in free}) == 1 else list(map(to_text, free))
        return pl.concat(
            ids.to_frame("id").select(side=pl.lit("ab"[x]), id="id") for x, ids in enumerate(free)
        )

    @cached_property
    def quality(self) -> Quality:
        links, right = self.linked.height, float(self.linked["probability"].to_numpy().sum())
        shares = [
            1 - float((~self.in_links(x)).mean()) if len(ids) else None for x, ids in enumerate(self.ids)
        ]
        return Quality.of(self.gauge, links, right, shares, self.warnings)


AnyLinkage = TypeVar("AnyLinkage", bound=Linkage)
