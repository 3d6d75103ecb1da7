"""Draws a probability sample of the candidates."""

import zlib

import numpy as np
import polars as pl

from linkgauge.assess.review.decisions import SAMPLE
from linkgauge.assess.shares import share_out
from linkgauge.base import validate
from linkgauge.linkage.linkage import Linkage
from linkgauge.tables.links import undirected

BANDS = {"assigned": (0, 0.1, 0.5, 0.9, 0.99, 1), "runner-up": (0, 0.01, 0.1, 1)}
FEWEST = 2
"""Pairs drawn from any stratum that has as many."""


def with_strata(linkage: Linkage) -> pl.DataFrame:
    """The candidates before any decision, with `linked` and `stratum`. One sample serves every cut."""
    before = linkage.before_decisions
    labels = [
        pl.when((pl.col("assigned") == (status == "assigned")) & (pl.col("probability") >= low)).then(
            pl.lit(f"{status} {low:g} to {high:g}")
        )
        for status, edges in BANDS.items()
        for low, high in zip(edges[-2::-1], edges[:0:-1], strict=True)
    ]
    linked = pl.int_range(pl.len()) < before.linked.height
    pairs = before.ranked.select("a", "b", "probability", linked=linked, stratum=pl.coalesce(labels))
    return undirected(pairs) if linkage.one_file else pairs


def batch_of(pairs: pl.DataFrame) -> str:
    """It tells this result's samples from another's, and says nothing of any pair."""
    sizes = sorted(pairs.group_by("stratum").len().rows())
    return f"{SAMPLE} x{zlib.crc32(repr(sizes).encode()):08x}"


def sampled(linkage: Linkage, size: int, rng: np.random.Generator) -> pl.DataFrame:
    """In random order."""
    pairs = with_strata(linkage)
    strata = pairs.partition_by("stratum")
    drawn = pl.concat(
        each[rng.choice(each.height, count, replace=False)].with_columns(design_weight=each.height / count)
        for each, count in zip(strata, _allocate(strata, size), strict=True)
    )
    drawn = drawn[rng.permutation(drawn.height)]
    return drawn.select("a", "b", pl.lit(batch_of(pairs)).alias("batch"), "stratum", "design_weight")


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
