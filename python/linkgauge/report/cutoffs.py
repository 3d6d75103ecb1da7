"""The cut-offs that a reader can choose. They are round numbers, and few however many links there are."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from linkgauge.assess.planning.forecasts import PlannedLinkage
from linkgauge.base.estimate import Estimate
from linkgauge.linkage.linkage import Linkage
from linkgauge.spec.passes import last_weight_pass

PROBABILITIES = (
    *(0.999999, 0.99999, 0.99995, 0.9999, 0.9998, 0.9995, 0.999, 0.998, 0.997, 0.995, 0.993),
    *(hundredths / 100 for hundredths in range(99, -1, -1)),
)
FLAWLESS, HIGH = 0.99999, 0.999
MOST_WEIGHTS = 60


@dataclass(frozen=True)
class CutOff:
    rule: str
    links: int
    precision: Estimate
    recall: Estimate
    reported: bool = False


def cut_offs(source: Linkage | PlannedLinkage) -> list[CutOff]:
    """Strictest first. One of them is the source's own."""
    quality = source.quality
    others = _by_weight(source) if isinstance(source, PlannedLinkage) else _by_probability(source)
    by_links = {each.links: each for each in others if each.links}
    by_links[quality.links] = CutOff(_rule(source), quality.links, quality.precision, quality.recall, True)
    return [by_links[links] for links in sorted(by_links)]


def _rule(source: Linkage | PlannedLinkage) -> str:
    if source.cut.min_precision is not None:
        return f"the most links at a precision of {100 * source.cut.min_precision:g}%"
    if isinstance(source, PlannedLinkage):
        return "all links" if source.min_weight is None else f"weight above {source.min_weight:g}"
    return _at_least(source.cut.min_probability or 0)


def _at_least(probability: float) -> str:
    return f"probability at least {probability:g}" if probability else "all links"


def _by_probability(linkage: Linkage) -> list[CutOff]:
    curve, gauge, found = linkage.curve, linkage.gauge, []
    reached = np.searchsorted(-curve["min_probability"].to_numpy(), np.negative(PROBABILITIES), "right")
    figures = curve.select("links", right=pl.col("links") * pl.col("precision"))
    for probability, rows in zip(PROBABILITIES, reached.tolist(), strict=True):
        if rows:
            links, right = figures.row(rows - 1)
            precision, recall = (x(links, min(right, links)) for x in (gauge.precision, gauge.recall))
            found.append(CutOff(_at_least(probability), links, precision, recall))
    # Cut-offs that lose links and gain next to nothing would squeeze the bend of the curve into a corner.
    flawless = sum((each.precision.estimate or 0) >= FLAWLESS for each in found)
    few = linkage.quality.links / 2
    return [x for x in found[max(flawless - 1, 0) :] if x.links >= few or (x.precision.estimate or 0) < HIGH]


def _by_weight(plan: PlannedLinkage) -> list[CutOff]:
    name, forecast = next(iter(plan.forecasts.items()))
    last = last_weight_pass(forecast.simulation.steps)
    if last is None:
        return []
    weights, links = (plan.curve[x].to_numpy() for x in ("min_weight", "links"))
    rows = np.searchsorted(links, np.linspace(links[0], links[-1], MOST_WEIGHTS))
    just_below = np.ceil(weights[rows if len(links) > MOST_WEIGHTS else slice(None)] * 100 - 1) / 100
    found = []
    for weight in np.unique(np.clip(just_below, max(last[1].min_weight, -1e3), 1e3)).tolist():
        cut = plan.strategy(name).at(min_weight=weight)
        found.append(CutOff(_rule(cut), cut.quality.links, cut.quality.precision, cut.quality.recall))
    return found
