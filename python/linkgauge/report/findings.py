"""Gathers what the report and the charts show, from a result or a plan."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from linkgauge.assess.checks import RUNNERS
from linkgauge.assess.counts.estimate import link_counts_of
from linkgauge.assess.planning.forecasts import PlannedLinkage
from linkgauge.assess.planning.spec import parse_plan
from linkgauge.base.errors import LinkgaugeError
from linkgauge.base.estimate import Estimate
from linkgauge.linkage.linkage import Linkage
from linkgauge.linkage.pass_table import totals
from linkgauge.report.cutoffs import CutOff, cut_offs
from linkgauge.spec.chances import Chances

QUICK_RECORDS = 200_000
"""A larger job shows only the checks that it asked for."""


@dataclass(frozen=True)
class Opinion:
    """What one estimator says."""

    method: str
    subject: str
    precision: Estimate
    recall: Estimate


class Findings:
    def __init__(self, source: Linkage | PlannedLinkage) -> None:
        self.source = source

    @cached_property
    def cut_offs(self) -> list[CutOff]:
        return cut_offs(self.source)

    @cached_property
    def checks(self) -> dict[str, Any]:
        linkage = self.source
        if isinstance(linkage, PlannedLinkage):
            return {}
        # The simulation makes links of its own, so it says nothing of an audit's.
        names = ["link_counts", "simulation"] if linkage.settings["verb"] == "link" else ["link_counts"]
        found = {name: self._if_quick(RUNNERS[name]) for name in names if name not in linkage.checks}
        return {name: each for name, each in found.items() if each} | dict(linkage.checks)

    @cached_property
    def opinions(self) -> list[Opinion]:
        source, quality = self.source, self.source.quality
        found = [Opinion("Default model", "the reported links", quality.precision, quality.recall)]
        passes = source.tables.get("passes") if isinstance(source, Linkage) else None
        if check := self.checks.get("simulation"):
            subject = "a weight cut-off at even odds" if passes is None else "all links of the passes"
            found.append(Opinion("Simulation", subject, *_precision_and_recall(check)))
        if passes is not None:
            for name, method in (("standard", "Closed form"), ("frequency", "Closed form, by frequency")):
                precision = Estimate(totals(passes)[name]["precision"])
                found.append(Opinion(method, "all links of the passes", precision, Estimate()))
        if check := self.checks.get("link_counts"):
            method = "Link counts" if check["identified"] else "Link counts (not identified)"
            found.append(
                Opinion(method, f"pairs that agree on {check['rule']}", *_precision_and_recall(check))
            )
        return found

    @cached_property
    def mixture(self) -> dict[str, Any] | None:
        """The link counts by the mixture method, which alone has expected counts to show."""
        linkage, check = self.source, self.checks.get("link_counts")
        if check and check["method"] != "mixture" and isinstance(linkage, Linkage):
            check = self._if_quick(lambda _: link_counts_of(linkage, method="mixture").to_json())
        fit = check["strata"][0]["fit"] if check and len(check["strata"]) == 1 else None
        return {**fit, "rule": check["rule"]} if check and fit and fit["components"] else None

    @cached_property
    def weights(self) -> list[tuple[str, str, float, float, float]]:
        """Field, level, m, u and weight, of the levels that can occur."""
        source = self.source
        if isinstance(source, Linkage):
            rows = source.model.weights.rows()
        else:
            rows = []
            options = {name: x for name, x in source.settings.items() if name not in ("verb", "version")}
            with suppress(LinkgaugeError):  # Settings keep an array only as text.
                for label, field in parse_plan(options).fields.items():
                    m, u = field.simulated.m, field.simulated.u
                    names = ["agree", *(f"level {n}" for n in range(2, len(m))), "disagree"]
                    weights = Chances(tuple(m), tuple(u)).weights.tolist()
                    rows += [(label, *level) for level in zip(names, m, u, weights, strict=False)]
        return [row for row in rows if row[1] != "missing" or row[4]]

    def table(self, name: str) -> pl.DataFrame | None:
        if isinstance(self.source, Linkage):
            return self.source.tables.get(name)
        if name != "passes":
            return None
        return self.source.passes.rename({"pass": "description", "marginal_precision": "precision"})

    def _if_quick(self, run: Callable[[Linkage], dict[str, Any]]) -> dict[str, Any] | None:
        if isinstance(self.source, Linkage) and sum(map(len, self.source.ids)) <= QUICK_RECORDS:
            with suppress(LinkgaugeError):  # It does not apply to this job, or the records are gone.
                return run(self.source)
        return None


def _precision_and_recall(check: dict[str, Any]) -> tuple[Estimate, Estimate]:
    return Estimate(**check["precision"]), Estimate(**check["recall"])
