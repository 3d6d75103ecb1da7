"""Files that repeat units, as a wage file repeats a person for each employer.

Repeats would split a match's probability between them, and would pass for relatives. So a file's repeated
records are found by the one-file model, and linked as one unit.
"""

import dataclasses
from dataclasses import dataclass

import numpy as np

from linkgauge.base import _core
from linkgauge.base.arrays import Floats, Integers, Rows
from linkgauge.model.duplicates import count_duplicates, fit_duplicates
from linkgauge.model.joint import Joint
from linkgauge.model.likeness import ABSENT, SHARED, likeness_of
from linkgauge.model.matching import starting_agreement
from linkgauge.model.relatives import PairsInFile, pairs_within
from linkgauge.pairs.chance import rows_examined
from linkgauge.pairs.pairs import Pairs
from linkgauge.pairs.scorer import Compared

LEAST_IDENTICAL = 0.3
"""The least share of a file's supposed duplicates that must show no real difference and be no coincidence."""
FEWEST_REPEATS, LEAST_SHARE = 10, 0.004
"""Fewer repeats may be twins or namesakes, so they are left as ties."""
SURE = 0.9


@dataclass(frozen=True)
class Examined:
    within: PairsInFile
    repeats: int = 0
    """How many of the file's records repeat an earlier one."""
    unit: Rows | None = None
    """Per record of the job, the record that stands for its unit, if repeats are linked as one."""


def examine(pairs: Pairs, joint: Joint, file: int, between: Compared) -> Examined:
    """The pairs within a sample of one file, with any repeats among them marked.

    `between` holds the kept pairs between the two files.
    """
    rows, scorer = pairs.records.rows(file), pairs.scorer
    within = pairs_within(pairs, joint, rows[: rows_examined(pairs.records, file)])
    identical = _identical(pairs, within.kept, within.offset, len(within.rows))
    start = starting_agreement(scorer)
    to_file = len(rows) ** 2 / max(len(within.rows), 1) ** 2
    relations, matches = count_duplicates(pairs, within, start)
    within = dataclasses.replace(within, relations=relations)
    if not identical.any():
        return Examined(within)
    if min(matches, identical.sum() / LEAST_IDENTICAL) * to_file < max(
        FEWEST_REPEATS, LEAST_SHARE * len(rows)
    ):
        repeated = identical * min(matches / identical.sum(), 1)
        return Examined(dataclasses.replace(within, distinct=1 - repeated))
    if _also_in_other_file(pairs, joint, within.kept[identical > 0], between, file):
        return Examined(within)
    if len(within.rows) < len(rows):
        within = dataclasses.replace(pairs_within(pairs, joint, rows), relations=relations)
    probability = fit_duplicates(pairs, within, start, learn=True).matching.probability
    within, sure = dataclasses.replace(within, distinct=1 - probability), probability > SURE
    if sure.sum() < probability.sum() / 2:  # The fields are too weak to say which records are repeats.
        return Examined(within)
    unit = _core.components(len(pairs.records), within.kept.a[sure], within.kept.b[sure])
    first = np.unique(unit, return_index=True)[1].astype(np.uint32)
    return Examined(within, len(unit) - len(first), first[unit])


def _identical(pairs: Pairs, kept: Compared, offset: Floats, record_count: int) -> Floats:
    """1 for each pair that shows no real difference, and agrees in more than chance would bring about."""
    likeness = likeness_of(kept.patterns, pairs.records.fields)
    alike = ((likeness == SHARED) | (likeness == ABSENT)).all(axis=1)
    rare = offset > (pairs.scorer.log_u(kept.patterns) + np.log(max(record_count, 1)) + 4)[kept.pattern]
    return (alike[kept.pattern] & rare).astype(np.float32)


def _also_in_other_file(
    pairs: Pairs, joint: Joint, identical: Compared, between: Compared, file: int
) -> bool:
    """Whether the records that come twice in one file, unlike the rest, come twice in the other: twins."""
    record_count = len(pairs.records)
    same = _identical(pairs, between, joint.offsets(between), len(pairs.records.files[file]))
    partners = np.bincount((between.a, between.b)[file], same, record_count)
    twice = np.zeros(record_count, bool)
    twice[identical.a] = twice[identical.b] = True
    theirs, usual = (
        (partners[which] > 1).sum() / ((partners[which] > 0).sum() + 1) for which in (twice, ~twice)
    )
    return bool(theirs > 0.35 + usual and twice.sum() < 0.15 * len(pairs.records.files[file]))


def best_of_units(kept: Compared, ratios: Floats, unit: Rows) -> tuple[Integers, Integers, Floats]:
    """For each pair of units its best pair; for each pair its pair of units; and what pooling adds.

    Two units are as alike as their records are on average. `ratios` holds the pairs' log likelihood ratios.
    """
    a, b = unit[kept.a], unit[kept.b]
    keys = a.astype(np.uint64) << np.uint64(32) | b
    order = np.lexsort((-ratios, keys))
    starts = np.diff(keys[order], prepend=np.uint64(2**64 - 1)) != 0
    best, group = order[starts], np.empty(len(kept), np.int64)
    group[order] = starts.cumsum() - 1
    sizes = np.bincount(unit)
    pooled = np.bincount(group, np.exp(ratios - ratios[best][group])) / (sizes[a[best]] * sizes[b[best]])
    return best, group, np.log(pooled).astype(np.float32)
