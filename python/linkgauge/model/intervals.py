"""How far the quality of the links depends on what was assumed, and on what the search never saw."""

import dataclasses
import math

import numpy as np

from linkgauge.base.estimate import Estimate
from linkgauge.base.warnings import QualityWarning
from linkgauge.model.decision import Decision, judged_again
from linkgauge.model.em import MISFIT, PRIOR_PAIRS, Estimator
from linkgauge.model.fitting import Fitting
from linkgauge.model.gauge import Gauge, noise_bounds, rival_of

PROBED_PAIRS, PROBED_SHARE = 20_000_000, 10
"""The most pairs that are compared without blocking: in all, and for each that the rules cover."""
WIDE = 0.1
"""A precision interval this wide, or a recall interval twice as wide, calls for a warning."""


def gauge_of(fitting: Fitting, decision: Decision) -> tuple[Gauge, list[QualityWarning]]:
    """Judges the same links under a strict and a lenient set of assumptions, and spans the three."""
    links, assumed = decision.assigned, fitting.estimator.assumed
    probability = decision.probability[links]
    likely = probability > 0.5
    found = _measure_unseen(fitting, decision)
    total = _matches(fitting, decision.seen, assumed.unseen, found.estimate)
    missed, rivals, fits = total - float(probability[likely].sum()), [], []
    for other, hidden, pick in zip(assumed.rivals(), (found.low, found.high), (min, max), strict=True):
        fits.append(rival := fitting.under(other))
        otherwise, seen = judged_again(decision, rival)
        measured = [] if hidden is None else [_matches(rival, seen, 1, hidden)]
        matches = pick([_matches(rival, seen, other.unseen, found.estimate), *measured])
        rivals.append(rival_of(probability, otherwise, min(matches, fitting.pairs.most_matches)))
    if sum(field.informative for field in fitting.pairs.records.fields) < 2:
        # No other field can show how often this one differs.
        rivals[-1] = dataclasses.replace(rivals[-1], matches=min(total * MISFIT, fitting.pairs.most_matches))
    totals = [total, *(rival.matches for rival in rivals)]
    fewer, more = (x - missed for x in noise_bounds(max(missed, 0), max(missed, 0)))
    bounds = Estimate(
        total, max(min(totals) + fewer, 0), max(min(max(totals) + more, fitting.pairs.most_matches), total)
    )
    gauge = Gauge(bounds, rivals=tuple(rivals))
    warnings = _width(gauge, int(likely.sum()), float(probability[likely].sum()), fits)
    if found.estimate and found.estimate > _unseen_odds(fitting):
        text = (
            f"The blocking rules miss about {found.estimate / (1 + found.estimate):.0%} of the matches, by a "
            "sample that was compared without them. Recall allows for that. Add rules, or leave block out."
        )
        warnings.append(QualityWarning("blocking_loss", text))
    return gauge, warnings


def _matches(fitting: Fitting, seen: float, factor: float, measured: float | None) -> float:
    odds = factor * (_unseen_odds(fitting) if measured is None else measured)
    return min(seen * (1 + odds), max(fitting.pairs.most_matches, seen))


def _unseen_odds(fitting: Fitting) -> float:
    return fitting.estimator.unseen / max(1 - fitting.estimator.unseen, 1e-3)


def _measure_unseen(fitting: Fitting, decision: Decision) -> Estimate:
    """The odds that a match is never seen, if a sample that is compared without blocking refutes the model's.

    A record that errs in one field tends to err in others, which the pairs inside the rules cannot show.
    """
    pairs, records, table = fitting.pairs, fitting.pairs.records, fitting.evidence.table
    a, b = map(records.rows, records.ends)
    budget, least = min(PROBED_PAIRS, PROBED_SHARE * sum(pairs.rule_pairs)), math.log(len(records))
    count = min(budget // len(b), len(a) // (3 - len(records.files)))
    probed = pairs.scorer.keep(records.blocking([()], a[:count], b[b >= count]), least)
    known, votes = decision.probability_of(probed.a, probed.b), fitting.units.votes(probed.a, probed.b)
    escaping = (pairs.covered(probed.patterns).max(axis=0) == 0)[probed.pattern] & (known == 0)
    inside = float(votes @ known)
    outside = float(votes[escaping] @ fitting.judge(probed[escaping])) if escaping.any() else 0.0

    strong = table.base * fitting.estimator.agreement().chance(table.patterns)
    strong, covered = (
        strong * (pairs.scorer.pattern_weights(table.patterns) >= least),
        pairs.covered(table.patterns).max(axis=0),
    )
    foreseen = float(strong @ (covered == 0) / (strong @ covered + 1e-300))
    fewest, most = noise_bounds(outside, outside)
    weak = max(_unseen_odds(fitting) - foreseen, 0)
    if inside < PRIOR_PAIRS or fewest - 1 <= foreseen * inside <= most:
        return Estimate(high=weak + most / inside if min(inside, outside) > MISFIT else None)
    return Estimate(*(weak + x / inside for x in (outside, fewest, most)))


def _width(gauge: Gauge, links: int, right: float, rivals: list[Fitting]) -> list[QualityWarning]:
    precision, recall = (
        (x.high or 0) - (x.low or 0) for x in (gauge.precision(links, right), gauge.recall(links, right))
    )
    if precision < WIDE and recall < 2 * WIDE:
        return []
    text = "The data leave the quality of the links in doubt: read the intervals, not the estimates. "
    return [QualityWarning("weak_fields", text + _what_matters(*rivals))]


def _what_matters(strict: Fitting, lenient: Fitting) -> str:
    """Names the class of pairs on which the rivals disagree most."""
    review = "A clerical review would settle it."
    if not (isinstance(strict.estimator, Estimator) and isinstance(lenient.estimator, Estimator)):
        return review
    fewest, most, classes = (
        strict.estimator.mixture.matches,
        lenient.estimator.mixture.matches,
        lenient.estimator.mixture.classes,
    )
    unrelated = classes.unrelated[at := int(np.abs(most - fewest).argmax())]
    labels = " and ".join(
        x.label for x, differs in zip(strict.pairs.records.fields, unrelated, strict=True) if differs
    )
    if not labels:
        return (
            "Most depends on how many different units look the same, and how many records hold too little to "
            f"be linked (the assumptions coincidence, lookalikes and blank). More fields would help. {review}"
        )
    name = (
        "moves" if not classes.differences[at] else "errors" if classes.differences[at] == 1 else "together"
    )
    low, high = sorted((fewest[at], most[at]))
    return (
        f"Most depends on how many matches differ in {labels}, which may be {low:,.0f} or {high:,.0f} (the "
        f"assumption {name}). Another field that says who a unit is would help. {review}"
    )
