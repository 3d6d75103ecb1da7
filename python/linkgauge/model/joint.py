"""Joint value frequencies: sharing a region and the birthplace that goes with it is one coincidence."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linkgauge.base import _core
from linkgauge.base.arrays import Codes, Floats, Mask, Patterns, Rows, row_numbers
from linkgauge.base.value import Value
from linkgauge.model.constants import LATENT_ROUNDS, LEAST_DEPENDENCE, MOST_VALUES, SAMPLED_RECORDS
from linkgauge.pairs.nesting import CERTAIN, Nested
from linkgauge.pairs.scorer import Compared, Scorer
from linkgauge.records.records import Records


@dataclass(frozen=True, eq=False)
class Joint(Value):
    """How much more often random records show a pattern than independent fields would: its lift.

    Fields with few values that depend on each other share a latent-class model. A field that another implies
    is no coincidence where that one agrees.
    """

    scorer: Scorer
    nested: Sequence[Nested]
    fields: list[int]
    sample: Rows
    """The records that the classes are fitted to."""

    @cached_property
    def classes(self) -> _core.Classes:
        fields = [self.records.fields[f] for f in self.fields]
        columns, sizes = [x.columns[0] for x in fields], [x.counts.shape[1] for x in fields]
        codes, seed = self.records.codes, self.records.seed
        return _core.Classes(codes, self.sample, columns, sizes, LATENT_ROUNDS, seed)

    @property
    def records(self) -> Records:
        return self.scorer.records

    def offsets(self, kept: Compared) -> Floats:
        """What each pair's values add to its pattern's log likelihood ratio."""
        offsets = kept.rarity
        for usual, applies, rarity in self._nested_lifts(kept.patterns, kept.a):
            offsets = offsets - usual[kept.pattern] - applies[kept.pattern] * rarity
        if not self.fields:
            return offsets
        outcomes = self._outcomes(kept.patterns).ravel()
        a, b = (self.classes.log_lifts(rows, kept.pattern, outcomes) for rows in (kept.a, kept.b))
        return offsets - (a + b) / 2

    def log_lifts(self, patterns: Patterns, rows: Rows) -> Floats:
        """Per pattern and record."""
        lifts = np.zeros((len(patterns), len(rows)), np.float32)
        for usual, applies, rarity in self._nested_lifts(patterns, rows):
            lifts += usual[:, None] + applies[:, None] * rarity
        if not self.fields:
            return lifts
        outcomes = self._outcomes(patterns)
        _, first, same = np.unique(row_numbers(outcomes), return_index=True, return_inverse=True)
        pattern = np.repeat(first.astype(np.uint32), len(rows))
        distinct = self.classes.log_lifts(np.tile(rows, len(first)), pattern, outcomes.ravel())
        return lifts + distinct.reshape(len(first), -1)[same]

    def _nested_lifts(self, patterns: Patterns, rows: Rows) -> Iterator[tuple[Floats, Mask, Floats]]:
        """Per pattern, the lift at a usual value and whether rarity adds to it; per record, that rarity."""
        for each in self.nested:
            codes = self.records.codes[rows, self.records.fields[each.coarser].columns[0]]
            applies = (patterns[:, each.finer] == 0) & (patterns[:, each.coarser] == 0)
            yield each.log_lifts(patterns, self.scorer), applies, self.scorer.rarities[each.coarser][codes]

    def _outcomes(self, patterns: Patterns) -> Patterns:
        levels = patterns[:, self.fields]
        return (levels > 0).astype(np.uint8) + (
            levels > [self.records.fields[f].different for f in self.fields]
        )


def fit_joint(scorer: Scorer, nested: Sequence[Nested]) -> Joint:
    records = scorer.records
    implied = {each.coarser for each in nested if each.implied > CERTAIN}
    share = min(SAMPLED_RECORDS / max(len(records), 1), 1)
    rows = np.concatenate([records.rows(i)[: int(share * len(file))] for i, file in enumerate(records.files)])
    few = {
        f: records.codes[rows, field.columns[0]]
        for f, field in enumerate(records.fields)
        if field.informative
        and f not in implied
        and len(field.dictionary.values) <= MOST_VALUES
        and len(field.columns) == 1
        and field.starts_equal
    }
    dependent = [pair for pair in itertools.combinations(few, 2) if _depend(few[pair[0]], few[pair[1]])]
    fields = sorted({f for pair in dependent for f in pair})
    return Joint(scorer, [x for x in nested if not {x.finer, x.coarser} <= set(fields)], fields, rows)


def _depend(x: Codes, y: Codes) -> bool:
    side = MOST_VALUES + 1
    counts = np.bincount(x * side + y, minlength=side * side).reshape(side, side)[1:, 1:]
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return False
    independent = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    information = (counts * np.log(np.maximum(counts, 1) / independent)).sum()
    # A unit on both files is counted twice, which doubles the sampling error.
    return bool(information - (len(counts) - 1) * (counts.shape[1] - 1) > LEAST_DEPENDENCE * counts.sum())
