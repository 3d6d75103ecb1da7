"""Finds series: different units that share all fields but one, as a column's title and author recur.

Too few records are in series for them to be a kind of relative, but each adds many pairs. A series shows
itself in the one field, which varies within it as it would at random, and far more than errors would make it.
"""

import numpy as np

from linkgauge.arrays import Floats
from linkgauge.model.kinds import ABSENT, SHARED, roles_of
from linkgauge.model.scorer import Kept, Scorer

LOG_PRIOR = -5.0
"""The log odds that a record is in a series."""


def allow_for_series(scorer: Scorer, kept: Kept, evidence: Floats, partners: Floats) -> Floats:
    """The pairs' log likelihood ratios, capped where what they share only places them in a series.

    `partners` is the expected number of duplicates of each record.
    """
    records, roles = len(scorer.encoded.codes), roles_of(kept.patterns, scorer.encoded.fields)
    apart = (roles != SHARED) & (roles != ABSENT)
    complete_enough = (roles == SHARED).sum(axis=1) >= 2
    close = np.flatnonzero(((apart.sum(axis=1) <= 1) & complete_enough)[kept.pattern])
    pairs, evidence = kept[close], evidence.copy()

    # Where large units are common, a large group is no sign of a series.
    usual = 2 * np.quantile(np.append(partners, 0), 0.8) + 1

    def per_record(chosen: Kept) -> Floats:
        return (np.bincount(chosen.a, minlength=records) + np.bincount(chosen.b, minlength=records)).astype(
            float
        )

    for f, (chances, weights) in enumerate(zip(scorer.chances, scorer.level_weights(), strict=True)):
        differing = pairs[apart[pairs.pattern, f]]
        if np.unique(np.concatenate([differing.a, differing.b]), return_counts=True)[1].max(initial=0) < 2:
            continue
        agreeing = (~apart.any(axis=1) & (roles[:, f] == SHARED))[pairs.pattern]
        alike, unlike = per_record(pairs[agreeing]), per_record(differing)
        shared = np.arange(len(chances.m)) < len(chances.m) / 2
        m, u = (np.clip(np.dot(each, shared), 1e-9, 1 - 1e-9) for each in (chances.m, chances.u))
        # A record that agrees with no other may itself be the error.
        log_odds = LOG_PRIOR + alike * np.log(u / m) + unlike * np.log((1 - u) / (1 - m))
        size = np.where((alike > 0) & (log_odds > 0) & (alike + unlike > usual), alike + unlike, 0)
        members = np.flatnonzero(agreeing | apart[pairs.pattern, f])
        largest = np.maximum(size[pairs.a[members]], size[pairs.b[members]])
        np.maximum.at(size, pairs.a[members], largest)
        np.maximum.at(size, pairs.b[members], largest)
        largest = np.maximum(size[pairs.a[members]], size[pairs.b[members]])
        members, largest = members[largest > 0], largest[largest > 0]
        most = np.log(records / largest) + weights[kept.patterns[pairs.pattern[members], f]]
        evidence[close[members]] = np.minimum(evidence[close[members]], most)
    return evidence
