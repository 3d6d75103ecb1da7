"""The verb `plan`, and what it returns."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

from linkgauge.api.publishing import Publishing
from linkgauge.assess.planning.forecasts import Forecast, PlannedLinkage
from linkgauge.assess.planning.spec import PlanCut, PlanOptions, parse_plan
from linkgauge.assess.planning.strategy import forecast
from linkgauge.base.errors import OutputError
from linkgauge.base.folder import Folder
from linkgauge.base.storage import FORMAT, read_json
from linkgauge.base.threads import using_threads
from linkgauge.tables.folders import FORMATS, write_tables


class Plan(PlannedLinkage, Publishing):
    """A planned linkage, with its report and the means to save it."""

    @property
    def _published(self) -> PlannedLinkage:
        return self

    def _save(self, folder: Path, format: str, others: dict[str, str]) -> None:
        if any((folder / f"links.{each}").exists() for each in FORMATS):
            raise OutputError(
                f"{folder} holds links, whose quality a plan would replace. Use another folder."
            )
        state = {"min_weight": self.min_weight, "cut": vars(self.cut), "settings": self.settings}
        forecasts = {name: each.to_json() for name, each in self.forecasts.items()}
        tables = {"curve": self.curve, "passes": self.passes, "strategies": self.strategies}
        replicates = json.dumps({"format": FORMAT, "rows": self.rows, "strategies": forecasts})
        others = others | {"replicates.json": replicates}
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


def load_plan(folder: Folder, quality: Mapping[str, Any]) -> Plan:
    saved = read_json(folder.checked("replicates.json", quality))
    forecasts = {name: Forecast.from_json(each) for name, each in saved["strategies"].items()}
    return Plan(
        forecasts, (saved["rows"][0], saved["rows"][1]), PlanCut(**quality["cut"]), quality["settings"]
    )
