"""The patterns that a match can show, and which of them the scan lets through."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from linkgauge.base.arrays import Floats, Integers, Mask, Patterns, Rows
from linkgauge.model.agreement import Agreement
from linkgauge.pairs.chance import RandomPairs, mask_chances, mask_numbers, row_numbers
from linkgauge.pairs.scorer import Scorer

DRAWS = 20_000
SAMPLED_RECORDS = 400


def records_for(patterns: Patterns, most: int) -> int:
    """How many records to try against each pattern. Many patterns mean many fields, and little doubt."""
    return min(max(3_000_000 // max(len(patterns), 1), 40), most)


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

    def rarities(self, patterns: Patterns, rows: Rows) -> tuple[Floats, Mask]:
        """Per pattern and record: the rarity of a pair in which the record shows it, and whether it can."""
        fields = self.scorer.encoded.fields
        codes = self.scorer.encoded.codes[rows][:, [field.columns[0] for field in fields]].T
        rarities = np.array([by_code[own] for by_code, own in zip(self.scorer.rarities, codes, strict=True)])
        needed = (patterns <= [field.different for field in fields]).astype(np.float32)
        return (patterns == 0).astype(np.float32) @ rarities, needed @ (codes == 0).astype(np.float32) == 0

    def passes(self, patterns: Patterns, rarity: Floats) -> Mask:
        least = self.threshold - self.scorer.pattern_weights(patterns)
        return rarity >= np.where(self.covered(patterns).any(axis=0), least, np.inf)[:, None]

    def visibility(self, patterns: Patterns) -> Floats:
        """The share of the matches in each pattern that pass. It depends on how rare their values are."""
        encoded = self.scorer.encoded
        smaller = min(map(encoded.rows, range(len(encoded.files))), key=len)
        return self.passes(
            patterns, self.rarities(patterns, smaller[: records_for(patterns, SAMPLED_RECORDS)])[0]
        ).mean(axis=1)


@dataclass(frozen=True)
class PatternSpace:
    """The patterns that were kept, then a weighted sample of the others that a match might show."""

    patterns: Patterns
    kept: int
    base: Floats
    """The chance of a pattern's missing fields, times the number of patterns that it stands for."""
    visibility: Floats
    hopeless: Mask
    """Whether a pattern is likelier for a non-match than for a match."""
    mask: Integers
    """The same number for patterns that lack the same fields."""


def pattern_space(
    kept: Patterns, sieve: Sieve, sample: RandomPairs, agreement: Agreement, rng: np.random.Generator
) -> PatternSpace:
    """Draw patterns from `agreement` and a flatter copy, each weighted by its inverse chance of a draw."""
    flat = Agreement(tuple(0.9 * m + 0.1 / len(m) for m in agreement.m))
    half = DRAWS // 2
    drawn = sample.with_gaps(
        np.vstack([agreement.draw(half, rng), flat.draw(half, rng)]), sieve.scorer.encoded, rng
    )
    first = np.unique(row_numbers(np.vstack([kept, drawn])), return_index=True)[1]
    patterns = np.vstack([kept, drawn[np.sort(first[first >= len(kept)]) - len(kept)]])

    base = mask_chances(patterns, sample, sieve.scorer.encoded)
    others = patterns[len(kept) :]
    misses = [
        np.log1p(-np.minimum(base[len(kept) :] * np.exp(x.log_chance(others)), 1 - 1e-12))
        for x in (agreement, flat)
    ]
    base[len(kept) :] /= -np.expm1(half * (misses[0] + misses[1]))
    scorer = sieve.scorer
    hopeless = scorer.pattern_weights(patterns) < 0
    # A pattern that was kept can be seen, even if no sampled record would show it.
    visibility = np.maximum(sieve.visibility(patterns), 0.01 * (np.arange(len(patterns)) < len(kept)))
    masks = mask_numbers(patterns, scorer.encoded)
    return PatternSpace(patterns, len(kept), base, visibility, hopeless, masks)
