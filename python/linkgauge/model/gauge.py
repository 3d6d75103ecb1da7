"""Precision, recall and their intervals, from the probabilities of links and the number of matches."""

import dataclasses
import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from linkgauge.base.arrays import Floats
from linkgauge.base.estimate import Estimate


@dataclass(frozen=True)
class Gauge:
    """What is known of a job's true matches, whichever links are chosen."""

    matches: Estimate
    trusted: bool = True
    """False if the data cannot support a model, and the intervals must hold every value."""
    suspect: float = 0.0
    """The share of links that may be false beyond what their probabilities say."""
    caution: float = 2.0
    """By what factor the probabilities may overstate the false links."""

    def precision(self, links: int, right: float) -> Estimate:
        if not links:
            return Estimate()
        fewest, most = false_link_bounds(links - right, self.caution) if self.trusted else (0.0, math.inf)
        most += self.suspect * links
        return Estimate(right / links, right / (right + most), right / (right + fewest) if right else 1.0)

    def recall(self, links: int, right: float) -> Estimate:
        if not (self.matches.estimate and self.matches.high):
            return Estimate()
        if not self.trusted:
            return Estimate(min(right / self.matches.estimate, 1.0), 0.0, 1.0 if links else 0.0)
        # An error in the right links is mostly one in the matches too, so only their noise is added.
        spread = 2 * math.sqrt(max(links - right, 0) * right / max(links, 1))
        return _shares(Estimate(right, max(right - spread, 0), right + spread), self.matches, most=1.0)

    def link_rate(self, links: int) -> Estimate:
        rate = _shares(Estimate(links, links, links), self.matches, most=math.inf)
        return rate if self.trusted else dataclasses.replace(rate, high=None)

    def curve(self, probability: Floats) -> pl.DataFrame:
        """A row for each distinct probability of links that are sorted best first."""
        ends = np.flatnonzero(np.diff(probability, append=-1.0))
        links, right = ends + 1, probability.cumsum()[ends]
        matches = self.matches.estimate or math.nan
        columns = {
            "min_probability": probability[ends],
            "links": links,
            "precision": right / links,
            "recall": np.minimum(right / matches, 1),
            "link_rate": links / matches,
        }
        return pl.DataFrame(columns, nan_to_null=True)


def _shares(part: Estimate, whole: Estimate, most: float) -> Estimate:
    if not (whole.estimate and whole.high) or part.estimate is None:
        return Estimate()
    fewest = max(whole.low or 0, min(whole.estimate, 1))
    share = part.estimate / whole.estimate
    down = math.hypot(share - (part.low or 0) / whole.estimate, share - part.estimate / whole.high)
    up = math.hypot((part.high or 0) / whole.estimate - share, part.estimate / fewest - share)
    return Estimate(*(min(ratio, most) for ratio in (share, max(share - down, 0), share + up)))


def false_link_bounds(false: float, caution: float = 2.0) -> tuple[float, float]:
    """Poisson error around a count that the model may misjudge by half."""
    noise = 2 * math.sqrt(max(false, 0))
    return max(false - math.hypot(false * (1 - 1 / caution), noise), 0), false + math.hypot(
        false / 2, noise
    ) + 3


def match_bounds(matches: float, sure: float, variance: float, most: float, suspect: float = 0.0) -> Estimate:
    """Around `matches`, of which `sure` are in likely links, `suspect` of them perhaps wrongly.

    The rest are inferred. To the model's own `variance` comes doubt about the model, which more often misses
    matches than invents them.
    """
    rest = max(matches - sure, 0)
    noise = 2 * math.sqrt(variance + rest)
    low = max(matches - math.hypot(rest / 2, noise), sure - 2 * math.sqrt(rest)) - suspect
    high = matches + math.hypot(1.15 * rest, noise) + 3
    return Estimate(matches, min(max(low, 0), matches), max(min(high, most), matches))
