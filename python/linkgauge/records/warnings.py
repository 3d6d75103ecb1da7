"""Warnings about what a field holds. They never quote a value."""

import numpy as np

from linkgauge.base.warnings import QualityWarning
from linkgauge.records.field import Field
from linkgauge.records.records import Records
from linkgauge.spec.levels import KindLevel


def field_warnings(records: Records) -> list[QualityWarning]:
    found = list(records.warnings)
    if all(map(len, records.files)):
        found += [text for field in records.fields if (text := _problem(field, records))]
    return found


def _problem(field: Field, records: Records) -> QualityWarning | None:
    held = field.counts[:, 1:]
    if not field.informative:
        empty = [file.name for file, counts in zip(records.files, held, strict=True) if not counts.any()]
        state = f"is wholly missing in {' and '.join(empty)}" if empty else "has only one value"
        return QualityWarning(
            "uninformative_field", f"Field {field.label!r} {state}, so it carries no weight."
        )
    only_equal = len(field.columns) == 1 and field.comparison.reads not in ("number", "place", "words")
    only_equal &= field.starts_equal or field.comparison.kind != "conditions"
    if len(held) == 2 and only_equal and held.sum(axis=1).min() >= 30 and not _shares_a_value(field):
        return QualityWarning(
            "no_shared_values",
            f"Field {field.label!r} has no value that is in both files. If they write it in different ways, "
            "such as codes and labels, derive the same form in each.",
        )
    for file, counts in zip(records.files, held, strict=True):
        if np.count_nonzero(counts) < 30:
            continue
        second, first = np.partition(counts, -2)[-2:]
        if first >= 10 * second and first >= 0.005 * len(file):
            return QualityWarning(
                "heaped_value",
                f"In {file.name}, one value of {field.label!r} is held by {first:,} records, far more than "
                "any other, so it earns little weight. If it stands for unknown, declare it in `missing`.",
            )
    return None


def _shares_a_value(field: Field) -> bool:
    """Whether both files hold it, whole or in part, as a year is a part of a date."""
    a, b = field.counts > 0
    levels = (x for x in field.comparison.tests if isinstance(x, KindLevel) and x.partial)
    return bool((a & b)[1:].any()) or any(
        np.isin(seeks[own[seeks[:, 0]], 1], offers[other[offers[:, 0]], 1]).any()
        for seeks, offers in (field.dictionary.tags(x.tags) for x in levels if x.tags)
        for own, other in ((a, b), (b, a))
    )
