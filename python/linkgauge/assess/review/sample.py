"""Draws pairs for clerical review."""

import os
from pathlib import Path

import numpy as np
import polars as pl

from linkgauge.assess.shares import share_out
from linkgauge.base import validate
from linkgauge.base.errors import InputError, OutputError
from linkgauge.base.storage import Place, home_expanded, write_file
from linkgauge.linkage.linkage import Linkage
from linkgauge.tables.spreadsheet import marked, to_csv
from linkgauge.tables.values import as_text, is_list

BANDS = {"assigned": (0, 0.1, 0.5, 0.9, 0.99, 1), "runner-up": (0, 0.01, 0.1, 1)}
FEWEST = 2
"""Pairs drawn from any stratum that has as many."""


def with_strata(linkage: Linkage) -> pl.DataFrame:
    """The candidates with `linked` and `stratum`. Strata ignore the cut, so one sample serves every cut."""
    labels = [
        pl.when((pl.col("assigned") == (status == "assigned")) & (pl.col("probability") >= low)).then(
            pl.lit(f"{status} {low:g} to {high:g}")
        )
        for status, edges in BANDS.items()
        for low, high in zip(edges[-2::-1], edges[:0:-1], strict=True)
    ]
    linked = pl.int_range(pl.len()) < linkage.linked.height
    return linkage.ranked.with_columns(linked=linked, stratum=pl.coalesce(labels))


def review_sample(linkage: Linkage, size: int, seed: int | None) -> pl.DataFrame:
    job, pairs = linkage.job, with_strata(linkage)
    if not pairs.height:
        raise InputError("There are no candidates to review. Check the blocking rules and the warnings.")
    rng = np.random.default_rng(job.spec.seed if seed is None else validate.whole("seed", seed))
    strata = pairs.partition_by("stratum")
    drawn = pl.concat(
        each[rng.choice(each.height, count, replace=False)].with_columns(design_weight=each.height / count)
        for each, count in zip(strata, _allocate(strata, size), strict=True)
    )
    drawn = drawn[rng.permutation(drawn.height)]

    fields = job.records.fields[: job.records.compared]
    names = tuple(dict.fromkeys(x for field in fields for x in field.comparison.columns or [field.label]))
    frames = [file.read([], names) for file in job.records.files]
    values = {
        f"{name}_{side}": _as_cells(frame[name].gather(drawn[side]))
        for name in names
        for side, frame in (("a", frames[0]), ("b", frames[-1]))
        if name in frame
    }
    ids = {"id_a": linkage.ids[0].gather(drawn["a"]), "id_b": linkage.ids[-1].gather(drawn["b"])}
    # A compared column that is called id must not replace the ids.
    values = {f"compared_{name}" if name in ids else name: column for name, column in values.items()}
    return pl.DataFrame(ids | values).with_columns(
        pl.lit(None, pl.String).alias("decision"), drawn["stratum"], drawn["design_weight"]
    )


def _allocate(strata: list[pl.DataFrame], size: int) -> list[int]:
    """Half by the model's doubt (Neyman), three tenths by links to bound the sure ones, the rest evenly."""
    sizes = np.array([each.height for each in strata])
    floor = np.minimum(sizes, FEWEST)
    size = min(validate.whole("size", size, int(floor.sum())), int(sizes.sum()))
    mean = np.array([each["probability"].mean() for each in strata], float)
    doubt = sizes * np.sqrt(mean * (1 - mean))
    links = np.array([each["linked"].sum() for each in strata], float)
    claims = 0.5 * doubt / (doubt.sum() or 1) + 0.3 * links / (links.sum() or 1) + 0.2 / len(strata)
    exact = floor + share_out(size - floor.sum(), claims, (sizes - floor).astype(float))
    counts = np.floor(exact).astype(int)
    counts[np.argsort(counts - exact, kind="stable")[: size - counts.sum()]] += 1
    return [int(count) for count in counts]


def check_unused(path: Path) -> None:
    if os.path.lexists(path):
        raise OutputError(f"{path} exists, and may hold decisions. Move it away first.")


def write_sample(sample: pl.DataFrame, where: Place) -> None:
    """Write CSV with a mark before each value that a spreadsheet might take for anything but text."""
    path = home_expanded(where)
    if path.suffix.lower() != ".csv":
        raise OutputError(f"A review sample is written as CSV, so {path.name} must end in .csv.")
    check_unused(path)
    shown = sample.drop("decision", "stratum", "design_weight")
    values = [marked(as_text(x.cast(pl.List(pl.String)).list.join("; ") if is_list(x) else x)) for x in shown]
    write_file(path, to_csv(sample.with_columns(values)))


def _as_cells(column: pl.Series) -> pl.Series:
    """A list cannot be written to a spreadsheet."""
    return column.cast(pl.List(pl.String)).list.join("; ") if is_list(column) else column
