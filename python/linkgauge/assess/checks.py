"""Runs the papers' estimators that a job asks for, so that they are saved with its results."""

import dataclasses
from collections.abc import Callable
from typing import Any

from linkgauge.api.result import Result
from linkgauge.assess.blocking import blocking_table
from linkgauge.assess.groups.missed import groups_table
from linkgauge.base.errors import LinkgaugeError
from linkgauge.linkage.pass_table import totals

# For each name in `spec.CHECKS`: what it adds to quality.json under that name.
RUNNERS: dict[str, Callable[[Result], dict[str, Any]]] = {
    "simulation": lambda result: result.simulate().to_json(),
    "link_counts": lambda result: result.link_counts().to_json(),
    "closed_forms": lambda result: totals(result.passes),
    "independence": lambda result: result.independence().to_json(),
    "classical_em": lambda result: result.classical_em().to_json(),
}


def with_checks(result: Result) -> Result:
    """With its checks and diagnostic tables. One that cannot be made costs a warning, and not the links."""
    spec, checks, warnings = result.fit.job.spec, {}, list(result.warnings)
    tables = {**result.tables, "blocking": blocking_table(result.fit)}
    for name in spec.checks:
        try:
            checks[name] = RUNNERS[name](result)
        except LinkgaugeError as error:
            warnings.append(f"The check {name!r} could not run. {error}")
    if spec.groups:
        try:
            tables["groups"] = groups_table(result)
        except LinkgaugeError as error:
            warnings.append(f"The groups could not be made. {error}")
    return dataclasses.replace(result, checks=checks, tables=tables, warnings=tuple(warnings))
