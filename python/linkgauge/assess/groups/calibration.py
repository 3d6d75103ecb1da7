"""Weights that make the linked records stand for all of file A."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from linkgauge.assess.groups.grouping import grouping
from linkgauge.base import validate
from linkgauge.base.errors import InputError, SpecError
from linkgauge.linkage.linkage import Linkage

ROUNDS, TOLERANCE = 1000, 1e-9


def calibrate(linkage: Linkage, columns: str | Sequence[str]) -> pl.DataFrame:
    if linkage.one_file:
        raise SpecError("calibrate weights the links between two files, and this job has one.")
    records, names = linkage.job.records, list(validate.names("columns", columns))
    if not names:
        raise SpecError("Name at least one column to calibrate on.")
    frame = records.files[0].read(names)
    rows, record, links = np.unique(linkage.linked["a"].to_numpy(), return_inverse=True, return_counts=True)
    margins = []
    for name in names:
        groups = grouping(records, 0, frame[name])
        totals, group = np.bincount(groups.of_row), groups.of_row[rows]
        if len(empty := np.flatnonzero(np.bincount(group, minlength=len(totals)) == 0)):
            row = int((groups.of_row == empty[0]).argmax()) + 1
            raise InputError(
                f"Column {name!r} has {len(empty):,} of its groups without a link, first "
                f"that of data row {row}, so no weights give its totals. "
                "Derive a column that merges them with others."
            )
        margins.append((group, totals))

    weights = np.ones(len(rows))
    for _ in range(ROUNDS):
        worst = 0.0
        for group, totals in margins:
            factors = totals / np.bincount(group, weights, len(totals))
            weights *= factors[group]
            worst = max(worst, np.abs(factors - 1).max(initial=0))
        if worst < TOLERANCE:
            return linkage.links.with_columns(calibration_weight=(weights / links)[record])
    raise InputError(
        f"No weights give the totals of {', '.join(names)} at once: too few combinations have links. "
        "Use fewer columns, or derive coarser ones."
    )
