"""How far reviewers agree, and the pairs on which they do not."""

import polars as pl

from linkgauge.assess.review.decisions import SETTLE, verdicts
from linkgauge.linkage.linkage import Linkage


def agreement(decisions: pl.DataFrame) -> pl.DataFrame:
    """For each two reviewers, over the pairs of which both were sure: the share alike, and Cohen's kappa."""
    sure = decisions.filter(pl.col("decision") != "unsure", pl.col("batch").ne_missing(SETTLE))
    sure = sure.select("a", "b", "reviewer", yes=pl.col("decision") == "yes").unique()
    both = sure.join(sure, ["a", "b"], suffix="_b").filter(pl.col("reviewer") < pl.col("reviewer_b"))
    x, y = pl.col("yes"), pl.col("yes_b")
    alike, by_chance = (x == y).mean(), x.mean() * y.mean() + (1 - x.mean()) * (1 - y.mean())
    found = both.group_by(reviewer_a="reviewer", reviewer_b="reviewer_b").agg(
        pairs=pl.len(), agreement=alike, kappa=((alike - by_chance) / (1 - by_chance)).fill_nan(None)
    )
    return found.sort("reviewer_a", "reviewer_b")


def conflicts(linkage: Linkage, decisions: pl.DataFrame) -> pl.DataFrame:
    """With who said `yes` and `no`. A `decision` in this table settles the pair while they differ."""
    disputed = decisions.join(
        verdicts(decisions).filter("conflict"), ["a", "b"], "semi", maintain_order="left"
    )
    said = {
        x: pl.col("reviewer").filter(pl.col("decision") == x).unique().sort().str.join(", ")
        for x in ("yes", "no")
    }
    table = disputed.group_by("a", "b", maintain_order=True).agg(**said)
    return linkage.named(table).with_columns(decision=pl.lit(None, pl.String), batch=pl.lit(SETTLE))
