"""Precision, recall and their intervals, from the probabilities of links and the number of matches."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from linkgauge.base.arrays import Floats
from linkgauge.base.estimate import Estimate
from linkgauge.model.constants import NONE


@dataclass(frozen=True)
class Rival:
    """How the same links fare under other assumptions."""

    precision: Sequence[float]
    """The estimated precision at some cut-offs, rising."""
    lost: Sequence[float]
    """At each, the share of the links that these assumptions take away from the right ones."""
    matches: float

    def right(self, links: float, right: float) -> float:
        return float(np.clip(right - links * np.interp(right / links, self.precision, self.lost), 0, links))


def rival_of(probability: Floats, otherwise: Floats, matches: float) -> Rival:
    """From the probabilities of the links, best first, under the model's assumptions and under the others."""
    if not len(probability):
        return Rival((0.0,), (0.0,), matches)
    ends = np.searchsorted(-probability, -1 / (1 + np.exp(np.arange(-12, 8.1, 0.5))), side="right")
    ends = np.unique(np.append(ends[ends > 0], len(probability)))[::-1]
    precision, lost = (x.cumsum()[ends - 1] / ends for x in (probability, probability - otherwise))
    return Rival(tuple(precision.tolist()), tuple(lost.tolist()), float(matches))


@dataclass(frozen=True)
class Gauge:
    """What is known of a job's true matches, whichever links are chosen."""

    matches: Estimate
    trusted: bool = True
    """False if the data cannot support a model, and the intervals must hold every value."""
    rivals: Sequence[Rival] = ()
    """Plans and results of format 1 have none, and take their doubt from the last two."""
    lump: float = 1.0
    """How many links go right or wrong together."""
    suspect: float = 0.0
    """The share of links that may be false beyond what their probabilities say."""
    caution: float = 2.0
    """By what factor the probabilities may overstate the false links."""

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Gauge":
        """From what `dataclasses.asdict` gives."""
        rivals = (
            Rival(tuple(x["precision"]), tuple(x["lost"]), x["matches"]) for x in saved.get("rivals", ())
        )
        return cls(**{**saved, "matches": Estimate(**saved["matches"]), "rivals": tuple(rivals)})

    def precision(self, links: int, right: float) -> Estimate:
        if not links:
            return Estimate()
        if self.rivals and self.trusted:
            false = [links - x for x in (right, *(rival.right(links, right) for rival in self.rivals))]
            fewest, most = noise_bounds(min(false), max(false), self.lump)
            return Estimate(right / links, max(1 - most / links, 0), 1 - fewest / links)
        fewest, most = _false_link_bounds(links - right, self.caution) if self.trusted else (0.0, math.inf)
        most += self.suspect * links
        return Estimate(right / links, right / (right + most), right / (right + fewest) if right else 1.0)

    def recall(self, links: int, right: float) -> Estimate:
        if not (self.matches.estimate and self.matches.high):
            return Estimate()
        if not self.trusted:
            return Estimate(min(right / self.matches.estimate, 1.0), 0.0, 1.0 if links else 0.0)
        if self.rivals and links:
            views = [(x.right(links, right), x.matches) for x in self.rivals]
            bounds = [
                found / max(found + missed, NONE)
                for found, matches in [(right, self.matches.estimate), *views]
                for missed in noise_bounds(max(matches - found, 0), max(matches - found, 0), self.lump)
            ]
            estimate = min(right / self.matches.estimate, 1.0)
            return Estimate(estimate, min(estimate, *bounds), max(estimate, *bounds))
        # An error in the right links is mostly one in the matches too, so only their noise is added.
        spread = 2 * math.sqrt(max(links - right, 0) * right / max(links, 1))
        return _shares(Estimate(right, max(right - spread, 0), right + spread), self.matches, most=1.0)

    def link_rate(self, links: int) -> Estimate:
        rate = _shares(Estimate(links, links, links), self.matches, most=math.inf)
        return rate if self.trusted else dataclasses.replace(rate, high=None)


def spanning(probability: Floats, matches: Floats, lump: float, most: float) -> Gauge:
    """From the probabilities of the links and the number of matches: by the model, and then by each rival."""
    rivals = map(partial(rival_of, probability[0]), probability[1:], matches[1:].tolist())
    return with_rivals(probability[0], float(matches[0]), tuple(rivals), lump, most)


def with_rivals(
    probability: Floats, total: float, rivals: Sequence[Rival], lump: float, most: float
) -> Gauge:
    """`total` is the model's number of matches, and `most` is the most that there can be."""
    missed = max(total - float(probability[probability > 1 / 2].sum()), 0)
    totals = [total, *(rival.matches for rival in rivals)]
    fewer, more = (x - missed for x in noise_bounds(missed, missed, lump))
    matches = Estimate(total, max(min(totals) + fewer, 0), max(min(max(totals) + more, most), total))
    return Gauge(matches, rivals=tuple(rivals), lump=lump)


def _shares(part: Estimate, whole: Estimate, most: float) -> Estimate:
    if not (whole.estimate and whole.high) or part.estimate is None:
        return Estimate()
    fewest = max(whole.low or 0, min(whole.estimate, 1))
    share = part.estimate / whole.estimate
    down = math.hypot(share - (part.low or 0) / whole.estimate, share - part.estimate / whole.high)
    up = math.hypot((part.high or 0) / whole.estimate - share, part.estimate / fewest - share)
    return Estimate(*(min(ratio, most) for ratio in (share, max(share - down, 0), share + up)))


def _false_link_bounds(false: float, caution: float) -> tuple[float, float]:
    """Poisson error around a count that the model may misjudge by half."""
    noise = 2 * math.sqrt(max(false, 0))
    fewer, more = math.hypot(false * (1 - 1 / caution), noise), math.hypot(false / 2, noise)
    return max(false - fewer, 0), false + more + 3


def noise_bounds(fewest: float, most: float, lump: float = 1.0) -> tuple[float, float]:
    """Poisson error at 95% around a count that comes in lumps, and whose mean lies between these."""
    return max(fewest - 2 * math.sqrt(fewest * lump), 0), most + 2 * math.sqrt(most * lump) + 3 * lump
