"""Checks of a fit by other means: plain weights for its links, and an unblocked sample for its misses."""

import math

import numpy as np

from linkgauge.base.arrays import Mask
from linkgauge.base.estimate import Estimate
from linkgauge.model.constants import MISFIT, PRIOR_PAIRS, PROBED_PAIRS, PROBED_SHARE, SINGLES_OUT, TINY
from linkgauge.model.decision import Decision
from linkgauge.model.fitting import Fitting
from linkgauge.model.gauge import noise_bounds
from linkgauge.model.roles import roles_of
from linkgauge.pairs.pairs import Pairs
from linkgauge.pairs.scorer import Compared


def unsupported(pairs: Pairs, links: Compared) -> Mask:
    """Per link, whether one of its records has no link that the fixed starting weights would make.

    Such a link nearly singles out a record, and its own fields are not against it. Where no rival partner can
    show up a sibling, it is also equal in some field. Identical rows may make their values common, and pass.
    """
    scorer, supported = pairs.scorer, np.zeros(len(pairs.records), bool)
    own = scorer.only(np.flatnonzero(roles_of(pairs).own).tolist()).pattern_weights(links.patterns)
    best = np.maximum(scorer.pattern_weights(links.patterns), own)[links.pattern] + links.rarity
    anchored = (own >= 0) & (any(pairs.exclusive) | (links.patterns == 0).any(axis=1))
    sound = anchored[links.pattern] & (best >= math.log(pairs.records.largest) - SINGLES_OUT)
    supported[np.concatenate([links.a[sound], links.b[sound], pairs.copies.groups["row"].to_numpy()])] = True
    return ~(supported[links.a] & supported[links.b])


def measure_unseen(fitting: Fitting, decision: Decision) -> Estimate:
    """The odds that a match is never seen, if a sample that is compared without blocking refutes the model's.

    A record that errs in one field tends to err in others, which the pairs inside the rules cannot show.
    """
    pairs, records, table = fitting.pairs, fitting.pairs.records, fitting.evidence.table
    a, b = (pairs.copies.compared(records.rows(file)) for file in records.ends)
    budget, least = min(PROBED_PAIRS, PROBED_SHARE * sum(pairs.rule_pairs)), math.log(len(records))
    count = min(budget // len(b), len(a) // (3 - len(records.files)))
    if count < PROBED_SHARE * PRIOR_PAIRS:
        return Estimate()
    probed = pairs.scorer.keep(records.blocking([()], a[:count], b[b > a[:count].max(initial=0)]), least)
    known, votes = decision.probability_of(probed.a, probed.b), fitting.units.votes(probed.a, probed.b)
    escaping = (pairs.covered(probed.patterns).max(axis=0) == 0)[probed.pattern] & (known == 0)
    inside = float(votes @ known)
    outside = float(votes[escaping] @ fitting.judge(probed[escaping])) if escaping.any() else 0.0

    strong = table.base * fitting.estimator.agreement().chance(table.patterns)
    strong, covered = (
        strong * (pairs.scorer.pattern_weights(table.patterns) >= least),
        pairs.covered(table.patterns).max(axis=0),
    )
    foreseen = float(strong @ (covered == 0) / (strong @ covered + TINY))
    fewest, most = noise_bounds(outside, outside)
    weak = max(fitting.unseen_odds - foreseen, 0)
    if inside < PRIOR_PAIRS or fewest - 1 <= foreseen * inside <= most:
        return Estimate(high=weak + most / inside if min(inside, outside) > MISFIT else None)
    return Estimate(*(weak + x / inside for x in (outside, fewest, most)))
