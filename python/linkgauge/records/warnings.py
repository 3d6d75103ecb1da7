"""Warnings about what a field holds. They never quote a value."""

import numpy as np

from linkgauge.records.encode import Encoded, Field


def field_warnings(encoded: Encoded) -> list[str]:
    found = list(encoded.warnings)
    if all(map(len, encoded.files)):
        found += [text for field in encoded.fields if (text := _problem(field, encoded))]
    return found


def _problem(field: Field, encoded: Encoded) -> str | None:
    held = field.counts[:, 1:]
    if not field.informative:
        empty = [file.name for file, counts in zip(encoded.files, held, strict=True) if not counts.any()]
        state = f"is wholly missing in {' and '.join(empty)}" if empty else "has only one value"
        return f"Field {field.label!r} {state}, so it carries no weight."
    if len(held) == 2 and len(field.columns) == 1 and held.sum(axis=1).min() >= 30 and not held.all(0).any():
        return (
            f"Field {field.label!r} has no value that is in both files. If they write it in different ways, "
            "such as codes and labels, recode one with `derive_b`."
        )
    for file, counts in zip(encoded.files, held, strict=True):
        if np.count_nonzero(counts) < 30:
            continue
        second, first = np.partition(counts, -2)[-2:]
        if first >= 10 * second and first >= 0.005 * len(file):
            return (
                f"In {file.name}, one value of {field.label!r} is held by {first:,} records, far more than "
                "any other, so it earns little weight. If it stands for unknown, declare it in `missing`."
            )
    return None
