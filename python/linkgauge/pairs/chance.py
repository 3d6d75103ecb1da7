"""How records agree by chance: u-probabilities and value frequencies, measured over all pairs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from linkgauge.base.arrays import Codes, Floats, Integers, Patterns, Rows, WeightArguments, row_numbers
from linkgauge.records.field import Field
from linkgauge.records.records import Records
from linkgauge.spec.chances import Chances
from linkgauge.spec.comparisons import partial_levels

SAMPLED_PAIRS = 300_000
PRIOR_PAIRS = 2
"""A level that few random pairs reach is taken to be as usual as equality is."""


@dataclass(frozen=True)
class RandomPairs:
    """Pairs drawn without regard to blocking, or all pairs of small files."""

    a: Rows
    b: Rows
    pattern: Codes
    patterns: Patterns
    counts: Floats

    def with_gaps(self, levels: Patterns, records: Records, rng: np.random.Generator) -> Patterns:
        """These levels, with fields missing as they are in random pairs."""
        gaps = self.patterns[rng.choice(len(self.counts), len(levels), p=self.counts / self.counts.sum())]
        return np.where(gaps > [field.different for field in records.fields], gaps, levels)


def random_pairs(records: Records, rng: np.random.Generator) -> RandomPairs:
    rows_a, rows_b = map(records.rows, records.ends)
    total = len(rows_a) * len(rows_b)
    drawn = np.arange(total) if total <= SAMPLED_PAIRS else np.sort(rng.integers(total, size=SAMPLED_PAIRS))
    i, j = np.divmod(drawn, max(len(rows_b), 1))
    distinct = rows_a[i] != rows_b[j]
    a, b = rows_a[i[distinct]], rows_b[j[distinct]]
    unweighted: WeightArguments = [
        ([], np.zeros(field.counts.shape[1], np.float32), []) for field in records.fields
    ]
    _, _, pattern, _, levels, counts = records.comparer.compare(a, b, unweighted)
    return RandomPairs(a, b, pattern, levels.reshape(-1, len(records.fields)), counts.astype(float))


def draw_levels(chances: Sequence[Floats], count: int, rng: np.random.Generator) -> Patterns:
    """Patterns of independent fields."""
    return np.stack([rng.choice(len(each), count, p=each) for each in chances], axis=1).astype(np.uint8)


def mask_chances(patterns: Patterns, sample: RandomPairs, records: Records, floor: float = 0.0) -> Floats:
    """The chance that a pair lacks just the fields that each pattern does. `floor` is the least count."""
    masks = mask_numbers(np.vstack([patterns, sample.patterns]), records)
    counts = np.bincount(masks[len(patterns) :], sample.counts, minlength=masks.max() + 1)
    return np.maximum(counts[masks[: len(patterns)]], floor) / sample.counts.sum()


def mask_numbers(patterns: Patterns, records: Records) -> Integers:
    """The same number for patterns that lack the same fields."""
    return row_numbers(np.where(patterns > [field.different for field in records.fields], patterns, 0))


def measure_u(field: Field, levels: Patterns, counts: Floats) -> Floats:
    """Exact from value counts for equality, and from the random pairs' `levels` for the rest."""
    seen = np.bincount(levels, counts, minlength=field.different + 1)[: field.different + 1] + 0.5
    u = seen / seen.sum()
    if field.starts_equal and len(field.columns) == 1:
        equal = min(field.chance_of_equality, 1 - 1e-9)
        u = np.array([equal, *((1 - equal) * seen[1:] / seen[1:].sum())])
    if field.swap is not None:
        # A swap shows in both names. Its own small chance in each would count the coincidence twice.
        u[1] = min(max(u[:2]), u[-1] / 2)
        u[-1] += 1 - u.sum()
    return u


def rarity(field: Field, u_equal: float) -> Floats:
    """Per code, ln(u / f): what agreeing on a value of frequency f adds to the weight of agreeing at all."""
    held = field.frequencies
    if not (field.informative and field.starts_equal):
        return np.zeros(len(held), np.float32)
    added = np.log(u_equal * max(field.counts[:, 1:].sum(), 2) / np.maximum(held, 2))
    added[0] = 0
    return added.astype(np.float32)


def usual_rarity(
    records: Records, f: int, start: Chances, rarities: Floats, sample: RandomPairs
) -> tuple[float | None, ...]:
    """Per level, the rarity at which random pairs there keep their average likelihood ratio."""
    field, levels = records.fields[f], sample.patterns[:, f].take(sample.pattern)
    if field.comparison.pinned or not any(level.by_rarity for level in field.comparison.tests[1:]):
        return ()
    near = np.flatnonzero((levels > 0) & (levels < field.different))
    lesser = np.minimum(
        *(rarities[records.codes[rows[near], field.columns[0]]] for rows in (sample.a, sample.b))
    )
    sums, pairs = (
        np.bincount(levels[near], x, field.different) + PRIOR_PAIRS for x in (np.exp(lesser), None)
    )
    usual = np.log(sums / pairs).tolist()
    # A partial value is judged on the part that it has: it weighs ln(1 / f), whatever the sample shows.
    for at in partial_levels(field.comparison):
        usual[at] = float(start.weights[at]) + math.log(field.chance_of_equality)
    return tuple(
        usual[at] if at and level.by_rarity else None for at, level in enumerate(field.comparison.tests)
    )
