"""Finds series: different units that share all fields but one, as a column's title and author recur.

Too few records are in series for them to be a relation, but each adds many pairs. A series shows
itself in the one field, which varies within it far more than errors would make it.
"""

import math

import numpy as np

from linkgauge.base.arrays import Floats
from linkgauge.model.likeness import ABSENT, RAREST_CHANCE, SHARED, likeness_of
from linkgauge.model.matching import Matching
from linkgauge.pairs.scorer import Compared, Scorer

LOG_PRIOR = -5.0
"""The log odds that a record is in a series."""


def allow_for_series(scorer: Scorer, kept: Compared, evidence: Floats, matching: Matching) -> Floats:
    """The pairs' log likelihood ratios, capped where what they share only places them in a series."""
    record_count, likeness = len(scorer.records), likeness_of(kept.patterns, scorer.records.fields)
    apart = (likeness != SHARED) & (likeness != ABSENT)
    complete_enough = (likeness == SHARED).sum(axis=1) >= 2
    close = np.flatnonzero(((apart.sum(axis=1) <= 1) & complete_enough)[kept.pattern])
    pairs, evidence, believed = kept[close], evidence.copy(), matching.probability[close] > 0.01

    # Where large units are common, a large group is no sign of a series.
    usual = 2 * np.quantile(np.append(matching.partners, 0), 0.8) + 1

    def per_record(chosen: Compared) -> Floats:
        return (
            np.bincount(chosen.a, minlength=record_count) + np.bincount(chosen.b, minlength=record_count)
        ).astype(float)

    for f, chances in enumerate(scorer.chances):
        # Agreeing on a field that tells units apart is evidence in a series too.
        if chances.u[0] < RAREST_CHANCE:
            continue
        differing = pairs[apart[pairs.pattern, f] & believed]
        if np.unique(np.concatenate([differing.a, differing.b]), return_counts=True)[1].max(initial=0) < 2:
            continue
        agreeing = (~apart.any(axis=1) & (likeness[:, f] == SHARED))[pairs.pattern]
        alike, unlike = per_record(pairs[agreeing]), per_record(differing)
        # How often a match errs in the field, judged where groups are small, since series would inflate it.
        small, fitted = (
            alike + unlike <= usual,
            np.dot(chances.m, np.arange(len(chances.m)) >= scorer.records.fields[f].comparison.close),
        )
        errs = np.clip(
            (unlike[small].sum() + 1) / ((alike + unlike)[small].sum() + 20), 1e-6, max(fitted, 1e-6)
        )
        # A record that agrees with no other may itself be the error.
        large = np.flatnonzero(~small & (alike > 0))
        same, other = alike[large], unlike[large]
        as_series = np.array([_log_beta(*counts) for counts in zip(same + 1, other + 1, strict=True)])
        as_unit = same * np.log1p(-min(errs, 0.999)) + other * np.log(errs)
        size = np.zeros(record_count)
        size[large] = (same + other) * (LOG_PRIOR + as_series > as_unit)
        members = np.flatnonzero(agreeing | apart[pairs.pattern, f])
        largest = np.maximum(size[pairs.a[members]], size[pairs.b[members]])
        np.maximum.at(size, pairs.a[members], largest)
        np.maximum.at(size, pairs.b[members], largest)
        largest = np.maximum(size[pairs.a[members]], size[pairs.b[members]])
        members, largest = members[largest > 0], largest[largest > 0]
        most = np.log(record_count / largest) + np.where(agreeing[members], np.log(2), np.log(2 * errs))
        evidence[close[members]] = np.minimum(evidence[close[members]], most)
    return evidence


def _log_beta(x: float, y: float) -> float:
    """The chance of a sequence of agreements and differences, if any rate of agreement is as likely."""
    return math.lgamma(x) + math.lgamma(y) - math.lgamma(x + y)
