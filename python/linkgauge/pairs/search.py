"""The stages that every verb shares: read the files, block them, and keep the pairs that can matter."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from linkgauge import _core
from linkgauge.base.arrays import Rows
from linkgauge.base.errors import LimitError
from linkgauge.base.limits import CANDIDATE_PAIRS, KEPT_PAIRS
from linkgauge.base.progress import progress_bar
from linkgauge.model.nesting import Nested, nested_fields
from linkgauge.model.unseen import Sieve
from linkgauge.pairs.blocking import choose_rules
from linkgauge.pairs.chance import RandomPairs, random_pairs
from linkgauge.pairs.scorer import Kept, starting_scorer
from linkgauge.records.condition import Condition
from linkgauge.records.encode import Encoded, encode
from linkgauge.spec.options import Rule, Spec
from linkgauge.tables.read import Source, home_expanded

KEEP_MARGIN = 8.0
"""A pair is kept unless its weight is this far below what would single out one record of the larger file."""
FEW_RECORDS, WIDE_MARGIN = 2000, 12.0
"""A small job can afford to keep more, and needs to: its few matches say little about the unseen ones."""
TRIAL_PAIRS = 4_000_000
"""About how many blocked pairs are compared to foresee how many would be kept."""


@dataclass(frozen=True)
class Job:
    spec: Spec
    encoded: Encoded
    rules: tuple[Rule, ...]
    sample: RandomPairs
    sieve: Sieve
    condition: Condition | None
    nested: list[Nested]
    stamps: tuple[tuple[int, ...] | None, ...]
    """Of each source, before it was read."""


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    before = _core.set_threads(count)
    try:
        # Our matrices are small, and idle BLAS threads would spin on the cores that the kernels need.
        with threadpool_limits(1, "blas"):
            yield
    finally:
        _core.set_threads(before)


def stamp(source: Source) -> tuple[int, ...] | None:
    """A file's size and time of last change. None for a table in memory."""
    if not isinstance(source, str | os.PathLike):
        return None
    try:
        status = home_expanded(source).stat()
    except (OSError, ValueError):
        return ()
    return status.st_size, status.st_mtime_ns


def open_job(sources: Sequence[Source], spec: Spec) -> Job:
    stamps = tuple(map(stamp, sources))
    encoded = encode(sources, spec)
    condition = None if spec.where is None else Condition(spec.where, encoded, spec)
    sample = random_pairs(encoded, np.random.default_rng(spec.seed))
    threshold = math.log(max(*map(len, encoded.files), 1)) - (
        KEEP_MARGIN if len(encoded.codes) > FEW_RECORDS else WIDE_MARGIN
    )
    scorer = starting_scorer(encoded, sample, spec.model)
    rules = spec.block or choose_rules(scorer, sample, threshold, np.random.default_rng(spec.seed))
    return Job(
        spec,
        encoded,
        rules,
        sample,
        Sieve(scorer, rules, threshold),
        condition,
        nested_fields(encoded),
        stamps,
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


def check_kept(sieve: Sieve, pairs: int, a: Rows, b: Rows | None) -> None:
    """Refuse, before the memory is spent, a scan of so many blocked `pairs` that would keep too many."""
    if pairs <= KEPT_PAIRS:
        return
    # Records are in a random order, so every n-th is a fair sample.
    step, scorer = math.ceil(math.sqrt(pairs / TRIAL_PAIRS)), sieve.scorer
    sample = [np.ascontiguousarray(rows[::step]) for rows in (a, b) if rows is not None]
    expected = len(scorer.keep(scorer.encoded.blocking(sieve.rules, *sample), sieve.threshold)) * step**2
    if expected > KEPT_PAIRS:
        counts = scorer.encoded.blocking(sieve.rules, a, b).pairs()
        count, rule = max(zip(counts, sieve.rules, strict=True))
        raise LimitError(
            f"About {float(f'{expected:.2g}'):,.0f} pairs are alike enough to keep, and the limit is "
            f"{KEPT_PAIRS:,}. The blocking rule {list(rule)} gives {count:,} pairs. Add a column to it, "
            "compare more fields, or declare placeholder values as missing."
        )


def keep_pairs(job: Job) -> tuple[Kept, list[int]]:
    """The kept pairs, and how many pairs each rule covers."""
    blocking = job.encoded.blocking(job.rules, *job.encoded.pool)
    pairs = checked_pairs(blocking, job.rules)
    check_kept(job.sieve, pairs, *job.encoded.pool)
    with progress_bar("Comparing", pairs, "pairs", job.spec.progress) as report:
        # A better rival counts for nothing if the condition may yet rule it out.
        exclusive = (
            job.spec.exclusive if len(job.encoded.files) == 2 and not job.condition else (False, False)
        )
        kept = job.sieve.scorer.keep(blocking, job.sieve.threshold, report, exclusive)
    return kept[job.condition.holds(kept.a, kept.b)] if job.condition else kept, blocking.pairs()
