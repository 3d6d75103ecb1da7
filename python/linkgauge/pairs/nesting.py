"""Finds fields that imply others, as a street number nearly does its street, or a mesh block its area."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from linkgauge.base.arrays import Floats, Patterns, Rows
from linkgauge.pairs.scorer import Scorer
from linkgauge.records.records import Records

SAMPLED_RECORDS, FEW_PAIRS = 20_000, 20
COMMON = 0.2
"""A field that agrees by chance this often, as sex does, tells little."""
CERTAIN = 0.98
"""How far from chance to certainty one field must lift agreement on another to imply it outright."""


class Nested(NamedTuple):
    finer: int
    coarser: int
    implied: float
    """Of the pairs in one file that share the finer field, the part that share the coarser too."""

    def log_lifts(self, patterns: Patterns, scorer: Scorer) -> Floats:
        """How much likelier the coarser field's level is than usual, given the finer's."""
        u = scorer.chances[self.coarser].u
        by_level = [self.implied / u[0], *[(1 - self.implied) / (1 - u[0])] * (len(u) - 1), 1, 1]
        return np.log(by_level, dtype=np.float32)[patterns[:, self.coarser]] * (patterns[:, self.finer] == 0)


class Sharing:
    """How many pairs within one file share each field, and each two. Pairs across files could be matches."""

    def __init__(self, records: Records, fields: Sequence[int]) -> None:
        self._records, self._fields = records, records.fields + records.extras
        self.file = int(np.argmax([len(each) for each in records.files]))
        self._rows = records.rows(self.file)[:SAMPLED_RECORDS]
        self.twos = list(itertools.combinations(fields, 2))
        rules = [(), *((f,) for f in fields), *self.twos]
        self._pairs = dict(zip(rules, self._count(rules, self._rows), strict=True))

    def pairs(self, *fields: int) -> int:
        return self._pairs[tuple(sorted(fields))]

    def finer_first(self) -> list[list[int]]:
        return [sorted(both, key=self.pairs) for both in self.twos]

    def chance(self, field: int) -> float:
        return self.pairs(field) / max(self.pairs(), 1)

    def is_certain(self, finer: int, coarser: int) -> bool:
        """Whether pairs that share the finer field all but always share the coarser, where they have it."""
        rows = self._rows[self._records.codes[self._rows, self._fields[coarser].columns[0]] != 0]
        everyone, sharing = self._count([(), (finer,)], rows)
        lapses = (1 - CERTAIN) * (1 - self.pairs(coarser) / max(everyone, 1))
        return sharing >= FEW_PAIRS and 1 - self.pairs(finer, coarser) / sharing < lapses

    def _count(self, rules: Sequence[Sequence[int]], rows: Rows) -> list[int]:
        return self._records.blocking([[self._fields[f].label for f in rule] for rule in rules], rows).pairs()


def nested_fields(records: Records) -> list[Nested]:
    """Each coarser field once, with the field that best implies it."""
    fields = [f for f, field in enumerate(records.fields) if field.informative]
    sharing, found = Sharing(records, fields), []
    gaps = {
        f: records.fields[f].counts[sharing.file, 0] / max(len(records.files[sharing.file]), 1)
        for f in fields
    }

    def parts_units(f: int) -> bool:
        """Records that share a field and all else too are one unit twice, which shows no nesting."""
        others = (g for g in fields if g != f)
        return any(sharing.pairs(f, g) < 0.15 * (1 - gaps[g]) ** 2 * sharing.pairs(f) for g in others)

    for finer, coarser in sharing.finer_first():
        chance = sharing.chance(coarser)
        implied = sharing.pairs(finer, coarser) / (sharing.pairs(finer) + FEW_PAIRS)
        # One unit's records share every own field, so only a common value can follow from one.
        own = "own" in (records.fields[f].comparison.role for f in (finer, coarser))
        if implied > (1 + chance) / 2 and parts_units(finer) and (chance > COMMON or not own):
            found.append(Nested(finer, coarser, implied))
    return list({each.coarser: each for each in sorted(found, key=lambda each: each.implied)}.values())
