"""Checks of a fit by other means: plain weights for its links, and an unblocked sample for its misses."""

import math

import numpy as np

from linkgauge.base.arrays import Floats, Mask
from linkgauge.base.estimate import Estimate
from linkgauge.model.constants import (
    MINORITY,
    MISFIT,
    PRIOR_PAIRS,
    PROBED_PAIRS,
    PROBED_SHARE,
    SINGLES_OUT,
    TINY,
)
from linkgauge.model.decision import Decision
from linkgauge.model.fitting import Fitting
from linkgauge.model.gauge import noise_bounds
from linkgauge.model.roles import roles_of
from linkgauge.pairs.nesting import COMMON
from linkgauge.pairs.scorer import Compared


def unsupported(fitting: Fitting, links: Compared) -> Floats:
    """Per link, how far only the fit speaks for it. Some such links are usual, and are overlooked.

    Some link of each record should nearly single it out by the fixed starting weights, with its own fields in
    favour. Where no rival partner can show up a sibling, links should also be equal in an own field.
    """
    pairs, roles, scorer = fitting.pairs, roles_of(fitting.pairs), fitting.pairs.scorer
    times = pairs.copies.times(links.a, links.b)
    telling = (chances := np.array([x.chance_of_equality for x in pairs.records.fields])) < COMMON
    naming = roles.own & telling if (roles.own & telling).any() else roles.guessed & telling

    def beyond(doubted: Mask, usual: float) -> Floats:
        share = max(float(doubted @ times / max(times.sum(), 1)), usual)
        return doubted * min((share - usual) / usual, 1)

    own = scorer.only(np.flatnonzero(roles.own | roles.guessed).tolist()).pattern_weights(links.patterns)
    best = np.maximum(scorer.pattern_weights(links.patterns), own)[links.pattern] + links.rarity
    sound = (best >= math.log(pairs.records.largest) - SINGLES_OUT) & (own >= 0)[links.pattern] & naming.any()
    supported = np.zeros(len(pairs.records), bool)
    # Identical rows may make their own values common.
    supported[np.concatenate([links.a[sound], links.b[sound], pairs.copies.groups["row"].to_numpy()])] = True
    contested = any(pairs.exclusive) and fitting.open_share < 1 / 2
    # Beside a title, an equal brand says little about which of its variants this is.
    titles = naming & [x.comparison.kind in ("text", "organisation") for x in pairs.records.fields]
    naming &= chances**2 <= chances[titles].min(initial=1)
    unequal = ~((links.patterns == 0) @ naming | contested)[links.pattern]
    # In a cluster, one record's slip is in many links.
    usual = MINORITY if any(pairs.exclusive) else 1 / 2
    return np.maximum(beyond(~(supported[links.a] & supported[links.b]), MINORITY), beyond(unequal, usual))


def bare_copies(fitting: Fitting, links: Compared) -> Floats:
    """Per link, whether its unit is many identical rows and no other. Junk looks just the same."""
    unit, rows = fitting.units.unit, fitting.pairs.copies.groups["row"].to_numpy()
    bare: Mask = np.bincount(unit[rows], minlength=len(unit)) == np.bincount(unit, minlength=len(unit))
    return bare[unit[links.a]].astype(float)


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
    strong *= pairs.scorer.pattern_weights(table.patterns) >= least
    covered = pairs.covered(table.patterns).max(axis=0)
    foreseen = float(strong @ (covered == 0) / (strong @ covered + TINY))
    fewest, most = noise_bounds(outside, outside)
    weak = max(fitting.unseen_odds - foreseen, 0)
    if inside < PRIOR_PAIRS or fewest - 1 <= foreseen * inside <= most:
        return Estimate(high=weak + most / inside if min(inside, outside) > MISFIT else None)
    return Estimate(*(weak + x / inside for x in (outside, fewest, most)))
