"""Hands the blocked pairs of a job to the classical EM."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from linkgauge.base import validate
from linkgauge.base.progress import progress_bar
from linkgauge.base.threads import using_threads
from linkgauge.base.warnings import QualityWarning
from linkgauge.estimators.outcome_tables import distinct_patterns
from linkgauge.estimators.pairwise_em import fit_levels
from linkgauge.linkage.linkage import Linkage
from linkgauge.model.parameters import Model
from linkgauge.pairs.search import checked_pairs
from linkgauge.spec.chances import Chances


@dataclass(frozen=True, eq=False)
class ClassicalFit:
    m: dict[str, list[float]]
    """By label, the chance of each level and of "different". The rest is missing."""
    u: dict[str, list[float]]
    matches: float
    """Among the blocked pairs."""
    pairs: int
    rounds: int
    converged: bool
    warnings: tuple[QualityWarning, ...]
    model: Model = dataclasses.field(repr=False)

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "model"}


def classical_em_of(
    linkage: Linkage, block: Sequence[Sequence[str]] | None = None, max_rounds: int = 1000
) -> ClassicalFit:
    job, fit, records = linkage.job, linkage.job.fit, linkage.job.records
    rules = fit.pairs.rules if block is None else validate.rules("block", block)
    with using_threads(job.spec.threads):
        blocking = records.blocking(rules, *records.pool)
        with progress_bar("Counting", checked_pairs(blocking, rules), "pairs", job.spec.progress) as report:
            flat, counts = records.comparer.tally(blocking, fit.scorer.for_kernel(), report)
    compared = records.fields[: records.compared]
    free = {f: x for f, x in enumerate(compared) if not all({x.label, x.name} & {*rule} for rule in rules)}
    missing = np.array([field.different + 1 for field in records.fields], np.uint8)
    levels, totals = distinct_patterns(np.minimum(flat.reshape(-1, len(missing)), missing), counts)
    most = min(map(len, records.files))
    start = min(most, totals.sum()) / 2
    found = fit_levels(levels[:, list(free)], totals, (missing[list(free)] + 1).tolist(), start, max_rounds)

    # Blocked pairs say nothing of a field that they all agree on, so it keeps the job's own m and u.
    chances = dict(enumerate(fit.scorer.chances))
    for f, m, u in zip(free, found.m, found.u, strict=True):
        if min(m.sum(), u.sum()) > 0:
            chances[f] = Chances(tuple(np.clip(m, 0, 1).tolist()), tuple(np.clip(u, 0, 1).tolist()))
    pinned = {
        x.label: dataclasses.replace(x.comparison, m=chances[f].m, u=chances[f].u)
        for f, x in enumerate(compared)
    }
    doubts = {
        f"The classical EM had not settled after {found.rounds:,} rounds.": not found.converged,
        "Under several blocking rules, the two classes can be the rules and not matches and non-matches. "
        "Give block one rule.": len(rules) > 1,
        "There are more matches than records, so the first class is not the matches. Leave out fields that "
        "depend on each other.": all(job.spec.exclusive) and found.matches > 1.05 * most,
    }
    return ClassicalFit(
        m={field.label: m.tolist() for field, m in zip(free.values(), found.m, strict=True)},
        u={field.label: u.tolist() for field, u in zip(free.values(), found.u, strict=True)},
        matches=found.matches,
        pairs=int(counts.sum()),
        rounds=found.rounds,
        converged=found.converged,
        warnings=tuple(QualityWarning("poor_fit", text) for text, holds in doubts.items() if holds),
        model=Model(pinned, fit.pairs.rules),
    )
