"""Finds fields that imply others, as a street number nearly does its street, or a mesh block its area."""

import itertools

import numpy as np

from linkgauge.tables.encode import Encoded

SAMPLED_RECORDS = 20_000


def nested_fields(encoded: Encoded) -> list[tuple[int, int]]:
    """A forest of (finer, coarser): records of one file that share the first mostly share the second."""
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
        if implied > (1 + chance) / 2 and chance < 0.2:
            found.append((-implied, finer, coarser))
    ties: list[tuple[int, int]] = []
    for _, finer, coarser in sorted(found):
        if all(coarser != child for _, child in ties):
            ties.append((finer, coarser))
    return ties
