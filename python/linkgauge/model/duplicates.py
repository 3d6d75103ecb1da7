"""The probability that each pair within one file is a match, judged alone."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from linkgauge.base.arrays import Floats
from linkgauge.model.agreement import Agreement
from linkgauge.model.evidence import Evidence
from linkgauge.model.matching import Matching, match, pattern_ratios
from linkgauge.model.relations import Kinds, fit_kinds
from linkgauge.model.relatives import Within
from linkgauge.pairs.chance import mask_chances
from linkgauge.pairs.search import Job


@dataclass(frozen=True)
class Duplicates:
    kinds: Kinds
    matching: Matching
    evidence: Floats
    """Each pair's log likelihood ratio."""


def count_duplicates(job: Job, within: Within, agreement: Agreement) -> tuple[Kinds, float]:
    """The kinds of related pairs, and roughly how many kept pairs are matches that agree like this."""
    kept, scorer = within.kept, job.sieve.scorer
    exposure: Floats = np.zeros(len(kept.patterns))
    if len(kept):
        exposure = mask_chances(kept.patterns, job.sample, job.encoded, floor=0.5) * job.sieve.visibility(
            kept.patterns
        )
    ratios = pattern_ratios(scorer, agreement, kept.patterns)
    return fit_kinds(kept, within.offset, ratios, exposure, scorer, job.nested, within.pairs)


def fit_duplicates(
    job: Job,
    within: Within,
    agreement: Agreement,
    *,
    learn: bool,
    report: Callable[[int], None] = lambda _done: None,
) -> Duplicates:
    kept, records = within.kept, len(within.rows)
    kinds, matches = count_duplicates(job, within, agreement)
    offset = kinds.allow(kept, within.offset) if job.spec.adapts else kept.rarity
    evidence = Evidence(job, kept, offset, (records, (records - 1) / 2))
    matching = match(evidence, agreement, max(matches, 1), learn=learn, report=report)
    ratios = np.log(np.maximum(matching.pattern_odds / matching.prior_odds, 1e-300)).astype(np.float32)
    return Duplicates(kinds, matching, ratios[kept.pattern] + offset)
