"""Sorts one file's records into units."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from linkgauge.base import _core
from linkgauge.base.arrays import Codes, Floats, Mask, Rows
from linkgauge.base.limits import KEPT_PAIRS
from linkgauge.model.likeness import ALIKE, RANDOM, likeness_of
from linkgauge.model.matching import Matching
from linkgauge.pairs.scorer import Compared, Scorer

ROUNDS = 4
"""Each learns the sizes of units, and which patterns are often non-matches, from the one before."""
LEAST_LOG_ODDS = -7.5
REFUSED_MERGE = 0.01
"""The most likely that a pair can be, if its records are sure of different units."""


@dataclass(frozen=True)
class Units:
    inside: pl.DataFrame
    """`a`, `b` and `probability` of the pairs inside clusters, best first. Any cut leaves whole clusters."""
    across: pl.DataFrame
    """The same for plausible pairs that span two clusters."""
    kept_matches: float
    """The expected matches among the kept pairs."""


def per_unit(kept: Compared, evidence: Floats, matching: Matching) -> Floats:
    """The evidence when each record has one vote on how matches agree, where before each pair had one.

    A few large groups of related records hold many pairs, and would pass their pattern for a usual error.
    """
    votes = matching.probability / np.maximum(
        np.maximum(matching.partners[kept.a], matching.partners[kept.b]), 1
    )
    by_pair, by_record = (
        np.bincount(kept.pattern, x, len(kept.patterns)) for x in (matching.probability, votes)
    )
    usual = (by_record.sum() + 1) / (by_pair.sum() + 1)
    return evidence + np.log((by_record / usual + 1) / (by_pair + 1)).astype(np.float32)[kept.pattern]


def find_units(
    scorer: Scorer, kept: Compared, evidence: Floats, log_prior: float, allowed: Callable[[Rows, Rows], Mask]
) -> Units:
    """`evidence` is each pair's log likelihood ratio, and `log_prior` the log odds of any pair."""
    comparer, record_count = scorer.records.comparer, len(scorer.records)
    weights, given = scorer.weights(kept).astype(np.float32), evidence
    sizes: list[float] = []
    forbidden: list[tuple[int, int]] = []
    rounds = ROUNDS
    while rounds:
        pairs = (kept.a, kept.b, evidence, weights)
        a, b, inside = _core.cluster(
            comparer, scorer.for_kernel(), pairs, log_prior, sizes, forbidden, KEPT_PAIRS
        )
        if not (met := allowed(a, b)).all():
            forbidden += zip(a[~met].tolist(), b[~met].tolist(), strict=True)
        elif rounds := rounds - 1:
            unit = _core.components(record_count, a[inside > 0.5], b[inside > 0.5])
            sizes, before = np.bincount(np.bincount(unit)).tolist(), sizes
            if before and abs(sum(sizes) - sum(before)) < 0.005 * (record_count - sum(sizes)):
                break
            evidence = given + _discounts(kept, given + log_prior, unit)[kept.pattern]
    clustered = pl.DataFrame({"a": a, "b": b, "probability": inside})

    sureness = np.zeros(record_count)
    np.maximum.at(sureness, a, inside)
    np.maximum.at(sureness, b, inside)
    doubt = np.where(sureness > 0.5, 1 - sureness, 0)
    plausible = np.flatnonzero(evidence + log_prior > LEAST_LOG_ODDS)
    a, b, alone = (
        kept.a[plausible],
        kept.b[plausible],
        1 / (1 + np.exp(-evidence[plausible].astype(float) - log_prior)),
    )
    most = np.maximum(np.maximum(doubt[a], doubt[b]), REFUSED_MERGE)
    edges = pl.DataFrame({"a": a, "b": b, "apart": np.minimum(alone, most)})
    edges = edges.join(clustered, on=["a", "b"], how="left", maintain_order="left")
    across = edges.filter(pl.col("probability").is_null()).select("a", "b", probability="apart")
    return Units(clustered, across, float(edges["probability"].sum()) + float(across["probability"].sum()))


def _discounts(kept: Compared, log_odds: Floats, unit: Codes) -> Floats:
    """Per pattern, how far its log odds must fall to hold the non-matches that the units reveal.

    Errors leave single records beside a unit. A pair whose records each have duplicates of their own, in
    different units, is a non-match, and stands for others whose records have none.
    """
    plausible = np.flatnonzero(log_odds > LEAST_LOG_ODDS)
    pairs, count = kept[plausible], len(kept.patterns)
    repeated = (np.bincount(unit) > 1)[unit]
    apart = repeated[pairs.a] & repeated[pairs.b] & (unit[pairs.a] != unit[pairs.b])
    total = np.bincount(pairs.pattern, minlength=count)
    # Where units are often large, they also split into such parts.
    sizes = np.bincount(unit)
    reliable = (sizes == 2).sum() / max((sizes > 1).sum(), 1)
    revealed = np.minimum(
        np.bincount(pairs.pattern, apart, count)
        * reliable**2
        / max((repeated.sum() / max(len(unit), 1)) ** 2, 0.3),
        total,
    )
    expected = np.bincount(pairs.pattern, 1 / (1 + np.exp(np.minimum(log_odds[plausible], 50))), count)
    before, after = (np.log((total - others + 0.5) / (others + 0.5)) for others in (expected, revealed))
    return np.minimum(after - before, 0).astype(np.float32)


def suspect_pairs(units: Units, pairs: Compared, scorer: Scorer, identity: Mask) -> tuple[float, float]:
    """How many links may be false for reasons that one file cannot show. `pairs` are those of `units.inside`.

    Twins and namesakes look like a unit with an error in a field that says who it is. Large units may be
    series, if there are more of them than the fall from units of two to units of three would leave.
    """
    linked = units.inside["probability"].to_numpy() > 0.5
    if not linked.any():
        return 0.0, 0.0
    pairs = pairs[np.flatnonzero(linked)]
    unit = _core.components(len(scorer.records), pairs.a, pairs.b)
    sizes = np.bincount(unit)
    counts = np.bincount(sizes, minlength=4) + 1e-9
    usual = counts[3] * min(1.25 * (counts[3] + 1) / (counts[2] + 1), 1) ** np.maximum(
        np.arange(len(counts)) - 3, 0
    )
    outsized = (np.clip(1 - usual / counts, 0, 1) * (np.arange(len(counts)) > 3))[sizes[unit[pairs.a]]]
    likeness = likeness_of(pairs.patterns, scorer.records.fields)[:, identity]
    erring = ((likeness == ALIKE) | (likeness == RANDOM)).any(axis=1)[pairs.pattern]
    return float((0.15 * erring / (sizes[unit[pairs.a]] - 1)).sum()), float(outsized.sum())
