"""The checks and tables that a job asks for, which are saved with its results."""

import dataclasses
from collections.abc import Callable
from typing import Any

from linkgauge.assess.blocking import blocking_table
from linkgauge.assess.classical_em import classical_em_of
from linkgauge.assess.counts.estimate import link_counts_of
from linkgauge.assess.groups.missed import groups_table
from linkgauge.assess.independence import independence_of
from linkgauge.assess.simulation import simulate_job
from linkgauge.base.errors import LinkgaugeError
from linkgauge.base.warnings import QualityWarning
from linkgauge.linkage.linkage import AnyLinkage, Linkage
from linkgauge.linkage.pass_table import totals
from linkgauge.spec.options import Cut

# For each name in `spec.CHECKS`: what it adds to quality.json under that name.
RUNNERS: dict[str, Callable[[Linkage], dict[str, Any]]] = {
    "simulation": lambda linkage: simulate_job(linkage).to_json(),
    "link_counts": lambda linkage: link_counts_of(linkage).to_json(),
    "closed_forms": lambda linkage: totals(linkage.tables["passes"]),
    "independence": lambda linkage: independence_of(linkage).to_json(),
    "classical_em": lambda linkage: classical_em_of(linkage).to_json(),
}


def with_checks(linkage: Linkage) -> Linkage:
    """One that cannot be made costs a warning, and not the links."""
    spec, checks, failures = linkage.job.spec, {}, {}
    tables = {**linkage.tables, "blocking": blocking_table(linkage.job.fit)}
    for name in spec.checks:
        try:
            checks[name] = RUNNERS[name](linkage)
        except LinkgaugeError as error:
            failures[f"The check {name!r} could not run."] = error
    if spec.groups:
        try:
            tables["groups"] = groups_table(linkage)
        except LinkgaugeError as error:
            failures["The groups could not be made."] = error
    failed = (QualityWarning("failed_check", f"{what} {why}", what) for what, why in failures.items())
    return dataclasses.replace(linkage, checks=checks, tables=tables, warnings=(*linkage.warnings, *failed))


def cut_again(linkage: AnyLinkage, cut: Cut) -> AnyLinkage:
    """The table of groups depends on the cut, and is lost if the records are."""
    tables = {name: table for name, table in linkage.tables.items() if name != "groups"}
    recut = dataclasses.replace(linkage, cut=cut, tables=tables)
    if linkage.made_by and "groups" in linkage.tables:
        return dataclasses.replace(recut, tables=tables | {"groups": groups_table(recut)})
    return recut
