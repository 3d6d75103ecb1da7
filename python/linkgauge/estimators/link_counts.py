"""Fits the model of link counts, and says how far the data pin it down."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl

from linkgauge.base import validate
from linkgauge.base.arrays import Floats
from linkgauge.base.errors import SpecError
from linkgauge.base.estimate import Estimate
from linkgauge.base.warnings import QualityWarning
from linkgauge.estimators.count_model import LARGEST_COUNT, Mixture, whole_numbers

CRITERIA = ("aic", "bic")
MOST_COMPONENTS = 6
MOST_LINKS = 100
"""Records with more links say nothing of whether one of them is true, and are left out of the fit."""
CHI_SQUARE_95 = 3.841
MISFIT = 0.001
"""A model whose goodness of fit has a smaller p-value is rejected."""


@dataclass(frozen=True)
class Component:
    weight: float
    p: float
    nu1: float
    nu2: float


@dataclass(frozen=True)
class GoodnessOfFit:
    """Pearson's test. `p_value` is None where the model has as many parameters as the counts can show."""

    statistic: float = 0.0
    degrees_of_freedom: int = 0
    p_value: float | None = None


@dataclass(frozen=True, repr=False, eq=False)
class LinkCountFit:
    records: int
    mean_links: float
    p_bar: Estimate
    """The share of records that have a true link."""
    precision: Estimate
    identified: bool
    """False if the counts do not settle p-bar. The estimates are then only the best of many fits."""
    components: tuple[Component, ...]
    """Totals over the components are far better determined than any one of them."""
    criteria: dict[int, float]
    """AIC or BIC, up to a constant, for each number of components that was fitted."""
    goodness: GoodnessOfFit
    histogram: pl.DataFrame
    """`links`, and the `observed` and `expected` number of records with that many."""
    warnings: tuple[QualityWarning, ...]

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self) | {
            "criteria": {str(size): value for size, value in self.criteria.items()},
            "histogram": self.histogram.to_dict(as_series=False),
        }

    def __repr__(self) -> str:
        lines = [
            f"Link counts of {self.records:,} records; components: {len(self.components)}",
            f"  p-bar      {shown(self.p_bar, self.identified)}",
            f"  precision  {shown(self.precision, self.identified)}",
        ]
        return "\n".join(lines + [f"Warning: {text}" for text in self.warnings])


def shown(value: Estimate, identified: bool, style: str = ".2%") -> str:
    if identified or value.estimate is None:
        return value.show(style)
    return f"not identified ({value.low:{style}} to {value.high:{style}})"


def scaled(value: Estimate, factor: float, most: float = 1.0) -> Estimate:
    """`value` times a factor, and no more than `most`."""
    return Estimate(*(None if x is None else min(x * factor, most) for x in dataclasses.astuple(value)))


def is_settled(p_bar: Estimate, mean_links: float) -> bool:
    """Whether the interval rules out at least half of what p-bar could be."""
    return (p_bar.high or 0) - (p_bar.low or 0) <= min(mean_links, 1) / 2


def fit_link_counts(
    counts: npt.ArrayLike | None = None,
    *,
    histogram: npt.ArrayLike | None = None,
    components: int | Sequence[int] | None = None,
    criterion: str = "aic",
    two_files: bool = False,
    shared_p: bool = True,
) -> LinkCountFit:
    """Estimate p-bar and precision from each record's number of links, by composite likelihood.

    Give `counts`, one for each record, or a `histogram` of how many records have 0, 1, 2, ... links.
    `components` is the size of the mixture, 1 for the homogeneous model, or several sizes for `criterion`
    ("aic" or "bic") to choose from; left out, 1 to 3. With `two_files` the counts are of links into a file
    without duplicates, so nu2 is 0. `shared_p=False` gives each component its own p.
    """
    everyone = _histogram(counts, histogram)
    sizes = mixture_sizes(components)
    validate.choice("criterion", criterion, CRITERIA)
    two_files, shared_p = validate.flag("two_files", two_files), validate.flag("shared_p", shared_p)
    records, observed = int(everyone.sum()), np.trim_zeros(everyone[: MOST_LINKS + 1], "b")
    mean = float(everyone @ np.arange(len(everyone))) / max(records, 1)
    if len(observed) < 2:
        return _without_model(records, mean, observed)

    penalty = 2 if criterion == "aic" else math.log(max(observed.sum(), 2))
    points: dict[int, Floats] = {}
    criteria: dict[int, float] = {}
    for size in sizes:
        model = Mixture(observed, size, two_files, shared_p)
        if criteria and penalty * model.free_parameters >= min(criteria.values()):
            break  # Not even a perfect fit would win.
        points[size] = model.best()
        criteria[size] = model.deviance(points[size]) + penalty * model.free_parameters
    size = min(criteria, key=criteria.__getitem__)
    model, point = Mixture(observed, size, two_files, shared_p), points[size]
    expected = model.expected(point[None])[:, 0]
    goodness = _goodness(model, expected)

    warnings = []
    if rejected := goodness.p_value is not None and goodness.p_value < MISFIT:
        low, high = 0.0, 1.0
        text = (
            "The model does not fit the link counts, so they do not identify p-bar. "
            "Use strata, more components or a stricter rule."
        )
        warnings.append(QualityWarning("poor_fit", text))
    else:
        low, high = _profile_interval(model, point)
        if len(sizes) > 1:
            # Heterogeneity too slight for the criterion to see can still move p-bar a long way.
            larger = dataclasses.replace(model, components=size + 1)
            ends = _profile_interval(larger, points[size + 1] if size + 1 in points else larger.best())
            low, high = min(low, ends[0]), max(high, ends[1])
    fitted = float(observed.sum()) / records
    if fitted < 1:
        text = (
            f"Records with more than {MOST_LINKS} links are left out of the fit: "
            f"{records - observed.sum():,.0f}. Declare placeholder values as missing, or use a stricter rule."
        )
        warnings.append(QualityWarning("heaped_value", text))
    most = model.most_p
    p_bar = Estimate(float(point[0]) * most, low * most * fitted, high * most * fitted + (1 - fitted))
    identified = not rejected and is_settled(p_bar, mean)
    if not (identified or rejected):
        text = "The link counts do not identify p-bar: very different values fit them as well."
        warnings.append(QualityWarning("not_identified", text))
    parts = np.vstack(model.parameters(point[None])).T.tolist()
    return LinkCountFit(
        records=records,
        mean_links=mean,
        p_bar=p_bar,
        precision=scaled(p_bar, 1 / mean),
        identified=identified,
        components=tuple(Component(*part) for part in parts),
        criteria=criteria,
        goodness=goodness,
        histogram=_table(observed, expected[:-1]),
        warnings=tuple(warnings),
    )


