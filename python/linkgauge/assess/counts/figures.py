"""What follows from p-bar: precision, recall or the duplicate rate, and what deduplication leaves."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from linkgauge.base.estimate import Estimate
from linkgauge.base.warnings import QualityWarning
from linkgauge.estimators.link_counts import LinkCountFit, is_settled, scaled, shown

ESTIMATES = {
    "precision": "precision",
    "p_bar": "p-bar",
    "recall": "recall",
    "duplicate_rate": "duplicate rate",
    "overlap": "overlap",
    "missed_matches": "missed matches",
    "residual_duplicates": "residual duplicates",
    "under_coverage": "under-coverage",
}
COUNTS = ("missed_matches", "residual_duplicates")


@dataclass(frozen=True)
class Group:
    """Some records of file A, and their estimated true links."""

    records: int
    mean_links: float
    p_bar: Estimate
    identified: bool


@dataclass(frozen=True)
class Figures(Group):
    """Each estimate is undefined unless the number of files, and what was given, allow it."""

    precision: Estimate
    recall: Estimate
    duplicate_rate: Estimate
    """The share of records that have a duplicate."""
    overlap: Estimate
    missed_matches: Estimate
    """Records of A whose match in B the rule does not link."""
    residual_duplicates: Estimate
    """Surplus records that are left if one is kept of each connected component."""
    under_coverage: Estimate
    """The share of units that then have no record."""


def figures(group: Group, removed: float | None, rate: float | None, recall: float | None) -> Figures:
    """p-bar is `recall` times `rate`, the share of records with a partner, so either gives the other.

    `removed` is how many of the records deduplication drops, and None for two files.
    """
    p_bar, records = group.p_bar, group.records
    recalls = rates = missed = lost = Estimate()
    if rate:
        rates, recalls = Estimate(rate, rate, rate), scaled(p_bar, 1 / rate)
        missed = _remainder(rate * records, records, p_bar)
    elif recall:
        rates, recalls = scaled(p_bar, 1 / recall), Estimate(recall, recall, recall)
        missed = scaled(rates, (1 - recall) * records, math.inf)
    if removed is not None and records:
        # A true link rightly removes one of its two records. Any other removal loses a unit.
        units = records * (1 - (rates.estimate or min(p_bar.estimate or 0, 1)) / 2)
        lost = scaled(_remainder(removed, records / 2, p_bar), 1 / units)
    one_file = removed is not None
    return Figures(
        **vars(group),
        precision=scaled(p_bar, 1 / group.mean_links) if group.mean_links else Estimate(),
        recall=recalls,
        duplicate_rate=rates if one_file else Estimate(),
        overlap=Estimate() if one_file else rates,
        missed_matches=Estimate() if one_file else missed,
        residual_duplicates=scaled(missed, 0.5, math.inf) if one_file else Estimate(),
        under_coverage=lost,
    )


def _remainder(total: float, factor: float, part: Estimate) -> Estimate:
    ends = (part.estimate, part.high, part.low)
    return Estimate(*(None if x is None else max(total - factor * x, 0.0) for x in ends))


def combined(groups: Sequence[Group]) -> Group:
    """Groups that were fitted apart. Errors add in squares, but those of unidentified groups in full."""
    if len(groups) == 1:
        return groups[0]
    records = sum(group.records for group in groups)
    parts = [(scaled(group.p_bar, group.records / records), group.identified) for group in groups]
    middle = sum(part.estimate or 0 for part, _ in parts)

    def reach(end: str) -> float:
        gaps = [(abs(getattr(part, end) - part.estimate), identified) for part, identified in parts]
        squares = math.hypot(*(gap for gap, identified in gaps if identified))
        return squares + float(sum(gap for gap, identified in gaps if not identified))

    mean = sum(group.mean_links * group.records for group in groups) / records
    p_bar = Estimate(middle, max(middle - reach("low"), 0.0), middle + reach("high"))
    return Group(records, mean, p_bar, is_settled(p_bar, mean))


@dataclass(frozen=True, repr=False, eq=False)
class LinkCounts(Figures):
    """The figures of the whole file, and of its strata."""

    rule: str
    method: str
    by_stratum: dict[Any, Figures]
    pooled: Figures | None
    """Over the rarer half of the strata by frequency, where chance links are few."""
    fits: dict[Any, LinkCountFit]
    """The mixture of each stratum, with its observed and expected counts. Empty for the exposure method."""
    counts: pl.DataFrame
    """`id` and `links` of each record of file A, in the order of the input."""
    warnings: tuple[QualityWarning, ...]

    @property
    def table(self) -> pl.DataFrame:
        """A row per stratum. Each estimate that is defined has its `_low` and `_high` beside it."""
        strata = self.by_stratum.values()
        columns = [pl.Series("stratum", list(self.by_stratum))]
        for name in ("records", "mean_links", "identified"):
            columns.append(pl.Series(name, [getattr(each, name) for each in strata]))
        for name in self._defined():
            for end, suffix in (("estimate", ""), ("low", "_low"), ("high", "_high")):
                values = [getattr(getattr(each, name), end) for each in strata]
                columns.append(pl.Series(name + suffix, values, pl.Float64))
        return pl.DataFrame(columns)

    def to_json(self) -> dict[str, Any]:
        """It holds no ids, and no values but the labels of strata."""
        whole = Figures(**{field.name: getattr(self, field.name) for field in dataclasses.fields(Figures)})
        fits = {label: fit.to_json() for label, fit in self.fits.items()}
        return {
            "rule": self.rule,
            "method": self.method,
            **dataclasses.asdict(whole),
            "pooled": self.pooled and dataclasses.asdict(self.pooled),
            "strata": [
                {"stratum": label, **dataclasses.asdict(each), "fit": fits.get(label)}
                for label, each in self.by_stratum.items()
            ],
            "warnings": list(self.warnings),
        }

    def _defined(self) -> list[str]:
        return [name for name in ESTIMATES if getattr(self, name).estimate is not None]

    def __repr__(self) -> str:
        lines = [f"Link counts of {self.records:,} records on {self.rule}, by the {self.method} method"]
        for name in self._defined():
            value, style = getattr(self, name), ",.0f" if name in COUNTS else ".2%"
            known = value.low == value.high
            text = f"{value.estimate:{style}}" if known else shown(value, self.identified, style)
            lines.append(f"  {ESTIMATES[name]:<21}{text}")
        if self.pooled:
            lines.append(f"  {'p-bar, rare values':<21}{shown(self.pooled.p_bar, self.pooled.identified)}")
        return "\n".join(lines + [f"Warning: {text}" for text in self.warnings])
