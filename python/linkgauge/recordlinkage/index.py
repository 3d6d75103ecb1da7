"""The indexers. Within one file, the first record of a pair is the later row."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from linkgauge.base import validate
from linkgauge.base.arrays import Integers
from linkgauge.base.errors import InputError, SpecError
from linkgauge.recordlinkage import rl_logging
from linkgauge.recordlinkage.base import BaseIndexAlgorithm
from linkgauge.recordlinkage.joins import block_keys, combined, expand, join, stacked, window_reach
from linkgauge.recordlinkage.pair_codes import from_codes, row_type
from linkgauge.recordlinkage.utils import listify

__all__ = ["Block", "Full", "Random", "SortedNeighbourhood"]

_SHUFFLE_BELOW = 1_000_000


class Full(BaseIndexAlgorithm):
    """Every pair."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        rl_logging.warning("Full pairs grow with the square of the records. Use Block for large files.")

    def _link_index(self, df_a: pd.DataFrame, df_b: pd.DataFrame) -> pd.MultiIndex:
        (a, level_a), (b, level_b) = _sorted_level(df_a.index), _sorted_level(df_b.index)
        return from_codes([level_a, level_b], np.repeat(a, len(b)), np.tile(b, len(a)))

    def _dedup_index(self, df_a: pd.DataFrame) -> pd.MultiIndex:
        rows = np.arange(len(df_a))
        return from_codes([df_a.index] * 2, *expand(rows.astype(row_type(len(rows))), rows * 0, rows))


def _sorted_level(labels: pd.Index) -> tuple[Integers, pd.Index]:
    if labels.is_monotonic_increasing and labels.is_unique:
        return np.arange(len(labels), dtype=row_type(len(labels))), labels
    coded = pd.Categorical(labels.to_flat_index())
    return coded.codes, coded.categories


class _Keyed(BaseIndexAlgorithm):
    """An indexer that pairs rows by columns: `left_on` in A, and in B `right_on` if it is named otherwise."""

    def __init__(self, left_on: Any = None, right_on: Any = None, **kwargs: Any) -> None:
        if "on" in kwargs:
            warnings.warn("on is now called left_on.", DeprecationWarning, stacklevel=2)
            left_on = right_on = kwargs.pop("on")
        super().__init__(**kwargs)
        self.left_on, self.right_on = left_on, right_on

    def __repr__(self) -> str:
        left, right = self._get_left_and_right_on()
        return f"<{type(self).__name__} left_on={left!r}, right_on={right!r}>"

    def _get_left_and_right_on(self) -> tuple[Any, Any]:
        return self.left_on, self.left_on if self.right_on is None else self.right_on

    def _columns(self) -> tuple[list[Any], list[Any]]:
        left, right = map(listify, self._get_left_and_right_on())
        if not left:
            raise SpecError(f"{type(self).__name__} has no column to pair by. Give left_on.")
        return left, right

    def _rows(self, df_a: pd.DataFrame, df_b: pd.DataFrame, earlier_only: bool) -> tuple[Integers, Integers]:
        raise NotImplementedError

    def _link_index(self, df_a: pd.DataFrame, df_b: pd.DataFrame) -> pd.MultiIndex:
        return from_codes([df_a.index, df_b.index], *self._rows(df_a, df_b, False))

    def _dedup_index(self, df_a: pd.DataFrame) -> pd.MultiIndex:
        if type(self)._link_index is not _Keyed._link_index:  # A user's subclass has its own rule.
            return super()._dedup_index(df_a)
        return from_codes([df_a.index] * 2, *self._rows(df_a, df_a, True))


class Block(_Keyed):
    """Pairs that agree on every column of `left_on` (`right_on` in B). Missing values agree with nothing."""

    def _rows(self, df_a: pd.DataFrame, df_b: pd.DataFrame, earlier_only: bool) -> tuple[Integers, Integers]:
        keys = block_keys(df_a, df_b, *self._columns())
        return join(keys[: len(df_a)], keys[len(df_a) :], earlier_only)


