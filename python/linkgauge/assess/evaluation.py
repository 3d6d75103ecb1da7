"""The true quality of a result, for users who have labels. Nothing here reaches an estimator."""

from dataclasses import dataclass, field

import polars as pl

from linkgauge.linkage.linkage import Linkage
from linkgauge.linkage.many import ManyLinkage
from linkgauge.tables.links import pairs_of, read_links, read_pairs, rows_named, undirected
from linkgauge.tables.read import Source, describe


@dataclass(frozen=True)
class Evaluation:
    """Shares are None where they are undefined."""

    links: int
    right: int
    matches: int
    precision: float | None
    recall: float | None
    link_rate: float | None
    f1: float | None
    curve: pl.DataFrame = field(repr=False, compare=False)
    """As `Result.curve`, with the true figures."""


def evaluate(linkage: Linkage, truth: Source) -> Evaluation:
    true = (
        _across_sources(linkage, truth)
        if isinstance(linkage, ManyLinkage)
        else read_pairs(truth, "truth", linkage.ids)
    )
    # In a 1-1 linkage a match is a unit, however often a file repeats it.
    by_unit = "group" in true and not linkage.one_file and linkage.settings.get("cardinality", "1:1") == "1:1"
    true = true.select("a", "b", match="group" if by_unit else pl.int_range(pl.len()))
    matches = true["match"].n_unique()
    ranked = (
        (undirected(linkage.ranked) if linkage.one_file else linkage.ranked)
        .filter("assigned")
        .join(true, on=["a", "b"], how="left", maintain_order="left")
    )
    is_right = pl.col("match").is_not_null()
    running = ranked.select(
        right=is_right.cum_sum(), found=(is_right & pl.col("match").is_first_distinct()).cum_sum()
    )
    curve = linkage.curve.select("min_probability", "links").hstack(running[linkage.curve["links"] - 1])
    links = linkage.quality.links
    right, found = running.row(links - 1) if links else (0, 0)
    return Evaluation(
        links=links,
        right=right,
        matches=matches,
        precision=right / links if links else None,
        recall=found / matches if matches else None,
        link_rate=links / matches if matches else None,
        f1=2 * found / (links + matches) if links + matches else None,
        curve=curve.select(
            "min_probability",
            "links",
            precision=pl.col("right") / pl.col("links"),
            recall=pl.col("found") / (matches or None),
            link_rate=pl.col("links") / (matches or None),
        ),
    )


def _across_sources(linkage: ManyLinkage, truth: Source) -> pl.DataFrame:
    table, where, members = read_links(truth, "truth"), describe(truth, "truth"), linkage.members()
    rows = {f"id{x}": rows_named(table, x, members, where) for x in ("", "_a", "_b") if f"id{x}" in table}
    return pairs_of(
        table.with_columns(**rows), where, [pl.int_range(members.height, dtype=pl.UInt32, eager=True)]
    )
