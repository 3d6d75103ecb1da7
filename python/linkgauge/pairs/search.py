"""Blocks and compares the records, and keeps the pairs that can matter."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from linkgauge.base import _core
from linkgauge.base.arrays import Rows
from linkgauge.base.errors import LimitError
from linkgauge.base.limits import (
    BYTES_PER_VALUE,
    BYTES_TO_CLUSTER,
    BYTES_TO_FIT,
    BYTES_TO_KEEP,
    CANDIDATE_PAIRS,
    KEPT_PAIRS,
)
from linkgauge.base.memory import check_memory, free_memory
from linkgauge.base.progress import progress_bar
from linkgauge.pairs.blocking import choose_rules
from linkgauge.pairs.chance import random_pairs
from linkgauge.pairs.copies import find_copies
from linkgauge.pairs.nesting import nested_fields
from linkgauge.pairs.pairs import Pairs
from linkgauge.pairs.scorer import Compared, Scorer, starting_scorer
from linkgauge.records.condition import Condition, read_condition
from linkgauge.records.records import Records
from linkgauge.spec.chances import Chances
from linkgauge.spec.options import Rule

KEEP_MARGIN = 8.0
"""A pair is kept unless its weight is this far below what would single out one record of the larger file."""
FEW_RECORDS, WIDE_MARGIN = 2000, 12.0
"""A small job can afford to keep more, and needs to: its few matches say little about the unseen ones."""
TRIAL_PAIRS = 4_000_000
"""About how many blocked pairs are compared to foresee how many would be kept."""


def find_pairs(
    records: Records,
    rules: tuple[Rule, ...] | None = None,
    *,
    exclusive: tuple[bool, bool] = (False, False),
    where: pl.Expr | None = None,
    fitted: Mapping[str, Chances] | None = None,
    progress: bool | None = None,
) -> Pairs:
    """Left out, the rules are chosen. `fitted` is a given model's, and so empty for a hand-written one."""
    condition = None if where is None else read_condition(where, records)
    sample = random_pairs(records, np.random.default_rng(records.seed))
    margin = KEEP_MARGIN if len(records) > FEW_RECORDS else WIDE_MARGIN
    threshold, hand_written = math.log(max(records.largest, 1)) - margin, fitted == {}
    scorer = starting_scorer(records, sample, fitted or {}, hand_written)
    copies = find_copies(records, exclusive, alike=condition is None)
    a, b = records.pool
    pool = copies.compared(a), b if b is None else copies.compared(b)
    rules = rules or choose_rules(scorer, sample, threshold, pool)
    kept, counts = keep_pairs(scorer, rules, threshold, pool, condition, exclusive, progress)
    nested = nested_fields(records)
    return Pairs(
        scorer, rules, threshold, condition, exclusive, hand_written, kept, counts, sample, nested, copies
    )


def keep_pairs(
    scorer: Scorer,
    rules: Sequence[Sequence[str]],
    threshold: float,
    pool: tuple[Rows, Rows | None],
    condition: Condition | None,
    exclusive: tuple[bool, bool] = (False, False),
    progress: bool | None = False,
) -> tuple[Compared, list[int]]:
    """The blocked pairs that reach the threshold and meet the condition, and how many each rule covers."""
    blocking = scorer.records.blocking(rules, *pool)
    total = checked_pairs(blocking, rules)
    if total > KEPT_PAIRS or (total > TRIAL_PAIRS and total * BYTES_TO_KEEP > free_memory()):
        # Records are in a random order, so every n-th is a fair sample.
        step = math.ceil(math.sqrt(total / TRIAL_PAIRS))
        trial = [np.ascontiguousarray(rows[::step]) for rows in pool if rows is not None]
        expected = len(scorer.keep(scorer.records.blocking(rules, *trial), threshold)) * step**2
        about = f"About {float(f'{expected:.2g}'):,.0f} pairs are alike enough to keep"
        if expected > KEPT_PAIRS:
            raise LimitError(f"{about}, and the limit is {KEPT_PAIRS:,}. {_remedy(blocking, rules)}")
        check_memory(expected * BYTES_TO_KEEP, f"{about}. They", _remedy(blocking, rules))
    with progress_bar("Comparing", total, "pairs", progress) as report:
        # A better rival counts for nothing if the condition may yet rule it out.
        kept = scorer.keep(blocking, threshold, report, (False, False) if condition else exclusive)
    kept = kept[condition.holds(kept.a, kept.b)] if condition else kept
    needed = (
        len(kept) * (BYTES_TO_CLUSTER if pool[1] is None else BYTES_TO_FIT)
        + len(scorer.records) * len(scorer.chances) * BYTES_PER_VALUE
    )
    check_memory(needed, f"Fitting a model to {len(kept):,} pairs", _remedy(blocking, rules))
    return kept, blocking.pairs()


def _remedy(blocking: _core.Blocking, rules: Sequence[Sequence[str]]) -> str:
    count, rule = max(zip(blocking.pairs(), rules, strict=True))
    return (
        f"The blocking rule {list(rule)} gives {count:,} pairs. Add a column to it, compare more fields, or "
        "declare placeholder values as missing."
    )


def checked_pairs(blocking: _core.Blocking, rules: Sequence[Sequence[str]]) -> int:
    """How many pairs the rules ask for, if that is within the limit."""
    pairs = blocking.pairs()
    if sum(pairs) > CANDIDATE_PAIRS:
        count, rule = max(zip(pairs, rules, strict=True))
        raise LimitError(
            f"The blocking rule {list(rule)} gives {count:,} pairs, and the limit over all rules is "
            f"{CANDIDATE_PAIRS:,}. Add a column to it, or declare its commonest value as missing."
        )
    return sum(pairs)
