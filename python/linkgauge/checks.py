"""Runs the papers' estimators that a job asks for, so that they are saved with its results."""

import dataclasses
from collections.abc import Callable
from typing import Any

from linkgauge.estimators.ledger import totals
from linkgauge.results import Result

# For each name in `spec.CHECKS`: what it adds to quality.json under that name.
RUNNERS: dict[str, Callable[[Result], dict[str, Any]]] = {
    "simulation": lambda result: result.simulate().to_json(),
    "link_counts": lambda result: result.link_counts().to_json(),
    "closed_forms": lambda result: totals(result.passes),
    "independence": lambda result: result.independence().to_json(),
    "classical_em": lambda result: result.classical_em().to_json(),
}


def with_checks(result: Result) -> Result:
    return dataclasses.replace(
        result, checks={name: RUNNERS[name](result) for name in result.fit.job.spec.checks}
    )
