"""Reduces comparison vectors to their distinct patterns, on which a model costs next to nothing."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from linkgauge.base.arrays import Floats, Integers
from linkgauge.base.errors import InputError
from linkgauge.recordlinkage.utils import as_floats

_CHUNK = 1 << 16  # Rows that stay in the cache from one pass to the next.


@dataclass
class Patterns:
    values: list[Any]
    """Per column, its value in each pattern. Some patterns may have no pair."""
    numbers: Integers
    """The pattern of each pair."""

    def counts(self, among: Any = slice(None)) -> Floats:
        numbers, size = self.numbers[among], len(self.values[0])
        counts, step = np.zeros(size), max(_CHUNK, size)
        for start in range(0, len(numbers), step):
            counts += np.bincount(numbers[start : start + step], minlength=size)
        return counts


def _as_bits(column: Any) -> Integers | None:
    bits = np.empty(len(column), bool)
    for start in range(0, len(column), _CHUNK):
        part = column[start : start + _CHUNK]
        ones = np.equal(part, 1, out=bits[start : start + _CHUNK])
        if not (ones | (part == 0)).all():
            return None
    return bits.view(np.uint8)


def _encode(series: pd.Series, binarize: float | None) -> tuple[Integers, Any]:
    column = series.to_numpy()
    if column.dtype.kind not in "biuf":
        column = as_floats(series)
    if binarize is None and (bits := _as_bits(column)) is not None:
        return bits, np.array([0, 1], column.dtype)
    if column.dtype.kind == "f" and not np.isfinite(column).all():
        raise InputError(f"Column {series.name!r} has missing or infinite scores. Fill them first.")
    if binarize is not None:
        return (column > binarize).view(np.uint8), np.array([0, 1], column.dtype)
    codes, levels = pd.factorize(column)
    if (levels % 1).any():
        raise InputError(f"Column {series.name!r} has fractions, not levels. Give binarize a threshold.")
    return codes.astype(np.min_scalar_type(len(levels))), levels


def find_patterns(vectors: Any, binarize: float | None) -> Patterns:
    frame = vectors if isinstance(vectors, pd.DataFrame) else pd.DataFrame(vectors)
    if not frame.shape[1]:
        raise InputError("The comparison vectors have no columns. Compare at least one field.")
    values: list[Any] = []
    numbers: Any = np.zeros(len(frame), np.uint8)
    size = 1
    for _, series in frame.items():
        codes, levels = _encode(series, binarize)
        size *= len(levels)
        numbers = numbers.astype(np.min_scalar_type(size), copy=False)
        numbers *= len(levels)
        numbers += codes
        if size > min(_CHUNK, len(frame)):
            numbers, kept = pd.factorize(numbers)
        else:
            kept = np.arange(size)
        before, level = np.divmod(kept, len(levels))
        values, size = [*(column[before] for column in values), levels[level]], len(kept)
    return Patterns(values, numbers)
