"""How records agree by chance: u-probabilities and value frequencies, measured over all pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from linkgauge.base.arrays import Floats, Integers, Patterns, Rows, WeightArguments, row_numbers
from linkgauge.records.records import Field, Records

SAMPLED_PAIRS = 300_000


@dataclass(frozen=True)
class RandomPairs:
    """Pairs drawn without regard to blocking, or all pairs of small files."""

    a: Rows
    b: Rows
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
        ([], np.zeros(field.counts.shape[1], np.float32)) for field in records.fields
    ]
    *_, levels, counts = records.comparer.compare(a, b, unweighted)
    return RandomPairs(a, b, levels.reshape(-1, len(records.fields)), counts.astype(float))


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


def chance_of_equality(field: Field) -> float:
    """That a random pair with both values present has the same one."""
    a, b = field.counts[0, 1:].astype(float), field.counts[-1, 1:].astype(float)
    own = a.sum() if len(field.counts) == 1 else 0.0
    return max(float(a @ b - own), 0.5) / max(float(a.sum() * b.sum() - own), 1.0)


def measure_u(field: Field, levels: Patterns, counts: Floats) -> Floats:
    """Exact from value counts for equality, and from the random pairs' `levels` for the rest."""
    seen = np.bincount(levels, counts, minlength=field.different + 1)[: field.different + 1] + 0.5
    if not (field.starts_equal and len(field.columns) == 1):
        return seen / seen.sum()
    equal = min(chance_of_equality(field), 1 - 1e-9)
    return np.array([equal, *((1 - equal) * seen[1:] / seen[1:].sum())])


def rarity(field: Field, u_equal: float) -> Floats:
    """Per code, ln(u / f): what agreeing on a value of frequency f adds to the weight of agreeing at all."""
    held = field.counts.sum(axis=0)
    if not (field.informative and field.starts_equal):
        return np.zeros(len(held), np.float32)
    added = np.log(u_equal * max(held[1:].sum(), 2) / np.maximum(held, 2))
    added[0] = 0
    return added.astype(np.float32)
