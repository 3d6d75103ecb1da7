"""How far the quality of the links depends on what was assumed, and on what the search never saw."""

import dataclasses
import math

import numpy as np

from linkgauge.base.arrays import Floats
from linkgauge.base.estimate import Estimate
from linkgauge.base.warnings import QualityWarning
from linkgauge.model.decision import Decision, judged_again
from linkgauge.model.em import MISFIT, PRIOR_PAIRS, Estimator
from linkgauge.model.fitting import Fitting
from linkgauge.model.gauge import Gauge, noise_bounds, rival_of
from linkgauge.model.support import unsupported
from linkgauge.pairs.nesting import COMMON
from linkgauge.pairs.pairs import Pairs

PROBED_PAIRS, PROBED_SHARE = 20_000_000, 10
"""The most pairs that are compared without blocking: in all, and for each that the rules cover."""
WIDE = 0.1
"""A precision interval this wide, or a recall interval twice as wide, calls for a warning."""


def gauge_of(fitting: Fitting, decision: Decision) -> tuple[Gauge, list[QualityWarning]]:
    """Judges the same links under a strict and a lenient set of assumptions, and spans the three."""
    pairs, links, assumed = fitting.pairs, decision.assigned, fitting.estimator.assumed
    times = pairs.copies.times(decision.a[links], decision.b[links])
    probability, found = decision.probability[links].repeat(times), _measure_unseen(fitting, decision)
    likely = probability > 1 / 2

    def matches(fit: Fitting, judged: Floats, seen: float, measured: float | None, factor: float) -> float:
        right, odds = float(judged[likely].sum()), _unseen_odds(fit) if measured is None else measured
        return min(right + factor * max(seen * (1 + odds) - right, 0), max(pairs.most_matches, right))

    total, rivals = matches(fitting, probability, decision.seen, found.estimate, assumed.missed), []
    fits = [fitting.under(other) for other in assumed.rivals()]
    for fit, hidden, pick in zip(fits, (found.low, found.high), (min, max), strict=True):
        otherwise, seen = judged_again(decision, fit)
        otherwise = otherwise.repeat(times)
        foreseen = matches(fit, otherwise, seen, found.estimate, fit.estimator.assumed.missed)
        measured = foreseen if hidden is None else matches(fit, otherwise, seen, hidden, 1)
        rivals.append(rival_of(probability, otherwise, pick(foreseen, measured)))
    if _rests_on_one_field(pairs):
        # No other field can show how often this one differs, or tell a common value from a large unit.
        most = MISFIT * max(rivals[-1].matches, 0 if any(pairs.exclusive) else len(pairs.kept))
        rivals[-1] = dataclasses.replace(rivals[-1], matches=min(most, pairs.most_matches))

    warnings = []
    doubted = unsupported(pairs, decision.compared(pairs, links[: (decision.probability[links] > 1 / 2).sum()]))
    if (share := doubted @ times[: len(doubted)] / max(likely.sum(), 1)) > COMMON:
        sound = probability * np.append(~doubted, np.zeros(len(links) - len(doubted))).repeat(times)
        rivals.append(rival_of(probability, sound, total - float((probability - sound)[likely].sum())))
        text = (
            f"Plain weights do not support {share:.0%} of the links, which rest on the fit alone. The intervals "
            "allow for all of those being false. Check the fields' roles, or review some links."
        )
        warnings.append(QualityWarning("unsupported_links", text))

    right, totals = float(probability[likely].sum()), [total, *(rival.matches for rival in rivals)]
    fewer, more = (x - (total - right) for x in noise_bounds(total - right, total - right))
    most = max(min(max(totals) + more, pairs.most_matches), total)
    gauge = Gauge(Estimate(total, max(min(totals) + fewer, 0), most), rivals=tuple(rivals))
    if found.estimate and found.estimate > _unseen_odds(fitting):
        text = (
            f"The blocking rules miss about {found.estimate / (1 + found.estimate):.0%} of the matches, by a "
            "sample that was compared without them. Recall allows for that. Add rules, or leave block out."
        )
        warnings.append(QualityWarning("blocking_loss", text))
    return gauge, [*_width(gauge, int(likely.sum()), right, fits), *warnings]


def _rests_on_one_field(pairs: Pairs) -> bool:
    shown = pairs.sample.patterns <= [x.different if x.informative else -1 for x in pairs.records.fields]
    several, some = (pairs.sample.counts @ (shown.sum(axis=1) > least) for least in (1, 0))
    return bool(several <= COMMON * some)


def _unseen_odds(fitting: Fitting) -> float:
    return fitting.estimator.unseen / max(1 - fitting.estimator.unseen, 1e-3)


def _measure_unseen(fitting: Fitting, decision: Decision) -> Estimate:
    """The odds that a match is never seen, if a sample that is compared without blocking refutes the model's.

    A record that errs in one field tends to err in others, which the pairs inside the rules cannot show.
    """
    pairs, records, table = fitting.pairs, fitting.pairs.records, fitting.evidence.table
    a, b = (pairs.copies.compared(records.rows(file)) for file in records.ends)
    budget, least = min(PROBED_PAIRS, PROBED_SHARE * sum(pairs.rule_pairs)), math.log(len(records))
    count = min(budget // len(b), len(a) // (3 - len(records.files)))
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
