"""The verb `plan`, and what it returns."""

import dataclasses
import json
import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

from linkgauge.assess.planning.forecasts import Forecast, PlannedLinkage
from linkgauge.assess.planning.spec import PlanCut, PlanOptions, parse_plan
from linkgauge.assess.planning.strategy import forecast
from linkgauge.base.errors import InputError, OutputError
from linkgauge.base.storage import FORMAT, REPORT_FILE, home_expanded, read_json
from linkgauge.base.threads import using_threads
from linkgauge.report.charts import Charts
from linkgauge.report.findings import Findings
from linkgauge.report.page import render, write_report
from linkgauge.report.privacy import MIN_GROUP
from linkgauge.tables.folders import FORMATS, write_tables


class Plan(PlannedLinkage):
    """A planned linkage, with its report and the means to save it."""

    def report(self, path: str | os.PathLike[str], *, min_group: int = MIN_GROUP) -> None:
        """Write the quality report, as docs/report.md describes. A plan has no groups."""
        write_report(self, path, min_group)

    @cached_property
    def charts(self) -> Charts:
        """The report's charts, one by one."""
        return Charts(Findings(self))

    def save(
        self,
        folder: str | os.PathLike[str],
        *,
        format: str = "parquet",
        report: bool = False,
        min_group: int = MIN_GROUP,
    ) -> None:
        """Write the plan's files into a folder. If that fails, what the folder held stays whole."""
        if any((home_expanded(folder) / f"links.{each}").exists() for each in FORMATS):
            raise OutputError(
                f"{folder} holds links, whose quality the plan would replace. Use another folder."
            )
        state = {
            "min_weight": self.min_weight,
            "cut": dataclasses.asdict(self.cut),
            "settings": self.settings,
        }
        forecasts = {name: each.to_json() for name, each in self.forecasts.items()}
        tables = {"curve": self.curve, "passes": self.passes, "strategies": self.strategies}
        replicates = json.dumps({"format": FORMAT, "rows": self.rows, "strategies": forecasts})
        others = {"replicates.json": replicates}
        if report:
            others[REPORT_FILE] = render(self, min_group)
        write_tables(folder, tables, format, others, self.quality.to_json() | state)


def plan(**options: Unpack[PlanOptions]) -> Plan:
    """Estimate the precision, recall and link rate of a linkage from a description of its files.

    - `rows_a`, `rows_b`: the files' sizes. `overlap`: the share of A that has a match in B, by default 1.
    - `compare`: label to `{"m": [agree, disagree], "u": [agree, disagree]}`, or to a description such as
      `{"categories": 366, "error_rate": 0.02, "missing_rate": 0.01}`.
    - `block` or `passes`: as in `link`. `strategies`: name to its own `block` or `passes`.
    - `min_weight` or `min_precision`: where to cut. The default for `block` is even odds.

    docs/planning.md has the rest.
    """
    spec = parse_plan(options)
    with using_threads(spec.threads):
        forecasts = {name: forecast(spec, strategy) for name, strategy in spec.strategies.items()}
    return Plan(forecasts, (spec.rows_a, spec.rows_b), spec.cut, spec.settings)


def load_plan(folder: Path, quality: Mapping[str, Any]) -> Plan:
    saved = read_json(folder / "replicates.json")
    try:
        forecasts = {name: Forecast.from_json(each) for name, each in saved["strategies"].items()}
        rows_a, rows_b = saved["rows"]
        return Plan(forecasts, (rows_a, rows_b), PlanCut(**quality["cut"]), quality["settings"])
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{folder} does not hold a whole linkgauge plan: {error}") from error