class SortedNeighbourhood(_Keyed):
    """Pairs whose keys lie within `window // 2` places of each other among the sorted distinct keys.

    `sorting_key_values` replaces that order, and a key outside it pairs only with its equals. Pairs must
    also agree on `block_on`, or on `block_left_on` and `block_right_on`.
    """

    def __init__(
        self,
        left_on: Any = None,
        right_on: Any = None,
        window: int = 3,
        sorting_key_values: Any = None,
        block_on: Any = (),
        block_left_on: Any = (),
        block_right_on: Any = (),
        **kwargs: Any,
    ) -> None:
        super().__init__(left_on, right_on, **kwargs)
        self.window = window
        self.sorting_key_values = sorting_key_values
        self.block_on, self.block_left_on, self.block_right_on = (
            list(on) if isinstance(on, tuple) else on for on in (block_on, block_left_on, block_right_on)
        )

    def _rows(self, df_a: pd.DataFrame, df_b: pd.DataFrame, earlier_only: bool) -> tuple[Integers, Integers]:
        reach = window_reach(self.window)
        left, right = self._columns()
        if len(left) != 1 or len(right) != 1:
            raise SpecError("SortedNeighbourhood sorts by one column. Put the others in block_on.")
        both = listify(self.block_on)
        blocks = block_keys(
            df_a, df_b, both or listify(self.block_left_on), both or listify(self.block_right_on)
        )
        codes, values = pd.factorize(stacked(df_a[left[0]], df_b[right[0]]))
        blocks[codes < 0] = -1
        order = self.sorting_key_values
        if order is None:
            used = np.bincount(codes[blocks >= 0], minlength=len(values)) > 0
            order = np.sort(np.asarray(values)[used])
        ranks = np.append(pd.Index(order).get_indexer(values), -1)[codes]
        reach, split, unlisted = min(reach, len(order)), len(df_a), ranks < 0
        parts = []
        for lag in range(-reach, reach + 1):
            places = ranks + reach
            places[split:] += lag
            # A key outside the order has a place of its own past the end, and no neighbours.
            places[unlisted] = -1 if lag else len(order) + reach + codes[unlisted]
            keys = combined(blocks, places)
            parts.append(join(keys[:split], keys[split:], earlier_only))
        return np.concatenate([a for a, _ in parts]), np.concatenate([b for _, b in parts])


class Random(BaseIndexAlgorithm):
    """`n` random pairs. `random_state` is a seed or a `numpy.random.RandomState`."""

    def __init__(self, n: int, replace: bool = True, random_state: Any = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.n, self.replace, self.random_state = n, replace, random_state

    def __repr__(self) -> str:
        return f"<{type(self).__name__} n={self.n!r}, replace={self.replace!r}>"

    def _draw(self, total: int) -> Integers:
        """Numbers of pairs. A seed keeps the sample it has in recordlinkage, wherever that is uniform."""
        if not total:
            raise InputError("The records make no pair to draw. Give two records or more.")
        n = validate.whole("n", self.n) if self.replace else validate.whole("n", self.n, 1, total)
        seed = self.random_state
        state = seed if isinstance(seed, np.random.RandomState) else np.random.RandomState(seed)
        if self.replace:
            return state.randint(0, total, n, dtype=np.int64)
        if total < _SHUFFLE_BELOW:
            return state.permutation(total)[:n]
        # Unlike a RandomState, a Generator draws a few different numbers without listing them all.
        generator = np.random.default_rng(state.randint(2**32, size=4, dtype=np.int64))
        return generator.choice(total, n, replace=False)

    def _link_index(self, df_a: pd.DataFrame, df_b: pd.DataFrame) -> pd.MultiIndex:
        return from_codes([df_a.index, df_b.index], *np.divmod(self._draw(len(df_a) * len(df_b)), len(df_b)))

    def _dedup_index(self, df_a: pd.DataFrame) -> pd.MultiIndex:
        # Pairs are numbered down the columns of the lower triangle. From its end, they have 1, 2, ... rows.
        last = len(df_a) - 1
        total = len(df_a) * last // 2
        back = total - 1 - self._draw(total)
        column = ((np.sqrt(8.0 * back + 1) - 1) / 2).astype(np.int64)
        column -= column * (column + 1) // 2 > back  # The root can round up in very large files.
        return from_codes([df_a.index] * 2, last - (back - column * (column + 1) // 2), last - 1 - column)
