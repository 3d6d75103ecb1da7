"""From a fit to probable links: by assignment between two files, and by clusters within one."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from linkgauge.base import _core
from linkgauge.base.arrays import Floats, Integers, Rows
from linkgauge.base.limits import KEPT_PAIRS
from linkgauge.model.contest import Partners, Sizes
from linkgauge.model.fitting import Fitting
from linkgauge.model.units import Units

LEAST_CANDIDATE = 1e-4
"""Less likely pairs are no candidates."""


@dataclass(frozen=True)
class Decision:
    a: Rows
    b: Rows
    probability: Floats
    assigned: Integers
    """The pairs that some cut-off would link, best first."""
    seen: float
    """The expected matches among the pairs that were compared."""
    kept: Integers | None = None
    """Where the pairs are among the kept ones, if all of them are."""


def decide(fitting: Fitting) -> Decision:
    contest = fitting.contest
    return _clusters(fitting, contest) if isinstance(contest, Sizes) else _assignment(fitting, contest)


def units_of(fitting: Fitting, decision: Decision) -> Units:
    records, linked = fitting.pairs.records, decision.assigned[decision.probability[decision.assigned] > 0.5]
    return Units(records, _core.components(len(records), decision.a[linked], decision.b[linked]))


def _assignment(fitting: Fitting, contest: Partners) -> Decision:
    """A unit that a file repeats is linked once, by its best record, and its others get what is left."""
    pairs, probability = fitting.pairs, fitting.probability
    likely = np.flatnonzero(probability >= LEAST_CANDIDATE)
    a, b, probability = pairs.kept.a[likely], pairs.kept.b[likely], probability[likely]
    exclusive, unit = pairs.exclusive, fitting.units.unit
    repeats = [x > 0 and all(exclusive) for x in contest.repeating[::-1]]
    ends = [unit[rows] if repeated else rows for rows, repeated in zip((a, b), repeats, strict=True)]
    assigned = _core.assign_greedy(*ends, probability, exclusive, pairs.records.seed)
    first = np.zeros(len(a), bool)
    first[assigned] = True
    for rows in (rows for rows, one in zip((a, b), exclusive, strict=True) if one):
        linked, rest = (np.bincount(rows, probability * x) for x in (first, ~first))
        probability = probability * np.where(first, 1, np.minimum((1 - linked) / (rest + 1e-300), 1)[rows])
    seen = min(fitting.matched) if any(repeats) else probability.sum()
    return Decision(a, b, probability, assigned, float(max(seen, probability[assigned].sum())), likely)


def _clusters(fitting: Fitting, sizes: Sizes) -> Decision:
    pairs, kept = fitting.pairs, fitting.pairs.kept
    weights, evidence = pairs.scorer.with_m(fitting.agreement.m).for_kernel(), fitting.evidence
    forbidden: list[tuple[int, int]] = []
    while True:
        a, b, inside = _core.cluster(
            pairs.records.comparer,
            weights,
            (kept.a, kept.b, evidence),
            -math.log(sizes.open_share(fitting.matched)),
            sizes.log_units.tolist(),
            forbidden,
            KEPT_PAIRS,
        )
        if (met := pairs.allows(a, b)).all():
            break
        forbidden += zip(a[~met].tolist(), b[~met].tolist(), strict=True)
    alone = fitting.probability
    likely = np.flatnonzero(alone >= LEAST_CANDIDATE)
    clustered = pl.DataFrame({"a": a, "b": b, "probability": inside})
    judged = pl.DataFrame(
        {"a": kept.a[likely], "b": kept.b[likely], "probability": np.minimum(alone[likely], 0.5)}
    )
    linked = clustered.filter(pl.col("probability") > 0.5)
    seen = linked["probability"].sum() + judged.join(linked, on=["a", "b"], how="anti")["probability"].sum()
    table = pl.concat([clustered, judged.join(clustered, on=["a", "b"], how="anti", maintain_order="left")])
    return Decision(
        table["a"].to_numpy(),
        table["b"].to_numpy(),
        table["probability"].to_numpy(),
        np.arange(len(a)),
        float(seen),
    )
