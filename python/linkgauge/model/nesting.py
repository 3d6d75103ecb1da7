"""Finds fields that imply others, as a street number nearly does its street, or a mesh block its area."""

import itertools
from typing import NamedTuple

import numpy as np

from linkgauge.tables.encode import Encoded

SAMPLED_RECORDS = 20_000


class Nested(NamedTuple):
    finer: int
    coarser: int
    implied: float
    """Of the pairs in one file that share the finer field, the part that share the coarser too."""


def nested_fields(encoded: Encoded) -> list[Nested]:
    """Each coarser field once, with the field that best implies it."""
    file = int(np.argmax([len(each) for each in encoded.files]))
    fields = [f for f, field in enumerate(encoded.fields) if field.informative]
    rules = [(), *((f,) for f in fields), *itertools.combinations(fields, 2)]
    labels = [[encoded.fields[f].label for f in rule] for rule in rules]
    pairs = dict(
        zip(rules, encoded.blocking(labels, encoded.rows(file)[:SAMPLED_RECORDS]).pairs(), strict=True)
    )
    found = []
    for both in rules[1 + len(fields) :]:
        finer, coarser = sorted(both, key=lambda f: pairs[f,])
        chance = pairs[coarser,] / max(pairs[()], 1)
        implied = pairs[both] / (pairs[finer,] + 20)
        if implied > (1 + chance) / 2 and (chance < 0.2 or implied > 0.99):
            found.append(Nested(finer, coarser, implied))
    return list({each.coarser: each for each in sorted(found, key=lambda each: each.implied)}.values())
