"""Hands the pairs of a fitted job to the test of independence and to the classical EM."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from linkgauge.base import validate
from linkgauge.base.progress import progress_bar
from linkgauge.estimators.independence import Independence, check_independence
from linkgauge.estimators.outcome_tables import distinct_patterns
from linkgauge.estimators.pairwise_em import fit_levels
from linkgauge.linkage.passes import loosest_agreement
from linkgauge.model.fit import Fit
from linkgauge.model.parameters import Chances, Model
from linkgauge.pairs.search import checked_pairs, using_threads
from linkgauge.tables.links import read_pairs
from linkgauge.tables.read import Source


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
    warnings: tuple[str, ...]
    model: Model = dataclasses.field(repr=False)

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "model"}


def independence_of(fit: Fit, truth: Source | None, alpha: float) -> Independence:
    encoded = fit.job.encoded
    pairs, weights = fit.candidates, fit.probability
    if truth is not None:
        true = read_pairs(truth, "truth", [file.ids for file in encoded.files])
        with using_threads(fit.job.spec.threads):
            pairs = fit.scorer.compare(
                fit.records(0, true["a"]), fit.records(len(encoded.files) - 1, true["b"])
            )
        weights = np.ones(len(pairs))
    fields, levels = encoded.fields[: encoded.compared], pairs.patterns[:, : encoded.compared]
    agreeing = levels <= [loosest_agreement(fit.job.spec.compare[field.label]) or 0 for field in fields]
    return check_independence(
        np.where(levels > [field.different for field in fields], -1, agreeing),
        np.bincount(pairs.pattern, weights, len(levels)),
        fields=[field.label for field in fields],
        alpha=alpha,
    )


def classical_em_of(fit: Fit, block: Sequence[Sequence[str]] | None, max_rounds: int) -> ClassicalFit:
    job, encoded = fit.job, fit.job.encoded
    rules = job.rules if block is None else validate.rules("block", block)
    known = dict.fromkeys(x for field in encoded.fields + encoded.extras for x in (field.label, field.name))
    blocked = [{validate.choice("Each column of block", name, known) for name in rule} for rule in rules]
    with using_threads(job.spec.threads):
        blocking = encoded.blocking(rules, *encoded.pool)
        with progress_bar("Counting", checked_pairs(blocking, rules), "pairs", job.spec.progress) as report:
            flat, counts = encoded.comparer.tally(blocking, fit.scorer.for_kernel(), report)
    compared = encoded.fields[: encoded.compared]
    free = {f: x for f, x in enumerate(compared) if not all({x.label, x.name} & rule for rule in blocked)}
    missing = np.array([field.different + 1 for field in encoded.fields], np.uint8)
    levels, totals = distinct_patterns(np.minimum(flat.reshape(-1, len(missing)), missing), counts)
    most = min(map(len, encoded.files))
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
        "depend on each other.": len(encoded.files) == 2
        and all(job.spec.exclusive)
        and found.matches > 1.05 * most,
    }
    return ClassicalFit(
        m={field.label: m.tolist() for field, m in zip(free.values(), found.m, strict=True)},
        u={field.label: u.tolist() for field, u in zip(free.values(), found.u, strict=True)},
        matches=found.matches,
        pairs=int(counts.sum()),
        rounds=found.rounds,
        converged=found.converged,
        warnings=tuple(text for text, holds in doubts.items() if holds),
        model=Model(pinned, job.rules),
    )
