"""How far the quality of the links depends on what was assumed, and on what the search never saw."""

import numpy as np

from linkgauge.base.arrays import Floats, Rows
from linkgauge.base.warnings import QualityWarning
from linkgauge.model.checks import bare_copies, measure_unseen, unsupported
from linkgauge.model.constants import FEWEST_RECORDS, MISFIT, WIDE
from linkgauge.model.decision import Decision, judged_again, seen_matches
from linkgauge.model.em import Estimator
from linkgauge.model.fitting import Fitting
from linkgauge.model.gauge import Gauge, rival_of, with_rivals
from linkgauge.model.units import Units
from linkgauge.pairs.copies import Copies

IN_DOUBT = "The data leave the quality of the links in doubt: read the intervals, not the estimates. "
UNSUPPORTED = (
    "Only the fit says that {:.0%} of the links are not relatives or lookalikes, so the intervals allow for "
    "those being false. Add a field that says who a unit is, check the fields' roles, or review some links."
)
BARE = (
    "Groups of identical rows make {:.0%} of the links. Each may be one unit, or junk such as a test record, "
    "so the intervals allow for both. Look at the largest, and declare the values of any junk as missing."
)
BLOCKING_LOSS = (
    "The blocking rules miss about {:.0%} of the matches, by a sample that was compared without them. "
    "Recall allows for that. Add rules, or leave block out."
)


def gauge_of(
    fitting: Fitting, fits: list[Fitting], decision: Decision, plain: Units
) -> tuple[Gauge, list[QualityWarning]]:
    """Judges the same links under strict and lenient assumptions and by the checks, and spans them all."""
    pairs, links, assumed = fitting.pairs, decision.assigned, fitting.estimator.assumed
    times = pairs.copies.times(decision.a[links], decision.b[links])
    probability, found = decision.probability[links].repeat(times), measure_unseen(fitting, decision)
    likely = probability > 1 / 2

    def matches(fit: Fitting, judged: Floats, seen: float, measured: float | None, factor: float) -> float:
        right, odds = float(judged[likely].sum()), fit.unseen_odds if measured is None else measured
        return min(right + factor * max(seen * (1 + odds) - right, 0), max(pairs.most_matches, right))

    total, rivals = matches(fitting, probability, decision.seen, found.estimate, assumed.missed), []
    for fit, hidden, pick in zip(fits, (found.low, found.high), (min, max), strict=True):
        otherwise, seen = judged_again(decision, fit, times)
        foreseen = matches(fit, otherwise, seen, found.estimate, fit.estimator.assumed.missed)
        measured = foreseen if hidden is None else matches(fit, otherwise, seen, hidden, 1)
        rivals.append(rival_of(probability, otherwise, pick(foreseen, measured)))
    # Whatever the fit says, the records that plain weights are sure of may be matches.
    a, b = pairs.kept.a, pairs.kept.b
    most = max(rivals[-1].matches, seen_matches(fitting, plain.unit[a] == plain.unit[b], a, b))
    if pairs.rest_on_one_field:
        # No other field can show how often this one differs, or tell a common value from a large unit.
        most = min(MISFIT * max(most, 0 if any(pairs.exclusive) else len(a)), pairs.most_matches)
        otherwise = np.ones(len(probability))
    rivals[-1], warnings = rival_of(probability, otherwise, most), []

    made = decision.compared(pairs, links[decision.probability[links] > 1 / 2])
    for text, check in {UNSUPPORTED: unsupported, BARE: bare_copies}.items():
        doubted = np.pad(check(fitting, made), (0, len(links) - len(made))).repeat(times)
        if (share := doubted.sum() / max(likely.sum(), 1)) > WIDE**2:
            rivals.append(
                rival_of(probability, probability * (1 - doubted), total - probability.dot(doubted))
            )
            warnings.append(QualityWarning("unsupported_links", text.format(share)))
    if (odds := found.estimate or 0) > fitting.unseen_odds:
        warnings.append(QualityWarning("blocking_loss", BLOCKING_LOSS.format(odds / (1 + odds))))

    lump = lump_of(made.a, made.b, pairs.copies)
    gauge = with_rivals(probability, total, rivals, lump, pairs.most_matches)
    if is_wide(gauge, int(likely.sum()), float(probability[likely].sum())):
        warnings.insert(0, QualityWarning("weak_fields", IN_DOUBT + _what_matters(*fits)))
    return gauge, warnings


def lump_of(a: Rows, b: Rows, copies: Copies | None = None) -> float:
    """How many links stand or fall together: the mean over links of those that its busier record is in."""
    times, count = copies.times(a, b) if copies else np.ones(len(a)), int(b.max(initial=0)) + 1
    links = np.bincount(a, times, count) + np.bincount(b, times, count)
    links = links / copies.weight[:count].clip(1) if copies else links
    return max(float(np.maximum(links[a], links[b]) @ times / max(times.sum(), 1)), 1)


def is_wide(gauge: Gauge, links: int, right: float) -> bool:
    estimates = gauge.precision(links, right), gauge.recall(links, right)
    precision, recall = ((x.high or 0) - (x.low or 0) for x in estimates)
    return (
        precision >= WIDE or recall >= 2 * WIDE or (not links and (gauge.matches.high or 0) >= FEWEST_RECORDS)
    )


def _what_matters(strict: Fitting, lenient: Fitting) -> str:
    """Names the class of pairs on which the rivals disagree most."""
    review = "Deciding more pairs in a clerical review would narrow the intervals."
    if not (isinstance(strict.estimator, Estimator) and isinstance(lenient.estimator, Estimator)):
        return review
    fewest, most = strict.estimator.mixture.matches, lenient.estimator.mixture.matches
    classes = strict.estimator.mixture.classes
    at, fields = int(np.abs(most - fewest).argmax()), strict.pairs.records.fields
    labels = " and ".join(fields[f].label for f in np.flatnonzero(classes.unrelated[at]))
    if not labels:
        return (
            "Most depends on how many different units look the same, and how many records hold too little to "
            f"be linked. More fields would help. {review}"
        )
    name = ("moves", "errors", "together")[min(classes.differences[at], 2)]
    low, high = sorted((fewest[at], most[at]))
    return (
        f"Most depends on how many matches differ in {labels}, which may be {low:,.0f} or {high:,.0f} (the "
        f"value {name!r} of `assumptions`). Another field that says who a unit is would help. {review}"
    )
