"""Runs passes on the records of a job."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from linkgauge.base.arrays import Integers, Mask, Rows
from linkgauge.base.progress import progress_bar
from linkgauge.kernels import assign
from linkgauge.linkage.job import Job
from linkgauge.pairs.scorer import Scorer
from linkgauge.pairs.search import keep_pairs
from linkgauge.spec.passes import KeyPass, Pass, WeightPass

KEYS_AT_ONCE = 64


@dataclass(frozen=True)
class KeyMatches:
    """The pairs that a key would link if it came first."""

    a: Rows
    b: Rows


def key_matches(job: Job, keys: Sequence[Sequence[str]]) -> Iterator[KeyMatches]:
    """For each key in turn. Keys do not depend on each other, so they are matched in parallel."""
    records = job.records
    loosest = {name: job.spec.loosest_agreement(name) for key in keys for name in key}
    split = [
        (
            records.columns_of([name for name in key if loosest[name] is None]),
            [(records.field_of(name), level) for name in key if (level := loosest[name]) is not None],
        )
        for key in keys
    ]
    for start in range(0, len(split), KEYS_AT_ONCE):
        batch = split[start : start + KEYS_AT_ONCE]
        yield from itertools.starmap(
            KeyMatches, records.comparer.match_keys(batch, records.rows(0), records.rows(1))
        )


def pass_scorer(job: Job, step: WeightPass) -> Scorer:
    """The weights that one pass cuts on."""
    fields = [job.records.field_of(label) for label in step.weighed(list(job.records.compare))]
    return job.fit.scorer.only(fields, frequencies=step.frequencies)


def run_passes(
    job: Job,
    passes: Sequence[Pass],
    watch: Callable[[KeyMatches | None, Rows, Rows], None] = lambda _found, _a, _b: None,
) -> tuple[Rows, Rows, Integers]:
    """The rows of each link, and the number of the pass that made it, from 1.

    After each pass, `watch` gets what its key matched, if it has one, and the links that it made.
    """
    free = np.ones(len(job.records), bool)
    keyed = key_matches(job, [step.key for step in passes if isinstance(step, KeyPass)])
    links = []
    with progress_bar("Passes", len(passes), "passes", job.spec.progress) as report:
        for step in passes:
            if isinstance(step, KeyPass):
                found = next(keyed)
                usable = free.take(found.a) & free.take(found.b)
                a, b = found.a[usable], found.b[usable]
                met = job.fit.pairs.allows(a, b)
                a, b = a[met], b[met]
            else:
                a, b = _weight_links(job, step, free)
            watch(found if isinstance(step, KeyPass) else None, a, b)
            free[a] = free[b] = False
            links.append((a, b))
            report(len(links))
    rows_a, rows_b = zip(*links, strict=True)
    numbers = np.repeat(np.arange(1, len(passes) + 1), list(map(len, rows_a)))
    return np.concatenate(rows_a), np.concatenate(rows_b), numbers


def _weight_links(job: Job, step: WeightPass, free: Mask) -> tuple[Rows, Rows]:
    a, b = (rows[free[rows]] for rows in map(job.records.rows, (0, 1)))
    scorer = pass_scorer(job, step)
    # The kernel adds in single precision, so it keeps a little more and the exact weights decide.
    kept, _ = keep_pairs(scorer, step.block, step.min_weight - 1e-3, (a, b), job.fit.pairs.condition)
    weights = scorer.weights(kept)
    chosen = assign(
        kept.a, kept.b, weights, method=step.assign, min_weight=step.min_weight, seed=job.spec.seed
    )
    return kept.a[chosen], kept.b[chosen]
