"""Finds fields that imply others, as a street number nearly does its street, or a mesh block its area."""

import itertools
from typing import NamedTuple

import numpy as np

from linkgauge.base.arrays import Floats, Patterns
from linkgauge.pairs.scorer import Scorer
from linkgauge.records.encode import Encoded

SAMPLED_RECORDS = 20_000


class Nested(NamedTuple):
    finer: int
    coarser: int
    implied: float
    """Of the pairs in one file that share the finer field, the part that share the coarser too."""
    part_of_one: bool
    """Whether they describe one thing, and so change together. A first name only suggests a sex."""

    def log_lifts(self, patterns: Patterns, scorer: Scorer) -> Floats:
        """How much likelier the coarser field's level is than usual, given the finer's."""
        u = scorer.chances[self.coarser].u
        by_level = [self.implied / u[0], *[(1 - self.implied) / (1 - u[0])] * (len(u) - 1), 1, 1]
        return np.log(by_level, dtype=np.float32)[patterns[:, self.coarser]] * (patterns[:, self.finer] == 0)


def nested_fields(encoded: Encoded) -> list[Nested]:
    """Each coarser field once, with the field that best implies it."""
    file = int(np.argmax([len(each) for each in encoded.files]))
    fields = [f for f, field in enumerate(encoded.fields) if field.informative]
    rules = [(), *((f,) for f in fields), *itertools.combinations(fields, 2)]
    labels = [[encoded.fields[f].label for f in rule] for rule in rules]
    pairs = dict(
        zip(rules, encoded.blocking(labels, encoded.rows(file)[:SAMPLED_RECORDS]).pairs(), strict=True)
    )
    present = {f: (1 - encoded.fields[f].counts[file, 0] / len(encoded.files[file])) ** 2 for f in fields}

    def parts_units(f: int) -> bool:
        """Records that share a field and all else too are one unit twice, which shows no nesting."""
        others = (g for g in fields if g != f)
        return any(pairs[min(f, g), max(f, g)] < 0.15 * present[g] * pairs[f,] for g in others)

    found = []
    for both in rules[1 + len(fields) :]:
        finer, coarser = sorted(both, key=lambda f: pairs[f,])
        chance = pairs[coarser,] / max(pairs[()], 1)
        implied = pairs[both] / (pairs[finer,] + 20)
        if implied > (1 + chance) / 2 and parts_units(finer):
            found.append(Nested(finer, coarser, implied, chance < 0.2 or implied > 0.99))
    return list({each.coarser: each for each in sorted(found, key=lambda each: each.implied)}.values())
