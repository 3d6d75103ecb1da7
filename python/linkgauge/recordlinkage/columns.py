"""Columns seen through record pairs, without a copy of a value for each pair."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linkgauge.base.errors import InputError
from linkgauge.recordlinkage.utils import listify


@dataclass(frozen=True)
class Column:
    """`values` has one entry per record, and `rows` says which of them each pair of `index` reads."""

    values: pd.Series
    rows: NDArray[np.intp]
    index: pd.Index

    @classmethod
    def of(cls, values: Any) -> Self:
        """From values that are already one per pair."""
        series = values if isinstance(values, pd.Series) else pd.Series(values)
        return cls(series, np.arange(len(series)), series.index)

    def spread(self, per_record: Any) -> NDArray[Any]:
        return np.asarray(per_record).take(self.rows)

    def missing(self) -> NDArray[np.bool_]:
        return self.spread(self.values.array.isna())

    def series(self) -> pd.Series:
        values = self.values.array.take(self.rows)
        return pd.Series(values, index=self.index, name=self.values.name, dtype=self.values.dtype, copy=False)

    def map(self, change: Callable[[pd.Series], pd.Series]) -> "Column":
        return Column(change(self.values), self.rows, self.index)


class Side:
    """The records of `frame` that one level of `pairs` names."""

    def __init__(self, frame: pd.DataFrame, pairs: pd.MultiIndex, level: int) -> None:
        self.frame, self.pairs = frame, pairs
        labels, self.rows = _used_labels(pairs.levels[level], pairs.codes[level].astype(np.intp))
        self.positions = None if labels.equals(frame.index) else _positions(frame.index, labels)

    def columns(self, labels: Any) -> list[Column]:
        return [self._column(label) for label in listify(labels)]

    def _column(self, label: Any) -> Column:
        if label not in self.frame.columns:
            raise KeyError(f"There is no column {label!r}. Choose from {self.frame.columns.tolist()}.")
        values = self.frame[label]
        return Column(
            values if self.positions is None else values.take(self.positions), self.rows, self.pairs
        )


def _used_labels(labels: pd.Index, codes: NDArray[np.intp]) -> tuple[pd.Index, NDArray[np.intp]]:
    """A sliced MultiIndex keeps labels that no pair uses, and that the frame need not have."""
    used = np.zeros(len(labels) + 1, dtype=bool)
    used[codes] = True
    if used[-1]:  # The code -1 stands for a missing label.
        labels = labels.insert(len(labels), np.nan)
    else:
        used = used[:-1]
    return (labels, codes) if used.all() else (labels[used], (used.cumsum() - 1).take(codes))


def _positions(index: pd.Index, labels: pd.Index) -> NDArray[np.intp]:
    positions = index.get_indexer_for(labels)
    if (positions < 0).any():
        absent = np.count_nonzero(positions < 0)
        raise KeyError(f"No record has {absent} of the pairs' labels. Give the frames that they came from.")
    if len(positions) != len(labels):
        raise InputError("A label in the pairs names several records. Give each record its own.")
    return positions
