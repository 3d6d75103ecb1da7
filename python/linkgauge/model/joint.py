"""Joint value frequencies: sharing a region and the birthplace that goes with it is one coincidence."""

import itertools
from dataclasses import dataclass

import numpy as np

from linkgauge import _core
from linkgauge.arrays import Codes, Floats, Patterns, Rows
from linkgauge.model.chance import row_numbers
from linkgauge.model.scorer import Kept
from linkgauge.tables.encode import Encoded

MOST_VALUES = 250
SAMPLED_RECORDS = 50_000
ROUNDS = 60
LEAST_DEPENDENCE = 0.02
"""Mutual information, beyond what sampling error gives, for a field to count as depending on another."""


@dataclass(frozen=True)
class Joint:
    """A latent-class model of the fields that have few values and depend on each other, if there are any."""

    encoded: Encoded
    fields: list[int]
    classes: _core.Classes | None

    def offsets(self, kept: Kept) -> Floats:
        """What each pair's values add to its pattern's log likelihood ratio."""
        if self.classes is None:
            return kept.rarity
        outcomes = self._outcomes(kept.patterns).ravel()
        a, b = (self.classes.log_lifts(rows, kept.pattern, outcomes) for rows in (kept.a, kept.b))
        return kept.rarity - (a + b) / 2

    def log_lifts(self, patterns: Patterns, rows: Rows) -> Floats:
        """Per pattern and record: how much more often random records show it than independence says."""
        if self.classes is None:
            return np.zeros((1, 1), np.float32)
        outcomes = self._outcomes(patterns)
        _, first, same = np.unique(row_numbers(outcomes), return_index=True, return_inverse=True)
        pattern = np.repeat(first.astype(np.uint32), len(rows))
        return self.classes.log_lifts(np.tile(rows, len(first)), pattern, outcomes.ravel()).reshape(
            len(first), -1
        )[same]

    def _outcomes(self, patterns: Patterns) -> Patterns:
        levels = patterns[:, self.fields]
        return (levels > 0).astype(np.uint8) + (
            levels > [self.encoded.fields[f].different for f in self.fields]
        )


def fit_joint(encoded: Encoded, seed: int) -> Joint:
    share = min(SAMPLED_RECORDS / max(len(encoded.codes), 1), 1)
    rows = np.concatenate([encoded.rows(i)[: int(share * len(file))] for i, file in enumerate(encoded.files)])
    few = {
        f: encoded.codes[rows, field.columns[0]]
        for f, field in enumerate(encoded.fields)
        if field.informative
        and len(field.dictionary.values) <= MOST_VALUES
        and len(field.columns) == 1
        and field.starts_equal
    }
    tied = [pair for pair in itertools.combinations(few, 2) if _depend(few[pair[0]], few[pair[1]])]
    if not (fields := sorted({f for pair in tied for f in pair})):
        return Joint(encoded, [], None)
    columns = [encoded.fields[f].columns[0] for f in fields]
    sizes = [encoded.fields[f].counts.shape[1] for f in fields]
    return Joint(encoded, fields, _core.Classes(encoded.codes, rows, columns, sizes, ROUNDS, seed))


def _depend(x: Codes, y: Codes) -> bool:
    side = MOST_VALUES + 1
    counts = np.bincount(x * side + y, minlength=side * side).reshape(side, side)[1:, 1:]
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return False
    independent = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    information = (counts * np.log(np.maximum(counts, 1) / independent)).sum()
    # A unit on both files is counted twice, which doubles the sampling error.
    return bool(
        information - 1.2 * (len(counts) - 1) * (counts.shape[1] - 1) > LEAST_DEPENDENCE * counts.sum()
    )
