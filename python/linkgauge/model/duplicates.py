"""The probability that each pair within one file is a match, judged alone."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from linkgauge.base.arrays import Floats
from linkgauge.model.agreement import Agreement
from linkgauge.model.evidence import Evidence
from linkgauge.model.matching import Matching, match, pattern_ratios
from linkgauge.model.relations import Relations, fit_relations
from linkgauge.model.relatives import PairsInFile
from linkgauge.pairs.chance import mask_chances
from linkgauge.pairs.pairs import Pairs


@dataclass(frozen=True)
class Duplicates:
    relations: Relations
    matching: Matching
    evidence: Floats
    """Each pair's log likelihood ratio."""


def count_duplicates(pairs: Pairs, within: PairsInFile, agreement: Agreement) -> tuple[Relations, float]:
    """The relations, and roughly how many kept pairs are matches that agree like this."""
    kept, scorer = within.kept, pairs.scorer
    exposure: Floats = np.zeros(len(kept.patterns))
    if len(kept):
        exposure = mask_chances(kept.patterns, pairs.sample, pairs.records, floor=0.5) * pairs.visibility(
            kept.patterns
        )
    ratios = pattern_ratios(scorer, agreement, kept.patterns)
    return fit_relations(kept, within.offset, ratios, exposure, scorer, pairs.nested, within.pairs)


def fit_duplicates(
    pairs: Pairs,
    within: PairsInFile,
    agreement: Agreement,
    *,
    learn: bool,
    report: Callable[[int], None] = lambda _done: None,
) -> Duplicates:
    kept, record_count = within.kept, len(within.rows)
    relations, matches = count_duplicates(pairs, within, agreement)
    offset = relations.allow(kept, within.offset) if not pairs.hand_written else kept.rarity
    evidence = Evidence(pairs, kept, offset, (record_count, (record_count - 1) / 2))
    matching = match(evidence, agreement, max(matches, 1), learn=learn, report=report)
    ratios = np.log(np.maximum(matching.pattern_odds / matching.prior_odds, 1e-300)).astype(np.float32)
    return Duplicates(relations, matching, ratios[kept.pattern] + offset)
