"""Corrects the chance of a pattern among non-matches, from the pairs inside each file.

Two records of one file are different units, so they show how often relatives, neighbours and nested fields
agree. `O` pairs are observed where independent fields would give `E`. The excess becomes a rate `h` that is
added to a pair's chance `U`, because relatives share rare values as readily as common ones. What is left is
corrected in cells of pattern and rarity.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from linkgauge.base.arrays import Floats, Patterns, Rows, row_numbers
from linkgauge.model.joint import Joint
from linkgauge.model.relations import Relations
from linkgauge.pairs.chance import mask_chances
from linkgauge.pairs.pairs import Pairs, records_for
from linkgauge.pairs.scorer import Compared
from linkgauge.records.records import pair_count

SAMPLED_RECORDS = 1000
RARITY_BINS = 64
"""Of width 1, centred on average rarity."""


@dataclass(frozen=True)
class PairsInFile:
    """The kept pairs among some records of one file."""

    rows: Rows
    kept: Compared
    offset: Floats
    distinct: Floats | None = None
    """Per pair, the chance that it is two units, if the file may repeat some."""
    relations: Relations | None = None

    @property
    def pairs(self) -> float:
        return pair_count(self.rows)


def pairs_within(pairs: Pairs, joint: Joint, rows: Rows) -> PairsInFile:
    kept = pairs.scorer.keep(pairs.records.blocking(pairs.rules, rows), pairs.threshold)
    return PairsInFile(rows, kept, joint.offsets(kept))


def allow_for_relatives(
    pairs: Pairs, joint: Joint, kept: Compared, files: Sequence[PairsInFile], lasting: float | None = None
) -> tuple[Floats, float]:
    """The offsets of pairs between the files, and the share of the relatives' excess that lasts between them.

    Households break up, and samples change. Unless it is given, that share is measured on these pairs.
    """
    sample, offset = pairs.sample, joint.offsets(kept)
    count, scorer = len(kept.patterns), pairs.scorer
    observed = np.sum([_cell_counts(within, kept.patterns) for within in files], axis=0)
    possible_pairs = sum(within.pairs for within in files) * mask_chances(
        kept.patterns, sample, scorer.records, floor=0.5
    )
    u = np.exp(np.maximum(scorer.log_u(kept.patterns), -600))

    # Each sampled record stands for those whose values are as rare as its own.
    sampled = np.concatenate(
        [within.rows[: records_for(kept.patterns, SAMPLED_RECORDS) // len(files)] for within in files]
    )
    rarity, possible = pairs.rarities(kept.patterns, sampled)
    shares = (
        pairs.passes(kept.patterns, rarity) * possible / np.maximum(possible.sum(axis=1, keepdims=True), 1)
    )
    rarity -= joint.log_lifts(kept.patterns, sampled)
    cells = (np.arange(count)[:, None] * RARITY_BINS + _bins(rarity)).ravel()
    share = np.bincount(cells, shares.ravel(), count * RARITY_BINS).reshape(count, -1)
    by_chance = np.bincount(cells, (shares * np.exp(-rarity)).ravel(), count * RARITY_BINS).reshape(count, -1)
    unsampled = (share == 0) * (0.5 / len(sampled))
    share += unsampled
    by_chance = (
        by_chance + unsampled * np.exp(RARITY_BINS // 2 - np.arange(RARITY_BINS)) * (observed > 0)
    ) * u[:, None]

    excess = np.maximum(observed.sum(axis=1) - possible_pairs * by_chance.sum(axis=1), 0)
    h = excess / (possible_pairs * (share * ((unsampled == 0) | (observed > 0))).sum(axis=1) + 1e-9)
    # A pattern that no pair within shows may still hold a few relatives, as their relations foretell.
    if relations := max(files, key=lambda within: within.pairs).relations:
        foretold = np.exp(relations.log_levels(kept.patterns)) @ relations.shares
        h = np.maximum(h, foretold / (1 + possible_pairs * foretold))
    correction = np.log((observed + 1) / (possible_pairs[:, None] * (by_chance + h[:, None] * share) + 1))
    if lasting is None:
        between = math.prod(map(len, pairs.records.files)) / sum(within.pairs for within in files)
        found = kept.scanned / between - possible_pairs * by_chance.sum(axis=1)
        clear = excess * (excess > possible_pairs * by_chance.sum(axis=1))
        # Patterns that hold many matches give high ratios, so the median is taken.
        ratios = np.append(found / np.maximum(excess, 1e-9), 1)
        lasting = float(
            np.clip(np.quantile(ratios, 0.5, weights=np.append(clear, 30), method="inverted_cdf"), 0.2, 1)
        )
    with np.errstate(divide="ignore"):
        added = np.log(lasting * h / u).astype(np.float32)
    cell = kept.pattern * np.uint32(RARITY_BINS) + _bins(offset)
    return -np.logaddexp(-offset, added[kept.pattern]) - correction.astype(np.float32).ravel()[cell], lasting


def _cell_counts(within: PairsInFile, patterns: Patterns) -> Floats:
    """How many pairs of one file show each of these patterns, by rarity."""
    numbers = row_numbers(np.vstack([patterns, within.kept.patterns]))
    cells = numbers[len(patterns) :][within.kept.pattern] * RARITY_BINS + _bins(within.offset)
    counts = np.bincount(cells, within.distinct, minlength=(numbers.max() + 1) * RARITY_BINS).reshape(
        -1, RARITY_BINS
    )
    return counts[numbers[: len(patterns)]].astype(float)


def _bins(rarity: Floats) -> Rows:
    return np.clip(rarity + np.float32(RARITY_BINS // 2 + 0.5), 0, RARITY_BINS - 1).astype(np.uint32)
