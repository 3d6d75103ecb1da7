"""What the closed forms need to know about the parts of keys, measured from a job's files and model."""

import itertools
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from linkgauge.base.arrays import Floats, Integers, Mask
from linkgauge.estimators.key_ranking import KeyChances
from linkgauge.linkage.job import Job
from linkgauge.pairs.nesting import Sharing
from linkgauge.records.records import Records
from linkgauge.spec.chances import LEAST_CHANCE, Chances, given_presence

RARE, LEAST_VALUES = 5, 20


@dataclass(frozen=True)
class KeyPart:
    name: str
    field: int
    column: str
    if_present: Chances
    """Of agreeing and of not, given that both values are present."""
    complete: tuple[float, float]
    complete_match: float
    """The share of matches that have both values."""
    commonness: Floats
    """Per record of A, the chance that a value on B agrees with its own, over u."""

    @property
    def chances(self) -> KeyChances:
        m, u = self.if_present.m[0], self.if_present.u[0]
        return KeyChances(m * self.complete_match, u * math.prod(self.complete), *self.complete)


class KeyParts:
    def __init__(self, job: Job, names: Sequence[str]) -> None:
        self.parts = {name: _measure(job, name) for name in dict.fromkeys(names)}
        self.rows = rows_a, rows_b = max(len(job.records.files[0]), 1), max(len(job.records.files[1]), 1)
        self.d = min((job.fit.gauge.matches.estimate or 0) / rows_a, rows_b / rows_a, 1)
        self.nested = _nested(job.records, self.parts.values())
        """Pairs of a finer part and a coarser one that it implies."""

    def essential(self, key: Sequence[str]) -> list[KeyPart]:
        """The parts of a key that no other of its parts implies."""
        implied = {coarse for fine, coarse in self.nested if fine in key}
        return [self.parts[name] for name in key if name not in implied]


def _nested(records: Records, parts: Collection[KeyPart]) -> list[tuple[str, str]]:
    sharing = Sharing(records, sorted({part.field for part in parts}))
    certain = [{*both} for both in sharing.finer_first() if sharing.is_certain(*both)]
    # Only a part that is earlier in this order can imply another, so a recode is dropped just once.
    return [
        (fine.name, coarse.name)
        for fine, coarse in itertools.combinations(sorted(parts, key=lambda part: part.chances.u), 2)
        if fine.column == coarse.column or {fine.field, coarse.field} in certain
    ]


def _measure(job: Job, name: str) -> KeyPart:
    fit, records = job.fit, job.records
    number, rows_a = records.field_of(name), len(records.files[0])
    field = records.field(name)
    codes, loosest = records.codes[:, field.columns[0]], job.spec.loosest_agreement(name)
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
    if number < len(records.fields) and (loosest is not None or field.starts_equal):
        m = min(float(given_presence(fit.scorer.chances[number].m)[: (loosest or 0) + 1].sum()), 1.0)
    else:  # The model has no m for equality in this column, so the likely matches give one.
        present = fit.probability * ((a != 0) & (b != 0))
        m = float((present[a == b].sum() + 0.5) / (present.sum() + 1))
    both = _complete_match(has_a, has_b, a != 0, b != 0, fit.probability)
    return KeyPart(
        name, number, field.name, Chances((m, 1 - m), (u, 1 - u)), (has_a, has_b), both, commonness
    )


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
