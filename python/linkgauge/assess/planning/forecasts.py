"""The simulated quality of each strategy of a plan, at any cut-off."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from linkgauge.assess.planning.spec import PlanCut
from linkgauge.assess.strategies import compare_strategies
from linkgauge.base import validate
from linkgauge.base.errors import SpecError
from linkgauge.base.estimate import Estimate, share_lines
from linkgauge.base.warnings import QualityWarning
from linkgauge.estimators.replicates import Simulation
from linkgauge.linkage.linkage import Quality
from linkgauge.model.gauge import Gauge
from linkgauge.spec.passes import last_weight_pass, parse_passes

ARRAYS = ("by_pass", "weights", "by_weight")


@dataclass(frozen=True, eq=False)
class Forecast:
    """One strategy, simulated down to its lowest cut-off."""

    simulation: Simulation
    has_cut_offs: bool
    key_precision: Sequence[float | None]
    """Per pass, the closed form of a key."""

    def cut(self, cut: PlanCut) -> Simulation:
        whole, last = self.simulation, last_weight_pass(self.simulation.steps)
        if last is None:
            return whole if cut.min_precision is None else self._first_keys(cut.min_precision)
        if cut.min_weight is not None:
            return whole.at(cut.min_weight)
        if cut.min_precision is None and self.has_cut_offs:
            return whole
        weights, links, precision = (whole.curve[x].to_numpy() for x in ("min_weight", "links", "precision"))
        if cut.min_precision is None:
            # Even odds: each further link adds to this until it is more likely wrong than right.
            gain = np.nan_to_num(links * (2 * precision - 1))
            rows = int(gain.argmax()) + 1 if gain.max() > 0 else 0
        else:
            rows = int(np.flatnonzero(precision >= cut.min_precision).max(initial=-1)) + 1
        lowest = last[1].min_weight
        edges = [weights[0] + 1, *weights, max(weights[-1] - 1, lowest)]
        return whole.at(max(_round_number_between(edges[rows + 1], edges[rows]), lowest))

    def _first_keys(self, min_precision: float) -> Simulation:
        whole = self.simulation
        reached = whole.passes["cumulative_precision"].to_numpy() >= min_precision
        kept = np.arange(len(reached)) <= np.flatnonzero(reached).max(initial=-1)
        return dataclasses.replace(whole, by_pass=whole.by_pass * kept[:, None])

    def to_json(self) -> dict[str, Any]:
        return {
            "steps": [step.to_spec() for step in self.simulation.steps],
            "matches": self.simulation.matches,
            "has_cut_offs": self.has_cut_offs,
            "key_precision": list(self.key_precision),
            **{name: getattr(self.simulation, name).tolist() for name in ARRAYS},
        }

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        by_pass, weights, by_weight = (np.array(saved[name]) for name in ARRAYS)
        by_weight = by_weight.astype(np.int64).reshape(len(by_pass), len(weights), 2)
        steps = parse_passes("steps", saved["steps"])
        simulation = Simulation(steps, saved["matches"], by_pass, weights, by_weight)
        return cls(simulation, saved["has_cut_offs"], saved["key_precision"])


@dataclass(frozen=True, repr=False, eq=False)
class PlannedLinkage:
    """`quality`, `curve` and `passes` are those of the first strategy."""

    forecasts: Mapping[str, Forecast]
    rows: tuple[int, int]
    cut: PlanCut
    settings: Mapping[str, Any]
    """The verb, the version and the options of the run."""

    def __post_init__(self) -> None:
        if self.cut.min_weight is None:
            return
        cut_again = [x for x in self.forecasts.values() if last_weight_pass(x.simulation.steps)]
        if not cut_again:
            raise SpecError("Keys have no weights, so this plan takes no min_weight. Give min_precision.")
        for forecast in cut_again:
            forecast.cut(self.cut)  # Refuses a cut-off below those that were simulated.

    @property
    def curve(self) -> pl.DataFrame:
        """`min_weight`, `links`, `precision`, `recall` and `link_rate`, and their spread over replicates."""
        return self._forecast.simulation.curve.with_columns(pl.col("links").round().cast(pl.Int64))

    @property
    def min_weight(self) -> float | None:
        """The cut-off in force in the last weight pass, whose links are above it."""
        return self._chosen.cut_off

    @property
    def passes(self) -> pl.DataFrame:
        """A row per pass. `key_precision` is the corrected closed form for a key that runs alone."""
        closed_forms = pl.Series(self._forecast.key_precision, dtype=pl.Float64)
        return self._chosen.passes.with_columns(key_precision=closed_forms)

    @property
    def strategies(self) -> pl.DataFrame:
        """A row per strategy, as `compare_strategies` gives, with its cut-off."""
        plans = {name: self.strategy(name) for name in self.forecasts}
        cut_offs = pl.Series("min_weight", [each.min_weight for each in plans.values()], pl.Float64)
        return compare_strategies(plans).insert_column(1, cut_offs)

    def strategy(self, name: str) -> Self:
        """The plan of one strategy alone."""
        forecast = self.forecasts[validate.choice("The strategy", name, self.forecasts)]
        weighs = last_weight_pass(forecast.simulation.steps)
        cut = self.cut if weighs else PlanCut(min_precision=self.cut.min_precision)
        return dataclasses.replace(self, forecasts={name: forecast}, cut=cut)

    def at(self, *, min_weight: float | None = None, min_precision: float | None = None) -> Self:
        """Cut again at a weight, or at the most links that reach a precision. Nothing is simulated again."""
        if min_weight is None and min_precision is None:
            raise SpecError("Give min_weight or min_precision.")
        return dataclasses.replace(self, cut=PlanCut(min_weight, min_precision))

    @cached_property
    def quality(self) -> Quality:
        chosen = self._chosen
        links, matches = chosen.links.estimate or 0.0, float(chosen.matches)
        gauge = Gauge(Estimate(matches, matches, matches))
        # Replicates share one model, so doubt about it is added as in a real job.
        doubt = gauge.precision(math.ceil(links), math.ceil(links) * (chosen.precision.estimate or 0))
        low, high = doubt.low or 0.0, doubt.high or 0.0
        recall, link_rate = chosen.recall.estimate or 0.0, chosen.link_rate.estimate or 0.0
        link_rates = (recall / high, min(recall / low, min(self.rows) / matches)) if recall else (0.0, 0.0)
        return Quality(
            links=round(links),
            linked_share_a=links / self.rows[0],
            linked_share_b=links / self.rows[1],
            precision=_widened(chosen.precision, low, high),
            recall=_widened(chosen.recall, link_rate * low, min(link_rate * high, 1.0)),
            link_rate=_widened(chosen.link_rate, *link_rates),
            matches=gauge.matches,
            warnings=self._warnings(),
        )

    @property
    def _forecast(self) -> Forecast:
        return next(iter(self.forecasts.values()))

    @cached_property
    def _chosen(self) -> Simulation:
        return self._forecast.cut(self.cut)

    def _warnings(self) -> tuple[QualityWarning, ...]:
        wanted = self.cut.min_precision
        if wanted is not None and (self._chosen.precision.estimate or 0) < wanted - 1e-9:
            text = f"No cut-off reaches a precision of {wanted:g}. Add a field, or lower min_precision."
            return (QualityWarning("no_cut_off", text),)
        if not self._chosen.links.estimate:
            return (QualityWarning("no_pairs", "No pair is linked. Add a field, or lower the cut-off."),)
        return ()

    def _reason(self) -> str:
        if self.cut.min_precision is not None:
            return f"for the most links at a precision of {self.cut.min_precision:g}"
        if self.cut.min_weight is not None or self._forecast.has_cut_offs:
            return "as given"
        return "chosen at even odds: lighter links are more often wrong than right"

    def __repr__(self) -> str:
        blocks = [f"Plan for {self.rows[0]:,} and {self.rows[1]:,} records"]
        for name in self.forecasts:
            one = self.strategy(name)
            quality, title = one.quality, f"{name}: " * (len(self.forecasts) > 1)
            blocks += [
                f"{title}about {quality.links:,} links for {quality.matches.estimate:,.0f} matches",
                *share_lines(quality),
            ]
            if one.min_weight is not None:
                blocks.append(f"  cut-off    weight above {one.min_weight:g}, {one._reason()}")
            blocks += [f"  Warning: {text}" for text in quality.warnings]
        return "\n".join(
            [*blocks, "Simulated with independent fields and the given rates, with 95% intervals."]
        )


def _widened(spread: Estimate, low: float, high: float) -> Estimate:
    if spread.low is None or spread.high is None:
        return spread
    return Estimate(spread.estimate, min(spread.low, low), max(spread.high, high))


def _round_number_between(low: float, high: float) -> float:
    middle = float(low + high) / 2
    return next((x + 0.0 for digits in range(12) if low < (x := round(middle, digits)) < high), middle)
