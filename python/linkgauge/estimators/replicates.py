"""What a simulation found: the links of each replicate, and their summaries."""

import dataclasses
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from linkgauge.base import validate
from linkgauge.base.arrays import Floats, Integers
from linkgauge.base.errors import SpecError
from linkgauge.base.estimate import Estimate, share_lines
from linkgauge.spec.passes import Pass, last_weight_pass


@dataclass(frozen=True, repr=False, eq=False)
class Simulation:
    """Means over replicates. `low` and `high` hold 95% of runs if the parameters and the model are right."""

    steps: tuple[Pass, ...]
    matches: int
    by_pass: Integers
    """Per replicate and pass: links, and right links."""
    weights: Floats
    """Of the last weight pass's links, heaviest first."""
    by_weight: Integers
    """Per replicate and weight: links, and right links."""
    min_weight: float | None = None
    """The cut-off that `at` gave the last weight pass."""

    @property
    def precision(self) -> Estimate:
        return self._estimate("precision", 1.0)

    @property
    def recall(self) -> Estimate:
        return self._estimate("recall", 1.0)

    @property
    def link_rate(self) -> Estimate:
        return self._estimate("link_rate", math.inf)

    @property
    def links(self) -> Estimate:
        return self._estimate("links", math.inf)

    @cached_property
    def curve(self) -> pl.DataFrame:
        """A row for each weight of the last weight pass, which counts the links of that weight and above."""
        total = self.by_pass.sum(axis=1, keepdims=True)
        reached = self.by_weight[..., 0].any(axis=0)
        if not reached.any():
            return self._summary(total).select(pl.lit(self.cut_off, pl.Float64).alias("min_weight"), pl.all())
        running = self.by_weight[:, reached].cumsum(axis=1)
        summary = self._summary(total - running[:, -1:] + running)
        return summary.insert_column(0, pl.Series("min_weight", self.weights[reached]))

    @cached_property
    def passes(self) -> pl.DataFrame:
        """Per pass: `pass_number`, `pass`, `links`, `marginal_precision` and `cumulative_precision`."""
        own, so_far = self._summary(self._tallies), self._summary(self._tallies.cumsum(axis=1))
        return pl.DataFrame(
            {
                "pass_number": np.arange(1, len(self.steps) + 1),
                "pass": list(map(str, self.cut_steps)),
                "links": own["links"],
                "marginal_precision": own["precision"],
                "cumulative_precision": so_far["precision"],
            }
        )

    def at(self, min_weight: float) -> Self:
        """Keep only the last weight pass's links above a cut-off. Nothing is simulated again."""
        if not (last := last_weight_pass(self.steps)):
            raise SpecError("Keys have no cut-off. Only a simulation with a weight pass can be cut again.")
        min_weight = validate.number("min_weight", min_weight, last[1].min_weight)
        return dataclasses.replace(self, min_weight=min_weight)

    def to_json(self) -> dict[str, Any]:
        names = ("links", "precision", "recall", "link_rate")
        return {
            "replicates": len(self.by_pass),
            "matches": self.matches,
            **{name: dataclasses.asdict(getattr(self, name)) for name in names},
            "passes": self.passes.to_dicts(),
        }

    def __repr__(self) -> str:
        first = f"Simulated {len(self.by_pass)} times: {self.links.show(',.0f')} links"
        return "\n".join([first, *share_lines(self)])

    @cached_property
    def cut_steps(self) -> list[Pass]:
        """With the cut-off that `at` gave."""
        steps, last = list(self.steps), last_weight_pass(self.steps)
        if last and self.min_weight is not None:
            steps[last[0]] = dataclasses.replace(last[1], min_weight=self.min_weight)
        return steps

    @property
    def cut_off(self) -> float | None:
        last = last_weight_pass(self.cut_steps)
        return last[1].min_weight if last else None

    @cached_property
    def _tallies(self) -> Integers:
        tallies = self.by_pass.copy()
        if self.min_weight is not None and (last := last_weight_pass(self.steps)):
            tallies[:, last[0]] = self.by_weight[:, self.weights > self.min_weight].sum(axis=1)
        return tallies

    def _summary(self, tallies: Integers) -> pl.DataFrame:
        """A row for each column of tallies. A replicate without links has no precision."""
        links, right = tallies[..., 0].astype(float), tallies[..., 1].astype(float)
        matches = self.matches or math.nan
        means, spreads = {}, {}
        with np.errstate(invalid="ignore"):
            shares = {"precision": right / links, "recall": right / matches, "link_rate": links / matches}
            for name, values in {"links": links, **shares}.items():
                defined = (~np.isnan(values)).sum(axis=0)
                means[name] = np.nansum(values, axis=0) / defined
                squares = np.nansum((values - means[name]) ** 2, axis=0)
                spreads[f"{name}_sd"] = np.sqrt(squares / np.maximum(defined - 1, 0))
        return pl.DataFrame(means | spreads, nan_to_null=True)

    def _estimate(self, name: str, most: float) -> Estimate:
        from scipy.special import stdtrit

        mean, sd = self._summary(self._tallies.sum(axis=1, keepdims=True)).select(name, f"{name}_sd").row(0)
        if mean is None:
            return Estimate()
        if sd is None:
            return Estimate(mean, mean, mean)
        # The interval predicts one more run, so it allows for the error of the mean and of the spread.
        replicates = len(self.by_pass)
        reach = float(stdtrit(replicates - 1, 0.975)) * sd * math.sqrt(1 + 1 / replicates)
        return Estimate(mean, max(mean - reach, 0.0), min(mean + reach, most))