def mixture_sizes(components: int | Sequence[int] | None) -> list[int]:
    given = (1, 2, 3) if components is None else components
    listed = validate.items("components", given) if np.iterable(given) else (given,)
    if not listed:
        raise SpecError("components must hold at least one number.")
    return sorted({validate.whole("components", size, 1, MOST_COMPONENTS) for size in listed})


def _histogram(counts: npt.ArrayLike | None, histogram: npt.ArrayLike | None) -> Floats:
    if counts is not None and histogram is None:
        values = whole_numbers("counts", counts, LARGEST_COUNT)
        if values.ndim == 1:
            return np.bincount(values).astype(float)
    if histogram is not None and counts is None:
        values = whole_numbers("histogram", histogram, 1e15)
        if values.ndim == 1:
            return values.astype(float)
    raise SpecError("Give one flat list: counts of each record's links, or a histogram of them.")


def _table(observed: Floats, expected: Floats) -> pl.DataFrame:
    links = np.arange(len(observed))
    return pl.DataFrame({"links": links, "observed": observed.astype(np.int64), "expected": expected})


def _without_model(records: int, mean: float, observed: Floats) -> LinkCountFit:
    """For counts that are all 0 or too large."""
    linked = (records - float(observed.sum())) / max(records, 1)
    p_bar = Estimate(linked / 2, 0.0, linked) if records else Estimate()
    precision = scaled(p_bar, 1 / mean) if mean else Estimate()
    crowded = f"Each linked record has more than {MOST_LINKS} links, which do not identify p-bar."
    warnings = (QualityWarning("not_identified", f"{crowded} Use a stricter rule."),) if mean else ()
    table = _table(observed, observed)
    return LinkCountFit(records, mean, p_bar, precision, not mean, (), {}, GoodnessOfFit(), table, warnings)


def _group_sizes(model: Mixture) -> Floats:
    """How many records share one count: under a key, those with t links come in groups of t + 1.

    Between two files a group is at most about t records of A, so this errs towards wide intervals.
    """
    links = np.arange(len(model.observed) + 1.0)
    return links.clip(1) if model.two_files else links + 1


def _goodness(model: Mixture, expected: Floats) -> GoodnessOfFit:
    from scipy.special import chdtrc

    sizes = _group_sizes(model)
    # Neighbouring counts share a cell until it expects five groups.
    starts, held = [0], 0.0
    for count, groups in enumerate(expected / sizes):
        held += groups
        if held >= 5:
            starts, held = [*starts, count + 1], 0.0
    starts = starts[:-1] or [0]
    gaps = np.add.reduceat(np.append(model.observed, 0) - expected, starts)
    statistic = float((gaps**2 / np.add.reduceat(expected * sizes, starts)).sum())
    freedom = max(len(starts) - 1 - model.free_parameters, 0)
    return GoodnessOfFit(statistic, freedom, float(chdtrc(freedom, statistic)) if freedom else None)


def _profile_interval(model: Mixture, best: Floats) -> tuple[float, float]:
    """The shares of p-bar's largest value that a likelihood-ratio test does not reject."""
    least, roots = model.deviance(best), np.sqrt(model.expected(best[None])[:, 0])
    sizes = _group_sizes(model)

    def fits(point: Floats) -> bool:
        # A composite likelihood counts a group as many records. The design effect is the mean size of the
        # groups at the counts that tell the two fits apart.
        telling = (np.sqrt(model.expected(point[None])[:, 0]) - roots) ** 2 + 1e-30
        return bool(model.deviance(point) - least <= CHI_SQUARE_95 * (telling @ sizes) / telling.sum())

    def end(limit: float) -> float:
        inside, outside = best, limit
        while abs(outside - inside[0]) > max(0.04 * abs(inside[0] - best[0]), 1e-4):
            point = model.climb(np.append((inside[0] + outside) / 2, inside[1:]), hold_p=True)
            inside, outside = (point, outside) if fits(point) else (inside, float(point[0]))
        return outside

    return end(0.0), end(1.0)
