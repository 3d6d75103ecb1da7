"""The table of patterns that the model is fitted to, and how much of each the search lets through."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linkgauge.base.arrays import Floats, Integers, Patterns, Rows, row_numbers
from linkgauge.model.constants import DRAWS, MINORITY
from linkgauge.model.levels import Levels
from linkgauge.model.units import Units
from linkgauge.pairs.chance import draw_levels, mask_chances, mask_numbers
from linkgauge.pairs.pairs import SAMPLED_RECORDS, Pairs, records_for
from linkgauge.spec.chances import given_presence


@dataclass(frozen=True, eq=False)
class Table:
    """The patterns that were kept, then a weighted sample of the others that a match might show."""

    levels: Levels
    patterns: Patterns
    base: Floats
    """The chance of a pattern's missing fields, times the number of patterns that it stands for."""
    gaps: Integers
    """The same number for patterns that lack the same fields."""
    rows: Rows
    """A sample of records."""
    passing: Floats
    """Per pattern and sampled record: whether its pair would be kept, over the records that can show it."""

    @cached_property
    def shown(self) -> Floats:
        return self.levels.shown(self.patterns)

    @cached_property
    def visibility(self) -> Floats:
        return self.passing.sum(axis=1, dtype=float)

    def sum(self, pattern: Integers, values: Floats) -> Floats:
        return np.bincount(pattern, values, len(self.patterns)).astype(float)


def pattern_table(pairs: Pairs, units: Units) -> Table:
    """Patterns are drawn with errors more common than they are, and weighted by their inverse chance."""
    records, kept, levels = pairs.records, pairs.kept.patterns, Levels(pairs.records.fields)
    rng = np.random.default_rng(records.seed)
    m = [(1 - MINORITY) * given_presence(x.m) + MINORITY * given_presence(x.u) for x in pairs.scorer.chances]
    drawn = pairs.sample.with_gaps(draw_levels(m, DRAWS, rng), records, rng)
    first = np.unique(row_numbers(np.vstack([kept, drawn])), return_index=True)[1]
    others = drawn[np.sort(first[first >= len(kept)]) - len(kept)]
    patterns = np.vstack([kept, others])
    base = mask_chances(patterns, pairs.sample, records, floor=0.5)
    chance = base[len(kept) :] * np.exp(levels.shown(others) @ np.log(np.concatenate(m)))
    base[len(kept) :] /= -np.expm1(-DRAWS * chance)

    rows = min(map(records.rows, records.ends), key=len)[:DRAWS]
    rows = rows[np.sort(np.unique(units.unit[rows], return_index=True)[1])][
        : records_for(patterns, SAMPLED_RECORDS)
    ]
    rarity, possible = pairs.rarities(patterns, rows)
    possible |= ~possible.any(axis=1, keepdims=True)
    passing = pairs.passes(patterns, rarity) * possible / possible.sum(axis=1, keepdims=True)
    # A pattern that was kept can be seen, even if no sampled record would show it.
    passing[: len(kept)] += ~passing[: len(kept)].any(axis=1, keepdims=True) / len(rows) ** 2
    return Table(levels, patterns, base, mask_numbers(patterns, records), rows, passing.astype(np.float32))
