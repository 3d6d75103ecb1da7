"""What the last fit found, by which new records are judged: their quality, and whether they have drifted."""

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from linkgauge.base.arrays import Floats
from linkgauge.base.estimate import Estimate
from linkgauge.base.warnings import QualityWarning
from linkgauge.linkage.many import ManyLinkage
from linkgauge.linkage.opinions import VIEWS
from linkgauge.model.constants import FEWEST_RECORDS, MISFIT
from linkgauge.model.gauge import Gauge, spanning
from linkgauge.model.partition import Two
from linkgauge.register.coded import Coded

DRIFT = {"linked": 0.1, "held": 0.1, "equal": 0.05}
"""How far each share must fall, beyond three standard errors, to call for a refit."""
GROWTH = 2
"""By what factor the register must grow to call for one."""


@dataclass(frozen=True)
class Shares:
    """Of some records of one source. Each is a share, and how many it is a share of."""

    linked: tuple[float, int]
    held: Mapping[str, tuple[float, int]]
    """Per field, of the records that have a value."""
    equal: Mapping[str, tuple[float, int]]
    """Per field, of their links that agree in it."""


def shares_of(records: Coded, linked: int, equal: pl.DataFrame) -> Shares:
    count = max(len(records), 1)
    held = {
        label: (np.count_nonzero(records.of(label)[:, 0]) / count, len(records)) for label in records.widths
    }
    # The links of one record err together.
    agreeing = {x.name: (int(x.sum()) / max(x.count(), 1), min(x.count(), linked)) for x in equal}
    return Shares((linked / count, len(records)), held, agreeing)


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

    def drift(self, source: int, name: str, now: Shares) -> Iterator[QualityWarning]:
        """A source that the fit did not see is held to the worst of those that it did."""
        known = source < len(self.shares)
        usual = [self.shares[source]] if known else self.shares
        found = [("linked", "were linked", [x.linked for x in usual], now.linked)] * known
        for label in now.held:
            found += [("held", f"have {label!r}", [x.held[label] for x in usual], now.held[label])] * known
            found += [
                (
                    "equal",
                    f"agree with their links in {label!r}",
                    [x.equal[label] for x in usual],
                    now.equal[label],
                )
            ]
        for kind, what, before, (share, count) in found:
            was, of = min((x for x in before if x[1]), default=(0, 0))
            if (
                count
                and of
                and was - share
                > DRIFT[kind] + 3 * math.sqrt(max(was * (1 - was), 1 / count) * (1 / count + 1 / of))
            ):
                text = (
                    f"{share:.0%} of the new records of {name!r} {what}, against {was:.0%} at the last fit."
                )
                yield QualityWarning("drift", f"{text} Check the extract, and then refit.")

    def outgrown(self, records: int, names: Sequence[str]) -> Iterator[QualityWarning]:
        if records > GROWTH * self.records:
            text = f"The register has grown from {self.records:,} to {records:,} records since the last fit."
            yield QualityWarning("refit_due", f"{text} Refit it.")
        for name in names[len(self.shares) :]:
            yield QualityWarning(
                "refit_due", f"The source {name!r} has no model yet, so its links are unjudged. Refit."
            )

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
