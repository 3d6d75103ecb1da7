"""Blocking that tolerates near values, missing values and some disagreement."""

from typing import Any

import pandas as pd

from linkgauge.base import validate
from linkgauge.base.arrays import Integers
from linkgauge.base.errors import SpecError
from linkgauge.recordlinkage.index import Block
from linkgauge.recordlinkage.joins import stacked_columns, window_reach
from linkgauge.recordlinkage.near_join import NearJoin
from linkgauge.recordlinkage.utils import listify


class NeighbourhoodBlock(Block):
    """Pairs that lie within `window // 2` places of each other among each column's sorted distinct values.

    `windows` has a window for each column, and its last serves for the rest. A pair may fail on
    `max_non_matches` columns. A missing value fails, except in up to `max_nulls` columns. None is no limit.
    Without `left_on` and `right_on`, the columns are those that both files have.
    """

    def __init__(
        self,
        left_on: Any = None,
        right_on: Any = None,
        max_nulls: int | None = 0,
        max_non_matches: int | None = 0,
        windows: Any = 1,
        **kwargs: Any,
    ) -> None:
        super().__init__(left_on, right_on, **kwargs)
        self.max_nulls, self.max_non_matches, self.windows = max_nulls, max_non_matches, listify(windows)

    def __repr__(self) -> str:
        names = "left_on", "right_on", "max_nulls", "max_non_matches", "windows"
        return f"<{type(self).__name__} {', '.join(f'{name}={getattr(self, name)!r}' for name in names)}>"

    def _rows(self, df_a: pd.DataFrame, df_b: pd.DataFrame, earlier_only: bool) -> tuple[Integers, Integers]:
        left, right = listify(self.left_on), listify(self.right_on)
        left = left or right or [name for name in df_a.columns if name in df_b.columns]
        if not left:
            raise SpecError("The files share no column to pair by. Give left_on and right_on.")
        reaches = [window_reach(window) for window in self.windows]
        if not 0 < len(reaches) <= len(left):
            raise SpecError(f"There are {len(reaches)} windows. Give from 1 to {len(left)}, one per column.")
        reaches += reaches[-1:] * (len(left) - len(reaches))
        ranks = [_ranks(both) for both in stacked_columns(df_a, df_b, left, right or left)]
        nulls, misses = (
            len(left) if limit is None else validate.whole(name, limit)
            for name, limit in (("max_nulls", self.max_nulls), ("max_non_matches", self.max_non_matches))
        )
        return NearJoin(ranks, reaches, len(df_a), earlier_only).pairs(nulls, misses)


def _ranks(values: pd.Series) -> Integers:
    if isinstance(values.dtype, pd.CategoricalDtype) and not values.dtype.ordered:
        values = values.astype(object)  # The order of its categories means nothing.
    return pd.factorize(values, sort=True)[0]
