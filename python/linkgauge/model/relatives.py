"""Corrects the chance of a pattern among non-matches, from the pairs inside each file.

Two records of one file are different units, so they show how often relatives, neighbours and nested fields
agree. `O` pairs are observed where independent fields would give `E`. The excess becomes a rate `h` that is
added to a pair's chance `U`, because relatives share rare values as readily as common ones. What is left is
corrected in cells of pattern and rarity.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from linkgauge.arrays import Floats, Patterns, Rows
from linkgauge.model.chance import RandomPairs, mask_chances, row_numbers
from linkgauge.model.joint import Joint
from linkgauge.model.scorer import Kept
from linkgauge.model.unseen import Sieve

SAMPLED_RECORDS = 1000
LEAST_SAMPLE = 100_000
RARITY_BINS = 64
"""Of width 1, centred on average rarity."""


@dataclass(frozen=True)
class Within:
    """The kept pairs among some records of one file."""

    rows: Rows
    kept: Kept
    offset: Floats

    @property
    def pairs(self) -> float:
        return len(self.rows) * (len(self.rows) - 1) / 2


def pairs_within(sieve: Sieve, joint: Joint, file: int) -> Within:
    encoded = sieve.scorer.encoded
    rows = encoded.rows(file)
    rows = rows[: max(LEAST_SAMPLE, len(rows) // 5)]
    kept = sieve.scorer.keep(encoded.blocking(sieve.rules, rows, None), sieve.threshold)
    return Within(rows, kept, joint.offsets(kept))


def allow_for_relatives(
    kept: Kept, offset: Floats, files: Sequence[Within], sieve: Sieve, joint: Joint, sample: RandomPairs
) -> Floats:
    """The offsets of the pairs between the files, corrected."""
    count, scorer = len(kept.patterns), sieve.scorer
    observed = np.sum([_cell_counts(within, kept.patterns) for within in files], axis=0)
    pairs = sum(within.pairs for within in files) * mask_chances(
        kept.patterns, sample, scorer.encoded, floor=0.5
    )
    u = np.exp(np.maximum(scorer.log_u(kept.patterns), -600))

    # Each sampled record stands for those whose values are as rare as its own.
    records = np.concatenate([within.rows[: SAMPLED_RECORDS // len(files)] for within in files])
    rarity, possible = sieve.rarities(kept.patterns, records)
    shares = (
        sieve.passes(kept.patterns, rarity) * possible / np.maximum(possible.sum(axis=1, keepdims=True), 1)
    )
    rarity -= joint.log_lifts(kept.patterns, records)
    cells = (np.arange(count)[:, None] * RARITY_BINS + _bins(rarity)).ravel()
    share = np.bincount(cells, shares.ravel(), count * RARITY_BINS).reshape(count, -1)
    by_chance = np.bincount(cells, (shares * np.exp(-rarity)).ravel(), count * RARITY_BINS).reshape(count, -1)
    unsampled = (share == 0) * (0.5 / len(records))
    share += unsampled
    by_chance = (
        by_chance + unsampled * np.exp(RARITY_BINS // 2 - np.arange(RARITY_BINS)) * (observed > 0)
    ) * u[:, None]

    excess = np.maximum(observed.sum(axis=1) - pairs * by_chance.sum(axis=1), 0)
    h = excess / (pairs * (share * ((unsampled == 0) | (observed > 0))).sum(axis=1) + 1e-9)
    correction = np.log((observed + 1) / (pairs[:, None] * (by_chance + h[:, None] * share) + 1))
    with np.errstate(divide="ignore"):
        added = np.log(h / u).astype(np.float32)
    cell = kept.pattern * np.uint32(RARITY_BINS) + _bins(offset)
    return -np.logaddexp(-offset, added[kept.pattern]) - correction.astype(np.float32).ravel()[cell]


def _cell_counts(within: Within, patterns: Patterns) -> Floats:
    """How many pairs of one file show each of these patterns, by rarity."""
    numbers = row_numbers(np.vstack([patterns, within.kept.patterns]))
    cells = numbers[len(patterns) :][within.kept.pattern] * RARITY_BINS + _bins(within.offset)
    counts = np.bincount(cells, minlength=(numbers.max() + 1) * RARITY_BINS).reshape(-1, RARITY_BINS)
    return counts[numbers[: len(patterns)]].astype(float)


def _bins(rarity: Floats) -> Rows:
    return np.clip(rarity + np.float32(RARITY_BINS // 2 + 0.5), 0, RARITY_BINS - 1).astype(np.uint32)
