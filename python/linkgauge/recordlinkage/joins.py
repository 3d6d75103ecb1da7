"""Pairs of rows with equal keys, in the order of an inner join. A key is a small integer; -1 is missing."""

from collections.abc import Iterator
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from linkgauge.base.arrays import Integers
from linkgauge.base.errors import InputError, SpecError
from linkgauge.recordlinkage.pair_codes import row_type

_SLICE_FROM = 128  # From this mean length, copying whole runs beats gathering single rows.
_PART = 1 << 16  # Pairs that stay in the cache while they are checked.


def stacked(a: pd.Series, b: pd.Series) -> pd.Series:
    """One column of both files."""
    for x, y in (a, b), (b, a):
        if x.dtype.kind in "iufM" and pd.api.types.infer_dtype(y) == "string" and x.count() and y.count():
            raise InputError(f"Column {y.name!r} is text but {x.name!r} is {x.dtype}. Give them one type.")
    if a.dtype != b.dtype:
        a, b = a.astype(object), b.astype(object)
    return pd.concat([a, b], ignore_index=True)


def combined(first: Integers, second: Integers) -> Integers:
    """A key that is equal where both are."""
    keys = pd.factorize(first * (second.max(initial=0) + 1) + second)[0]
    return np.where((first < 0) | (second < 0), -1, keys)


def stacked_columns(
    df_a: pd.DataFrame, df_b: pd.DataFrame, left: list[Any], right: list[Any]
) -> Iterator[pd.Series]:
    if len(left) != len(right):
        raise SpecError(f"The columns {left} do not pair off with {right}. Name as many on each side.")
    return (stacked(df_a[x], df_b[y]) for x, y in zip(left, right, strict=True))


def block_keys(df_a: pd.DataFrame, df_b: pd.DataFrame, left: list[Any], right: list[Any]) -> Integers:
    """The key of each row of A, then of B."""
    keys = [pd.factorize(both)[0] for both in stacked_columns(df_a, df_b, left, right)]
    return reduce(combined, keys) if keys else np.zeros(len(df_a) + len(df_b), np.int64)


def window_reach(window: Any) -> int:
    """How many places a window covers on each side of its middle."""
    if not isinstance(window, int | np.integer) or window < 0 or window % 2 == 0:
        raise SpecError(f"window is {window!r}. Give an odd whole number: 1, 3, 5 and so on.")
    return int(window) // 2


def expand(rows: Integers, starts: Integers, lengths: Integers) -> tuple[Integers, Integers]:
    """Pairs each row i with `rows[starts[i]:][:lengths[i]]`."""
    a = np.repeat(np.arange(len(starts), dtype=row_type(len(starts))), lengths)
    if len(a) > _SLICE_FROM * len(starts):
        runs = zip(starts.tolist(), (starts + lengths).tolist(), strict=True)
        return a, np.concatenate([rows[start:end] for start, end in runs])
    places = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    places += np.arange(len(a))
    return a, rows.take(places)


def join(a: Integers, b: Integers, earlier_only: bool = False) -> tuple[Integers, Integers]:
    """The rows of A and B that share a key; with `earlier_only`, those in which B's row comes first."""
    return expand(*_runs(a, b, earlier_only))


def join_in_parts(a: Integers, b: Integers) -> Iterator[tuple[Integers, Integers]]:
    """What `join` gives, a few rows of A at a time."""
    order, starts, lengths = _runs(a, b, False)
    cuts = np.flatnonzero(np.diff(np.cumsum(lengths) // _PART)) + 1
    for start, end in pairwise([0, *cuts, len(a)]):
        rows_a, rows_b = expand(order, starts[start:end], lengths[start:end])
        yield rows_a.astype(np.int64) + start, rows_b


def _runs(a: Integers, b: Integers, earlier_only: bool) -> tuple[Integers, Integers, Integers]:
    """B's rows by key; and for each row of A, where its partners start among them and how many they are."""
    order = np.argsort(b, kind="stable")
    sizes = np.bincount(b + 1, minlength=a.max(initial=0) + 2)
    starts = (np.cumsum(sizes) - sizes)[a + 1]
    if earlier_only:
        lengths = np.searchsorted(b[order] * len(b) + order, a * len(b) + np.arange(len(a))) - starts
    else:
        lengths = sizes[a + 1]
    return order.astype(row_type(len(b))), starts, np.where(a < 0, 0, lengths)
