"""Counts the matches that were never seen: lost to blocking, too weak to keep, or drowned among non-matches.

Patterns whose matches can be counted reliably give the total, `M = sum(w c) / sum(w P)`: `c` is a pattern's
expected matches among the kept pairs, `P` its chance for a match, and `w` how far `c` can be trusted.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from linkgauge.arrays import Floats, Integers, Mask, Patterns
from linkgauge.model.agreement import Agreement
from linkgauge.model.chance import RandomPairs
from linkgauge.model.scorer import Scorer

DRAWS = 20_000
SAMPLED_RECORDS = 400


@dataclass(frozen=True)
class Sieve:
    """What a pair must pass to be kept."""

    scorer: Scorer
    rules: Sequence[Sequence[str]]
    threshold: float

    def covered(self, patterns: Patterns) -> Mask:
        """A row per rule: whether it covers each pattern."""
        field_of = self.scorer.encoded.field_of
        return np.array([(patterns[:, list(map(field_of, rule))] == 0).all(axis=1) for rule in self.rules])

    def visibility(self, patterns: Patterns) -> Floats:
        """The share of the matches in each pattern that pass. It depends on how rare their values are."""
        encoded = self.scorer.encoded
        records = encoded.codes[min(map(encoded.rows, range(len(encoded.files))), key=len)[:SAMPLED_RECORDS]]
        rarities = [
            x[records[:, field.columns[0]]]
            for field, x in zip(encoded.fields, self.scorer.rarities, strict=True)
        ]
        added = (patterns == 0).astype(np.float32) @ np.array(rarities)
        passing = added >= (self.threshold - self.scorer.pattern_weights(patterns))[:, None]
        return passing.mean(axis=1) * self.covered(patterns).any(axis=0)


@dataclass(frozen=True)
class PatternSpace:
    """The patterns that were kept, then a weighted sample of the others that a match might show."""

    patterns: Patterns
    kept: int
    base: Floats
    """The chance of a pattern's missing fields, times the number of patterns that it stands for."""
    visibility: Floats

    def chances(self, agreement: Agreement) -> Floats:
        chances = self.base * np.exp(agreement.log_chance(self.patterns))
        return chances / max(chances.sum(), 1e-300)

    def total(self, agreement: Agreement, found: Floats, trust: Floats) -> tuple[float, Floats, Floats]:
        """The number of matches; the trusted matches in each pattern; each pattern's share of the rest."""
        unkept = len(self.patterns) - self.kept
        trust = np.append(trust, np.ones(unkept)) * (self.visibility >= 0.5)
        counted = trust * np.append(found, np.zeros(unkept))
        chances = self.chances(agreement)
        uncounted = chances * (1 - trust * self.visibility)
        return float(counted.sum() / max(1 - uncounted.sum(), 1e-3)), counted, uncounted


def pattern_space(
    kept: Patterns, sieve: Sieve, sample: RandomPairs, agreement: Agreement, rng: np.random.Generator
) -> PatternSpace:
    """Draw patterns from a flattened `agreement`, and weight each by the inverse of its chance of being drawn."""
    different = np.array([field.different for field in sieve.scorer.encoded.fields], np.uint8)
    flat = Agreement(tuple(0.9 * m + 0.1 / len(m) for m in agreement.m))
    gaps = sample.patterns[rng.choice(len(sample.counts), DRAWS, p=sample.counts / sample.counts.sum())]
    half = DRAWS // 2
    drawn = np.where(gaps > different, gaps, np.vstack([agreement.draw(half, rng), flat.draw(half, rng)]))
    first = np.unique(row_numbers(np.vstack([kept, drawn])), return_index=True)[1]
    patterns = np.vstack([kept, drawn[np.sort(first[first >= len(kept)]) - len(kept)]])

    both = np.vstack([patterns, sample.patterns])
    masks = row_numbers(np.where(both > different, both, 0))
    mask_counts = np.bincount(masks[len(patterns) :], sample.counts, minlength=masks.max() + 1)
    base = mask_counts[masks[: len(patterns)]] / sample.counts.sum()
    others = patterns[len(kept) :]
    misses = [
        np.log1p(-np.minimum(base[len(kept) :] * np.exp(x.log_chance(others)), 1 - 1e-12))
        for x in (agreement, flat)
    ]
    base[len(kept) :] /= -np.expm1(half * (misses[0] + misses[1]))
    return PatternSpace(patterns, len(kept), base, sieve.visibility(patterns))


def row_numbers(patterns: Patterns) -> Integers:
    """The same number for equal rows."""
    rows = np.ascontiguousarray(patterns, np.uint8).view(f"V{patterns.shape[1]}").ravel()
    return np.unique(rows, return_inverse=True)[1]
