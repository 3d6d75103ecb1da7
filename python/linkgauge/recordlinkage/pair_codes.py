"""Sets of pairs, handled as the integer codes of a MultiIndex and never as tuples."""

from typing import Any

import numpy as np
import pandas as pd

from linkgauge.base.arrays import Integers, Mask
from linkgauge.base.errors import InputError
from linkgauge.recordlinkage.utils import require


def from_codes(levels: Any, a: Integers, b: Integers, names: Any = None) -> pd.MultiIndex:
    levels = [level.to_flat_index() for level in levels]
    return pd.MultiIndex(levels=levels, codes=[a, b], names=names or [None, None], verify_integrity=False)


def row_type(rows: int) -> np.dtype[Any]:
    """The type in which pandas keeps codes of this many rows. Making them in it saves a copy."""
    return np.min_scalar_type(-rows - 2)


def select(pairs: pd.Index, mask: Mask) -> pd.Index:
    return pairs[np.flatnonzero(mask)]


def require_pairs(name: str, pairs: object, error: type[Exception] = InputError) -> pd.MultiIndex:
    index = require(name, pairs, pd.MultiIndex, error)
    if index.nlevels != 2:
        raise InputError(f"{name} has {index.nlevels} levels. Give two, one for each record of a pair.")
    return index


def shared_numbers(first: pd.Index, second: pd.Index) -> tuple[Integers, Integers, int]:
    """Numbers the labels of two levels alike, and counts them. Code -1, a missing label, gets number 0."""
    own = np.arange(1, len(first) + 1)
    other = own if first.equals(second) else first.get_indexer(second) + 1
    new = np.flatnonzero(other == 0)
    other[new] = len(first) + 1 + np.arange(len(new))
    return np.append(own, 0), np.append(other, 0), len(first) + len(new) + 1


def pair_keys(first: pd.MultiIndex, second: pd.MultiIndex) -> tuple[Integers, Integers]:
    """An integer for each pair of each index, equal where the pairs are."""
    keys = np.zeros(len(first), np.int64), np.zeros(len(second), np.int64)
    for level in range(2):
        *numbers, count = shared_numbers(first.levels[level], second.levels[level])
        for key, number, pairs in zip(keys, numbers, (first, second), strict=True):
            key *= count
            key += number[pairs.codes[level]]
    return keys


def distinct(ordered: Integers) -> Integers:
    """Sorted values without their repeats."""
    first = np.ones(len(ordered), bool)
    first[1:] = ordered[1:] != ordered[:-1]
    return ordered[first]


def union(first: pd.MultiIndex, second: pd.MultiIndex) -> pd.MultiIndex:
    """What `first.union(second)` gives. pandas keeps the cases in which that is no plain sorted set."""
    if not len(first) or not len(second) or first.equals(second):
        return first.union(second)
    levels = [x.union(y, sort=False) for x, y in zip(first.levels, second.levels, strict=True)]
    if any(level.hasnans or level.inferred_type.startswith("mixed") for level in levels):
        return first.union(second)
    levels = [level.sort_values() for level in levels]
    parts = []
    for pairs in first, second:
        a, b = (levels[i].get_indexer(pairs.levels[i])[pairs.codes[i]] for i in range(2))
        parts.append(np.sort(a << 32 | b))
        if min(codes.min() for codes in pairs.codes) < 0 or (parts[-1][1:] == parts[-1][:-1]).any():
            return first.union(second)
    keys = distinct(np.sort(np.concatenate(parts), kind="stable"))
    names = [x if x == y else None for x, y in zip(first.names, second.names, strict=True)]
    return from_codes(levels, keys >> 32, keys & 0xFFFFFFFF, names)
