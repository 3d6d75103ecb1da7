"""The built-in features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from linkgauge.base import validate
from linkgauge.recordlinkage.algorithms import compare, distance, numeric, string
from linkgauge.recordlinkage.columns import Column
from linkgauge.recordlinkage.features import BaseCompareFeature as BaseCompareFeature
from linkgauge.recordlinkage.features import ColumnFeature
from linkgauge.recordlinkage.utils import as_floats


@dataclass(eq=False, repr=False)
class Exact(ColumnFeature):
    """`agree_value` where two values are equal. If it is "value", the value itself."""

    name = "exact"

    left_on: Any
    right_on: Any
    agree_value: Any = 1
    disagree_value: Any = 0
    missing_value: Any = 0
    label: Any = None

    def _compute_columns(self, left: Column, right: Column) -> pd.Series:
        return compare.exact(left, right, self.agree_value, self.disagree_value, self.missing_value)


@dataclass(eq=False, repr=False)
class String(ColumnFeature):
    """Similarity of text from 0 to 1, or with a `threshold`, 1 where that is reached and 0 elsewhere.

    Methods: cosine, damerau_levenshtein, jaro, jarowinkler, lcs, levenshtein, qgram and smith_waterman.
    """

    name = "string"

    left_on: Any
    right_on: Any
    method: str = "levenshtein"
    threshold: float | None = None
    missing_value: Any = 0.0
    label: Any = None

    def _compute_columns(self, left: Column, right: Column) -> Any:
        scores = string.METHODS[validate.choice("method", self.method, string.METHODS)](left, right)
        if self.threshold is not None:
            values = np.asarray(scores)
            scores = pd.Series(np.where(np.isnan(values), np.nan, values >= self.threshold), copy=False)
        return _filled(scores, self.missing_value)


class _Decay(ColumnFeature):
    """A similarity that falls with a distance."""

    method: str | None
    offset: float
    scale: float
    origin: float
    missing_value: Any

    def _similarity(self, distances: Any, index: pd.Index) -> pd.Series:
        scores = numeric.decay(self.method, distances, self.scale, self.offset, self.origin)
        return _filled(pd.Series(scores, index=index, copy=False), self.missing_value)


@dataclass(eq=False, repr=False)
class Numeric(_Decay):
    """1 where right minus left is within `offset` of `origin`, and a half at `scale` beyond that.

    The methods are step, linear, squared, exp and gauss.
    """

    name = "numeric"

    left_on: Any
    right_on: Any
    method: str = "linear"
    offset: float = 0.0
    scale: float = 1.0
    origin: float = 0.0
    missing_value: Any = 0.0
    label: Any = None

    def _compute_columns(self, left: Column, right: Column) -> pd.Series:
        return self._similarity(distance._1d_distance(_numbers(left), _numbers(right)), left.index)


@dataclass(eq=False, repr=False)
class Geographic(_Decay):
    """As `Numeric`, on the great-circle distance in kilometres between coordinates in degrees."""

    name = "geographic"

    left_on_lat: Any
    left_on_lng: Any
    right_on_lat: Any
    right_on_lng: Any
    method: str | None = None
    offset: float = 0.0
    scale: float = 1.0
    origin: float = 0.0
    missing_value: Any = 0.0
    label: Any = None

    def __post_init__(self) -> None:
        self.left_on = self.left_on_lat, self.left_on_lng
        self.right_on = self.right_on_lat, self.right_on_lng
        super().__post_init__()

    def _compute_columns(self, *degrees: Column) -> pd.Series:
        return self._similarity(distance._haversine_distance(*map(_numbers, degrees)), degrees[0].index)


@dataclass(eq=False, repr=False)
class Date(ColumnFeature):
    """1 for equal dates, and `swap_month_day` where month and day have changed places.

    `swap_months` lists (left month, right month, score) for dates that differ in the month alone. By default
    June with July and September with October score a half.
    """

    name = "date"

    left_on: Any
    right_on: Any
    swap_month_day: Any = 0.5
    swap_months: Any = "default"
    errors: str = "coerce"
    missing_value: Any = 0.0
    label: Any = None

    def _compute_columns(self, left: Column, right: Column) -> pd.Series:
        return compare.dates(left, right, self.swap_month_day, self.swap_months, self.missing_value)


@dataclass(eq=False, repr=False)
class Variable(ColumnFeature):
    """The records' own values, as features."""

    name = "variable"

    left_on: Any = None
    right_on: Any = None
    missing_value: Any = 0.0
    label: Any = None

    def _compute_columns(self, *columns: Column) -> tuple[pd.Series, ...]:
        return tuple(column.map(lambda own: _filled(own, self.missing_value)).series() for column in columns)


class VariableA(Variable):
    """The left record's value."""

    def __init__(self, on: Any = None, missing_value: Any = 0.0, label: Any = None) -> None:
        super().__init__(on, None, missing_value, label)


class VariableB(Variable):
    """The right record's value."""

    def __init__(self, on: Any = None, missing_value: Any = 0.0, label: Any = None) -> None:
        super().__init__(None, on, missing_value, label)


@dataclass(eq=False, repr=False)
class Frequency(ColumnFeature):
    """The number of pairs with the same value on that side, or with `normalise` their share."""

    name = "frequency"
    _depends_on_other_pairs = True

    left_on: Any = None
    right_on: Any = None
    normalise: bool = True
    missing_value: Any = 0.0
    label: Any = None

    def _compute_columns(self, *columns: Column) -> tuple[pd.Series, ...]:
        return tuple(map(self._frequencies, columns))

    def _frequencies(self, column: Column) -> pd.Series:
        codes = column.values.factorize()[0] + 1
        pairs = np.bincount(codes, np.bincount(column.rows, minlength=len(codes))).take(codes)
        counts = pd.Series(pairs / (len(column.rows) if self.normalise else 1), name=column.values.name)
        counts = compare.overwrite(counts, codes == 0, self.missing_value)
        return Column(counts, column.rows, column.index).series()


class FrequencyA(Frequency):
    """The frequency of the left record's value."""

    def __init__(
        self, on: Any = None, normalise: bool = True, missing_value: Any = 0.0, label: Any = None
    ) -> None:
        super().__init__(on, None, normalise, missing_value, label)


class FrequencyB(Frequency):
    """The frequency of the right record's value."""

    def __init__(
        self, on: Any = None, normalise: bool = True, missing_value: Any = 0.0, label: Any = None
    ) -> None:
        super().__init__(None, on, normalise, missing_value, label)


def _numbers(column: Column) -> Any:
    values = column.values.infer_objects() if column.values.dtype == object else column.values
    if not isinstance(values.dtype, np.dtype):
        return values.array.take(column.rows)
    return column.spread(as_floats(values) if values.dtype == object else values)


def _filled(scores: Any, missing_value: Any) -> Any:
    if pd.isna(missing_value):
        return scores
    if isinstance(scores, np.ndarray):
        scores[np.isnan(scores)] = missing_value
        return scores
    filled = compare.overwrite(scores, scores.array.isna(), missing_value)
    return filled.infer_objects() if scores.dtype == object else filled
