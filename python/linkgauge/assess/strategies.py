"""Strategies side by side."""

import dataclasses
from collections.abc import Mapping

import polars as pl

from linkgauge.base import validate
from linkgauge.base.errors import SpecError
from linkgauge.linkage.linkage import Quality

MEASURES = ("precision", "recall", "link_rate")


def compare_strategies(strategies: Mapping[str, object]) -> pl.DataFrame:
    """A row for each named result or plan: its links, and its precision, recall and link rate with bounds."""
    rows = []
    for name, each in validate.table("strategies", strategies).items():
        quality = getattr(each, "quality", None)
        if not isinstance(quality, Quality):
            raise SpecError(f"Strategy {name!r} must be a result or a plan, not a {type(each).__name__}.")
        figures = [x for measure in MEASURES for x in dataclasses.astuple(getattr(quality, measure))]
        rows.append([name, quality.links, *figures])
    shares = {measure + bound: pl.Float64 for measure in MEASURES for bound in ("", "_low", "_high")}
    return pl.DataFrame(rows, {"strategy": pl.String, "links": pl.Int64, **shares}, orient="row")
