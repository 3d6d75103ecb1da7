"""Sets of pairs, handled as the integer codes of a MultiIndex and never as tuples."""

from typing import Any

import numpy as np
import pandas as pd

from linkgauge.base.arrays import Integers, Mask


def from_codes(levels: Any, a: Integers, b: Integers, names: Any = None) -> pd.MultiIndex:
    levels = [level.to_flat_index() for level in levels]
    return pd.MultiIndex(levels=levels, codes=[a, b], names=names or [None, None], verify_integrity=False)


def row_type(rows: int) -> np.dtype[Any]:
    """The type in which pandas keeps codes of this many rows. Making them in it saves a copy."""
    return np.min_scalar_type(-rows - 2)


def select(pairs: pd.Index, mask: Mask) -> pd.Index:
    return pairs[np.flatnonzero(mask)]


def require_pairs(links: object) -> pd.MultiIndex:
    if not isinstance(links, pd.MultiIndex):
        raise TypeError(f"expected pandas.MultiIndex, not {type(links).__name__}")
    if links.nlevels != 2:
        raise ValueError(f"Pairs need a MultiIndex of two levels, not {links.nlevels}.")
    return links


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


def run_starts(ordered: Integers) -> Mask:
    """Marks the first of each run of equal values."""
    starts = np.ones(len(ordered), bool)
    starts[1:] = ordered[1:] != ordered[:-1]
    return starts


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
        if min(codes.min() for codes in pairs.codes) < 0 or not run_starts(parts[-1]).all():
            return first.union(second)
    keys = np.sort(np.concatenate(parts), kind="stable")
    keys = keys[run_starts(keys)]
    names = [x if x == y else None for x, y in zip(first.names, second.names, strict=True)]
    return from_codes(levels, keys >> 32, keys & 0xFFFFFFFF, names)
