"""What the last fit found, by which new records are judged."""

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from linkgauge.base.arrays import Floats
from linkgauge.base.estimate import Estimate
from linkgauge.base.warnings import QualityWarning
from linkgauge.linkage.many import ManyLinkage
from linkgauge.linkage.opinions import VIEWS
from linkgauge.model.constants import FEWEST_RECORDS, MISFIT
from linkgauge.model.gauge import Gauge, spanning
from linkgauge.model.partition import Two
from linkgauge.register.drift import Shares

GROWTH = 2
"""By what factor a source must grow to call for one."""


@dataclass(frozen=True)
class Judged:
    """Some links as the last fit judged them."""

    gauge: Gauge
    links: int
    right: float

    def views(self, probability: Floats) -> tuple[Floats, Floats]:
        """Other links by the same model are doubted as much, and leave as many matches for each one found."""
        rivals, right = self.gauge.rivals, float(probability.sum())
        kept = [1, *(rival.right(len(probability), right) / right for rival in rivals)]
        matches = (
            np.array([self.gauge.matches.estimate, *(rival.matches for rival in rivals)]) * right / self.right
        )
        views = np.outer(kept, probability).clip(0, 1)
        # Sources overlap more as they fill, which frozen odds do not follow.
        lenient = VIEWS.index("lenient")
        views[lenient] = np.maximum(views[lenient], 1 - (1 - probability) / MISFIT)
        return views, matches


@dataclass(frozen=True)
class Baseline:
    records: int
    units: int
    whole: Judged
    parts: Mapping[Two, Judged]
    shares: Sequence[Shares]
    """Per source."""
    warnings: Sequence[QualityWarning]

    @property
    def has_model(self) -> bool:
        return self.whole.links >= FEWEST_RECORDS

    def knows(self, source: int) -> bool:
        return self.has_model and source < len(self.shares)

    def gauge(self, links: Mapping[Two, Floats], lump: float, *, trusted: bool) -> Gauge:
        """Of the links that some records bring, from their probabilities."""
        views = [self.parts.get(two, self.whole).views(x) for two, x in links.items()]
        probability = np.hstack([np.zeros((len(VIEWS) + 1, 0)), *(x for x, _ in views)])
        matches = sum((x for _, x in views), np.zeros(len(VIEWS) + 1))
        gauge = spanning(probability[:, np.argsort(-probability[0])], matches, lump, math.inf)
        return gauge if trusted else Gauge(Estimate(matches[0], 0.0, gauge.matches.high), trusted=False)

    def outgrown(self, sizes: Mapping[str, int]) -> Iterator[QualityWarning]:
        """From the records that each source has now."""
        for at, (name, now) in enumerate(sizes.items()):
            if at >= len(self.shares) and now:
                yield QualityWarning("refit_due", f"The source {name!r} has no model of its own yet. Refit.")
            elif now and now > GROWTH * (then := self.shares[at].linked[1]):
                text = f"The source {name!r} has grown from {then:,} to {now:,} records since the last fit."
                yield QualityWarning("refit_due", f"{text} Refit.")

    def to_json(self) -> dict[str, Any]:
        parts = [{"sources": two, **dataclasses.asdict(x)} for two, x in self.parts.items()]
        warnings = [{"text": x, **vars(x)} for x in self.warnings]
        return dataclasses.asdict(dataclasses.replace(self, parts={})) | {
            "parts": parts,
            "warnings": warnings,
        }

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Baseline":
        def judged(x: Mapping[str, Any]) -> Judged:
            return Judged(Gauge.from_json(x["gauge"]), x["links"], x["right"])

        parts = {tuple(x["sources"]): judged(x) for x in saved["parts"]}
        shares, warnings = (
            [Shares(**x) for x in saved["shares"]],
            [QualityWarning(**x) for x in saved["warnings"]],
        )
        return cls(saved["records"], saved["units"], judged(saved["whole"]), parts, shares, warnings)


def baseline_of(linkage: ManyLinkage, shares: Sequence[Shares]) -> Baseline:
    parts = {x.two: linkage.between(*(linkage.names[at] for at in x.two)) for x in linkage.parts}
    judged = {
        two: Judged(x.gauge, x.linked.height, float(x.linked["probability"].sum()))
        for two, x in parts.items()
    }
    whole = Judged(linkage.gauge, linkage.linked.height, float(linkage.linked["probability"].sum()))
    enough = {two: x for two, x in judged.items() if x.links >= FEWEST_RECORDS}
    return Baseline(
        sum(linkage.sizes), int(linkage.units.max(initial=0)) + 1, whole, enough, shares, linkage.warnings
    )
