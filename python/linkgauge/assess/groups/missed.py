"""Precision and recall in each group of records."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from linkgauge.assess.groups.grouping import Grouping, grouping
from linkgauge.assess.groups.visibility import Visibility
from linkgauge.assess.shares import share_out
from linkgauge.base import validate
from linkgauge.base.arrays import Floats, Integers
from linkgauge.base.errors import SpecError
from linkgauge.base.estimate import Estimate
from linkgauge.base.threads import using_threads
from linkgauge.linkage.linkage import Linkage
from linkgauge.model.gauge import Gauge

FIGURES = [f"{name}{end}" for name in ("matches", "precision", "recall") for end in ("", "_low", "_high")]
PRIOR_RECORDS = 2.0
"""How many records the job's partner rate is worth in a group's own."""


def recall_by(linkage: Linkage, columns: str | Sequence[str], side: str) -> pl.DataFrame:
    job, names = linkage.job, list(validate.names("columns", columns))
    if not names:
        raise SpecError("Name at least one column to group by.")
    file = "ab".index(validate.choice("side", side, "ab"[: len(linkage.ids)]))
    frame = job.records.files[file].read(names)
    with using_threads(job.spec.threads):
        visibility = Visibility(linkage.job.fit, file) if all(map(len, job.records.files)) else None
        return pl.concat(
            _table(linkage, file, grouping(job.records, file, frame[name]), visibility) for name in names
        )


def groups_table(linkage: Linkage) -> pl.DataFrame:
    """For the option `groups`. Each column comes from the first file that has it."""
    job, tables = linkage.job, []
    left = job.spec.groups
    for file, side in enumerate("ab"[: len(linkage.ids)]):
        held = job.records.files[file].read([], left).columns if left else []
        if names := [name for name in left if name in held]:
            tables.append(recall_by(linkage, names, side))
        left = tuple(name for name in left if name not in held)
    return pl.concat(tables)


def _table(linkage: Linkage, file: int, groups: Grouping, visibility: Visibility | None) -> pl.DataFrame:
    count, sides, rows = len(groups.labels), linkage.ends_in(file), linkage.linked_rows(file)
    probability = np.tile(linkage.linked["probability"].to_numpy(), len(sides))
    records = np.bincount(groups.of_row, minlength=count)
    # Within one file, a pair counts half for the group of each of its records.
    links = np.bincount(groups.of_row[rows], minlength=count) / len(sides)
    right = np.bincount(groups.of_row[rows], probability, count) / len(sides)
    linked = np.bincount(groups.of_row, np.bincount(rows, minlength=len(groups.of_row)) > 0, count)

    matches = [Estimate(0.0, 0.0, 0.0)] * count
    if visibility:
        order = linkage.job.records.files[file].order
        most = records.astype(float) if linkage.job.spec.exclusive[file] else np.full(count, np.inf)
        by_group = visibility.of_groups(groups.of_row[order], count)
        seen, chance = visibility.of_groups(np.zeros(len(order), int), 1)
        matches = _matches(linkage.gauge, records, most, *by_group, float(seen[0] / max(chance[0], 1e-3)))
    figures = []
    for each, made, sound in zip(matches, links.tolist(), right.tolist(), strict=True):
        gauge = Gauge(each, linkage.gauge.trusted)
        three = (each, linkage.gauge.precision(made, sound), gauge.recall(made, sound))
        figures.append([value for x in three for value in (x.estimate, x.low, x.high)])
    counts = {"group": groups.labels, "records": records, "links": links, "linked_share": linked / records}
    return (
        pl.DataFrame(counts)
        .cast({"links": pl.Float64 if len(sides) == 2 else pl.Int64})
        .select(pl.lit("ab"[file]).alias("side"), pl.lit(groups.column).alias("column"), pl.all())
        .hstack(pl.DataFrame(figures, dict.fromkeys(FIGURES, pl.Float64), orient="row"))
    )


def _matches(
    gauge: Gauge, records: Integers, most: Floats, seen: Floats, chance: Floats, pooled: float
) -> list[Estimate]:
    """Share the job's matches out. A group's claim to the unseen is its partner rate times its blind spot.

    `pooled` is the matches that the same reckoning gives for all groups as one.
    """
    total = gauge.matches.estimate or 0.0
    visible, hidden = records * chance, records * np.maximum(1 - chance, 0)
    rate = (seen + PRIOR_RECORDS * total / records.sum()) / (visible + PRIOR_RECORDS)
    claim = np.minimum(rate, most / records) * hidden
    if claim.sum() - np.sqrt(claim.sum()) > max(total, pooled) - seen.sum() > 0:
        # Errors that gather in one group hide more matches than the job's figure allows for.
        total = min(seen.sum() + claim.sum(), max(gauge.matches.high or 0, total))
    if total < seen.sum():
        seen = seen * total / seen.sum()
    unseen = share_out(total - seen.sum(), claim, np.maximum(most - seen, 0))
    matches = seen + unseen
    if not gauge.trusted:
        low, high = np.zeros(len(seen)), np.minimum(most, gauge.matches.high or 0)
    else:
        # The job's own doubt, and that of the sharing: the bounds hold the claim as well as the share.
        share = matches / max(total, 1e-9)
        fewer = np.minimum(unseen, claim) / 1.5
        more = 2 * np.maximum(unseen, (seen + 2 * np.sqrt(seen) + 3) * hidden / np.maximum(visible, 1e-3))
        low = np.minimum(seen + fewer - 2 * np.sqrt(fewer), share * (gauge.matches.low or 0))
        high = np.maximum(seen + more + 2 * np.sqrt(more) + 3, share * (gauge.matches.high or 0))
        high = np.minimum(high, np.minimum(most, (gauge.matches.high or 0) + np.maximum(more - unseen, 0)))
    bounds = np.column_stack([matches, np.clip(low, 0, matches), np.maximum(high, matches)])
    return [Estimate(*row) for row in bounds.tolist()]
