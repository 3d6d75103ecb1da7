"""The patterns that a match can show, and which of them the scan lets through."""

from dataclasses import dataclass

import numpy as np

from linkgauge.base.arrays import Floats, Integers, Mask, Patterns, row_numbers
from linkgauge.model.agreement import Agreement
from linkgauge.pairs.chance import mask_chances, mask_numbers
from linkgauge.pairs.pairs import Pairs

DRAWS = 20_000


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
    kept: Patterns, pairs: Pairs, agreement: Agreement, rng: np.random.Generator
) -> PatternSpace:
    """Draw patterns from `agreement` and a flatter copy, each weighted by its inverse chance of a draw."""
    flat = Agreement(tuple(0.9 * m + 0.1 / len(m) for m in agreement.m))
    half = DRAWS // 2
    drawn = pairs.sample.with_gaps(
        np.vstack([agreement.draw(half, rng), flat.draw(half, rng)]), pairs.records, rng
    )
    first = np.unique(row_numbers(np.vstack([kept, drawn])), return_index=True)[1]
    patterns = np.vstack([kept, drawn[np.sort(first[first >= len(kept)]) - len(kept)]])

    base = mask_chances(patterns, pairs.sample, pairs.records)
    others = patterns[len(kept) :]
    misses = [
        np.log1p(-np.minimum(base[len(kept) :] * np.exp(x.log_chance(others)), 1 - 1e-12))
        for x in (agreement, flat)
    ]
    base[len(kept) :] /= -np.expm1(half * (misses[0] + misses[1]))
    scorer = pairs.scorer
    hopeless = scorer.pattern_weights(patterns) < 0
    # A pattern that was kept can be seen, even if no sampled record would show it.
    visibility = np.maximum(pairs.visibility(patterns), 0.01 * (np.arange(len(patterns)) < len(kept)))
    masks = mask_numbers(patterns, scorer.records)
    return PatternSpace(patterns, len(kept), base, visibility, hopeless, masks)
