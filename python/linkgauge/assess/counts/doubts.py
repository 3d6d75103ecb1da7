"""Evidence from outside a method that its p-bar is wrong, and the intervals that allow for it."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from linkgauge.assess.counts.figures import Group
from linkgauge.assess.counts.rules import Counted
from linkgauge.base.arrays import Mask
from linkgauge.base.estimate import Estimate
from linkgauge.base.warnings import QualityWarning
from linkgauge.estimators.link_counts import scaled
from linkgauge.model.fit import Fit

FEW_LARGE = 0.1
"""If no greater share of the linked components has three or more records, units look like pairs."""
TOO_MANY_FOR_PAIRS = 1.25
"""True links per linked record. Pairs give at most 1, and a tenth of triples among them 1.14."""


@dataclass(frozen=True)
class ModelView:
    """What a job's model makes of a rule's pairs."""

    fit: Fit
    meets: Mask
    """Which candidates the rule links."""

    def p_bar(self, counted: Counted, inside: Mask) -> Estimate:
        """Of the records `inside`: the mean probability of their links, times their links per record."""
        fit, pairs = self.fit, self.fit.candidates[self.meets]
        ends = [pairs.a] if counted.components is None else [pairs.a, pairs.b]
        share = np.mean([inside[end] for end in ends], axis=0)
        total = int(np.ceil(counted.links[inside].sum() / len(ends)))
        if not total:
            return Estimate(0.0, 0.0, 0.0)
        precision = fit.gauge.precision(total, float(share @ fit.probability[self.meets]))
        # The rule's other pairs may be matches that the job's blocking lost, or that its `where` forbade.
        unseen = max(total - float(share.sum()), 0.0)
        if not fit.pairs.condition:
            unseen = min(unseen, max((fit.gauge.matches.high or 0) - float(fit.probability.sum()), 0.0))
        precision = dataclasses.replace(precision, high=min((precision.high or 0) + unseen / total, 1.0))
        mean = float(counted.links[inside].mean())
        return scaled(precision, mean, mean)


@dataclass(frozen=True)
class Doubt:
    warning: QualityWarning
    p_bar: Callable[[Group, Mask], Estimate]
    """What else a group's p-bar may be, given which records are in it."""


def doubts_of(whole: Group, counted: Counted, view: ModelView | None) -> list[Doubt]:
    if not whole.mean_links:
        return []
    found = [view and _disagreement(whole, counted, view), _large_components(whole, counted)]
    return [doubt for doubt in found if doubt]


def widened(group: Group, inside: Mask, doubts: Sequence[Doubt]) -> Group:
    """The group with its own point estimate, and an interval that spans every doubt."""
    spanned = [group.p_bar, *(doubt.p_bar(group, inside) for doubt in doubts)]
    low, high = min(x.low or 0.0 for x in spanned), max(x.high or 0.0 for x in spanned)
    return dataclasses.replace(group, p_bar=Estimate(group.p_bar.estimate, low, high), identified=False)


def _disagreement(whole: Group, counted: Counted, view: ModelView) -> Doubt | None:
    own, other = whole.p_bar, view.p_bar(counted, np.ones(len(counted.links), bool))
    if max(own.low or 0, other.low or 0) <= min(own.high or 0, other.high or 0) + 1e-9:
        return None
    first, second = (scaled(each, 1 / whole.mean_links).show() for each in (own, other))
    text = (
        f"The link counts give this rule a precision of {first}, but the default model gives {second}. "
        "The intervals span both. A clerical review would tell which is right."
    )
    return Doubt(QualityWarning("estimates_disagree", text), lambda _, inside: view.p_bar(counted, inside))


def _large_components(whole: Group, counted: Counted) -> Doubt | None:
    """Nearly all components are pairs, yet the estimate needs the links of the few large ones to be true."""
    if counted.components is None:
        return None
    sizes = np.bincount(counted.components)
    large = int((sizes > 2).sum())
    most_for_pairs = TOO_MANY_FOR_PAIRS * (counted.links > 0).mean()
    if large > FEW_LARGE * (sizes > 1).sum() or (whole.p_bar.estimate or 0) <= most_for_pairs:
        return None
    suspect = counted.links * (sizes[counted.components] > 2)

    def without_them(group: Group, inside: Mask) -> Estimate:
        low = max((group.p_bar.low or 0) - float(suspect[inside].mean()), 0.0)
        return dataclasses.replace(group.p_bar, low=low)

    text = (
        f"{suspect.sum() / counted.links.sum():.0%} of the links lie in the {large:,} of "
        f"{(sizes > 1).sum():,} components that are larger than a pair. They may share a stock value and not "
        "a unit, so the intervals allow for their being false. Look at the records with the most links."
    )
    return Doubt(QualityWarning("large_units", text), without_them)
