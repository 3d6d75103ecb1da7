"""Chooses the pairs on which a decision is worth most."""

import numpy as np
import polars as pl

from linkgauge.assess.review.decisions import QUEUE
from linkgauge.assess.review.teaching import Candidates
from linkgauge.base import validate
from linkgauge.linkage.linkage import Linkage
from linkgauge.tables.links import undirected

POWER = 2.0


def queued(linkage: Linkage, size: int, rng: np.random.Generator) -> pl.DataFrame:
    """One pair of each merge, drawn by the links that its decision is expected to mend, most first.

    A draw spreads over more kinds of pair than the top of the list would, and so teaches more.
    """
    candidates, ranked = Candidates(linkage), linkage.ranked
    linked = np.arange(ranked.height) < linkage.linked.height
    wrong = np.where(linked, 1 - candidates.views, candidates.views)
    worth = (wrong[0] + wrong.mean(axis=0)) * candidates.size
    pairs = ranked.select("a", "b", "weight", merge=candidates.merge, worth=worth).filter(pl.col("worth") > 0)
    pairs = undirected(pairs) if linkage.one_file else pairs
    if linkage.decisions is not None:
        pairs = pairs.join(linkage.decisions, ["a", "b"], "anti", maintain_order="left")
    pairs = pairs.sort("weight", descending=True, nulls_last=True, maintain_order=True).unique(
        "merge", keep="first", maintain_order=True
    )
    turn = rng.exponential(size=pairs.height) / pairs["worth"].to_numpy() ** POWER
    pairs = pairs[np.argsort(turn)]
    # One decision on a record that has one partner bears on its other pairs.
    for end in (end for end, one in zip("ab", linkage.exclusive, strict=True) if one):
        pairs = pairs.unique(end, keep="first", maintain_order=True)
    return pairs.head(validate.whole("size", size, 1)).select("a", "b", batch=pl.lit(QUEUE))
