"""The pairs that go to reviewers: a sample, a queue, or those that are given."""

import numpy as np
import polars as pl

from linkgauge.assess.review.decisions import Decisions, read_decisions
from linkgauge.assess.review.queue import queued
from linkgauge.assess.review.sample import sampled
from linkgauge.base import validate
from linkgauge.base.errors import InputError
from linkgauge.linkage.linkage import Linkage


def to_review(linkage: Linkage, size: int, seed: int | None, *, queue: bool) -> pl.DataFrame:
    """`a`, `b` and `batch`, and for a sample the columns of its design."""
    if not linkage.ranked.height:
        raise InputError("There are no candidates to review. Check the blocking rules and the warnings.")
    rng = np.random.default_rng(linkage.settings["seed"] if seed is None else validate.whole("seed", seed))
    return (queued if validate.flag("queue", queue) else sampled)(linkage, size, rng)


def given_pairs(linkage: Linkage, pairs: Decisions) -> pl.DataFrame:
    table = read_decisions(pairs, linkage.members, one_file=linkage.one_file)
    return table.select("a", "b", "batch").unique(["a", "b"], keep="first", maintain_order=True)
