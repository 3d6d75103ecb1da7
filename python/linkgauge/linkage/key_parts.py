"""What the closed forms need to know about the parts of keys, measured from a job's files and model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from linkgauge.base.arrays import Codes, Floats, Integers, Mask, Rows
from linkgauge.estimators.key_ranking import KeyChances
from linkgauge.linkage.passes import loosest_agreement
from linkgauge.model.fit import Fit
from linkgauge.model.parameters import LEAST_CHANCE
from linkgauge.pairs.scorer import given_presence

RECORDS_SEARCHED, PAIRS_TRIED, LEAST_PAIRS = 50_000, 2_000, 20
RARE, LEAST_VALUES = 5, 20
NESTED = 0.98
"""How far from chance to certainty agreement on one part must lift agreement on another to imply it."""


@dataclass(frozen=True)
class Part:
    name: str
    field: int
    column: str
    loosest: int | None
    """The last level that agrees, or None if only equal values do."""
    codes: Codes
    m: float
    """Given that both values are present, as is `u`."""
    u: float
    complete: tuple[float, float]
    complete_match: float
    """The share of matches that have both values."""
    commonness: Floats
    """Per record of A, the chance that a value on B agrees with its own, over `u`."""

    @property
    def chances(self) -> KeyChances:
        return KeyChances(self.m * self.complete_match, self.u * math.prod(self.complete), *self.complete)


class KeyParts:
    def __init__(self, fit: Fit, names: Sequence[str]) -> None:
        self._fit = fit
        self.parts = {name: _measure(fit, name) for name in dict.fromkeys(names)}
        self.rows_a, self.rows_b = (max(len(file), 1) for file in fit.job.encoded.files)
        self.d = min((fit.gauge.matches.estimate or 0) / self.rows_a, self.rows_b / self.rows_a, 1)
        self.nested = self._nested()
        """Pairs of a finer part and a coarser one that it implies."""

    def essential(self, key: Sequence[str]) -> list[Part]:
        """The parts of a key that no other of its parts implies."""
        implied = {coarse for fine, coarse in self.nested if fine in key}
        return [self.parts[name] for name in key if name not in implied]

    def _nested(self) -> list[tuple[str, str]]:
        # Only a part that is earlier in this order can imply another, so a recode is dropped just once.
        parts = sorted(self.parts.values(), key=lambda part: part.chances.u)
        nested = []
        for place, fine in enumerate(parts):
            a, b = self._twins(fine)
            for coarse in parts[place + 1 :]:
                present = (coarse.codes[a] != 0) & (coarse.codes[b] != 0)
                agreeing = _agree(self._fit, coarse, a[present], b[present])
                lifted = len(agreeing) >= LEAST_PAIRS and 1 - agreeing.mean() < (1 - NESTED) * (1 - coarse.u)
                if lifted or fine.column == coarse.column:
                    nested.append((fine.name, coarse.name))
        return nested

    def _twins(self, part: Part) -> tuple[Rows, Rows]:
        """Pairs within one file that share a value. Pairs across the files could be matches."""
        pairs = []
        for rows in map(self._fit.job.encoded.rows, (0, 1)):
            some = rows[:RECORDS_SEARCHED]
            ordered = some[np.argsort(part.codes[some], kind="stable")]
            codes = part.codes[ordered]
            same = np.flatnonzero((codes[1:] == codes[:-1]) & (codes[1:] != 0))
            same = same[:: len(same) // PAIRS_TRIED + 1]
            pairs.append(np.stack([ordered[same], ordered[same + 1]]))
        a, b = np.hstack(pairs)
        return a, b


def _agree(fit: Fit, part: Part, a: Rows, b: Rows) -> Mask:
    if part.loosest is None:
        return np.equal(part.codes[a], part.codes[b])
    pairs = fit.scorer.compare(a, b)
    return pairs.patterns[pairs.pattern, part.field] <= part.loosest


def _measure(fit: Fit, name: str) -> Part:
    encoded = fit.job.encoded
    number, rows_a = encoded.field_of(name), len(encoded.files[0])
    field = (encoded.fields + encoded.extras)[number]
    codes, loosest = encoded.codes[:, field.columns[0]], loosest_agreement(fit.job.spec.compare.get(name))
    held = field.counts[:, 1:].sum(axis=1)
    has_a, has_b = (held / np.maximum(field.counts.sum(axis=1), 1)).tolist()
    if loosest is None:
        shares = _value_shares(field.counts[1])
        u = float(np.clip(field.counts[0, 1:] @ shares[1:] / max(held[0], 1), LEAST_CHANCE, 1))
        commonness = (shares / u).astype(np.float32)[codes[:rows_a]]
    else:
        u = min(float(given_presence(fit.scorer.chances[number].u)[: loosest + 1].sum()), 1.0)
        commonness = np.ones(rows_a, np.float32)
    a, b = codes[fit.candidates.a], codes[fit.candidates.b]
    if number < len(encoded.fields) and (loosest is not None or field.starts_equal):
        m = min(float(given_presence(fit.scorer.chances[number].m)[: (loosest or 0) + 1].sum()), 1.0)
    else:  # The model has no m for equality in this column, so the likely matches give one.
        present = fit.probability * ((a != 0) & (b != 0))
        m = float((present[a == b].sum() + 0.5) / (present.sum() + 1))
    both = _complete_match(has_a, has_b, a != 0, b != 0, fit.probability)
    return Part(name, number, field.name, loosest, codes, m, u, (has_a, has_b), both, commonness)


def _value_shares(counts: Integers) -> Floats:
    """Per code, the chance that somebody else on B has it.

    The count of a rare value is largely the match itself, so it is replaced by its Good-Turing estimate.
    """
    values = np.bincount(np.minimum(counts[1:], RARE + 2), minlength=RARE + 3)
    expected = counts.astype(float)
    for count in range(1, RARE + 1):
        if values[count] >= LEAST_VALUES:
            expected[np.maximum(counts, 1) == count] = (count + 1) * (values[count + 1] + 0.5) / values[count]
    return expected / max(int(counts[1:].sum()), 1)


def _complete_match(has_a: float, has_b: float, in_a: Mask, in_b: Mask, probability: Floats) -> float:
    """A value that does not apply to someone is missing on both files, so gaps can go together.

    Matches that were found lack fewer values than all matches do, so only their correlation is used.
    """
    total = max(probability.sum(), 1e-9)
    a, b, both = (probability[present].sum() / total for present in (in_a, in_b, in_a & in_b))
    spread = a * (1 - a) * b * (1 - b)
    scale = math.sqrt(has_a * (1 - has_a) * has_b * (1 - has_b) / spread) if spread > 1e-12 else 0.0
    return min(has_a * has_b + max(float(both - a * b), 0.0) * scale, has_a, has_b)
