"""The base classes for comparing: one feature, and a set of features."""

import os
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd

from linkgauge.base.errors import InputError, SpecError
from linkgauge.recordlinkage import rl_logging
from linkgauge.recordlinkage.columns import Column, Side
from linkgauge.recordlinkage.pair_codes import require_pairs
from linkgauge.recordlinkage.utils import require


class BaseCompareFeature:
    """One way to compare pairs. A subclass defines `_compute_vectorized`, which gets a Series per label."""

    name: str | None = None
    description: str | None = None

    def __init__(
        self,
        labels_left: Any,
        labels_right: Any,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
        label: Any = None,
    ) -> None:
        self.labels_left, self.labels_right = labels_left, labels_right
        self.args, self.kwargs = args, kwargs or {}
        self.label = label

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.label!r}>"

    def compute(self, pairs: pd.MultiIndex, x: pd.DataFrame, x_link: pd.DataFrame | None = None) -> Any:
        """This feature for each pair of a record of `x` and one of `x_link`, or of two records of `x`."""
        return _evaluate(self, *_sides(require_pairs("pairs", pairs), x, x_link))

    def _compute(self, left_on: tuple[Any, ...], right_on: tuple[Any, ...]) -> Any:
        return self._compute_vectorized(*left_on, *right_on)

    def _compute_vectorized(self, *args: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} compares nothing. Define _compute_vectorized.")


class FunctionFeature(BaseCompareFeature):
    """A user's function as a feature. Its further arguments follow the Series."""

    def __init__(self, function: Callable[..., Any], left: Any, right: Any, *settings: Any) -> None:
        left, right = (list(on) if isinstance(on, tuple) else on for on in (left, right))
        super().__init__(left, right, *settings)
        self.function = function

    def _compute_vectorized(self, *series: Any) -> Any:
        return self.function(*series, *self.args, **self.kwargs)


class ColumnFeature(BaseCompareFeature):
    """A built-in feature: a dataclass that reads each record once however many pairs it is in."""

    left_on: Any
    right_on: Any
    _compute_columns: Callable[..., Any]
    _depends_on_other_pairs = False

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if cls.__doc__ and "description" not in vars(cls):
            cls.description = cls.__doc__.strip().partition("\n")[0]

    def __post_init__(self) -> None:
        super().__init__(self.left_on, self.right_on, label=self.label)

    def _compute_vectorized(self, *args: Any) -> Any:
        return self._compute_columns(*map(Column.of, args))


class BaseCompare:
    """A list of features to compute for pairs.

    String features use every core whatever `n_jobs` is; users' own features run in `n_jobs` threads.
    As in recordlinkage 0.16, pairs are read as labels whatever `indexing_type` is.
    """

    def __init__(
        self, features: Any = None, n_jobs: int = 1, indexing_type: str = "label", **kwargs: Any
    ) -> None:
        self.features: list[Any] = []
        self.add([] if features is None else features)
        self.n_jobs = (os.cpu_count() or 1) if n_jobs == -1 else n_jobs
        self.indexing_type = indexing_type
        if isinstance(features, pd.Index):
            warnings.warn("Compare takes features. Give the pairs to compute.", DeprecationWarning, 2)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"

    def add(self, model: Any) -> None:
        """Adds a feature, or a list of them."""
        self.features += model if isinstance(model, list) else [model]

    def compare_vectorized(
        self,
        comp_func: Callable[..., Any],
        labels_left: Any,
        labels_right: Any,
        *args: Any,
        label: Any = None,
        **kwargs: Any,
    ) -> None:
        """Adds `comp_func(*left_series, *right_series, *args, **kwargs)` as the feature `label`."""
        self.add(FunctionFeature(comp_func, labels_left, labels_right, args, kwargs, label))

    def compute(
        self, pairs: pd.MultiIndex, x: pd.DataFrame, x_link: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """The features for each pair of a record of `x` and one of `x_link`, or of two records of `x`."""
        require("pairs", pairs, pd.MultiIndex)
        if self.n_jobs < 1:
            raise SpecError(f"n_jobs is {self.n_jobs}. Give 1 or more, or -1 for every core.")
        if self.n_jobs == 1 or pairs.empty or all(map(_needs_no_chunks, self.features)):
            return self._compute(pairs, x, x_link)
        size = -(-len(pairs) // self.n_jobs)
        chunks = (pairs[start : start + size] for start in range(0, len(pairs), size))
        with ThreadPoolExecutor(self.n_jobs) as pool:
            parts = pool.map(lambda chunk: self._compute(chunk, x, x_link).reset_index(drop=True), chunks)
            return pd.concat(parts, ignore_index=True).set_axis(pairs)

    def _compute(
        self, pairs: pd.MultiIndex, x: pd.DataFrame, x_link: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        start = time.perf_counter()
        left, right = _sides(pairs, x, x_link)
        results = [(_evaluate(feature, left, right), feature.label) for feature in self.features]
        table = _table(results, pairs)
        rl_logging.info("Compared %d pairs in %.2f s.", len(pairs), time.perf_counter() - start)
        return table

    def compare(self, *args: Any, **kwargs: Any) -> None:
        raise AttributeError("Compare has neither compare nor clear_memory. Add features and call compute.")

    clear_memory = compare


def _sides(pairs: pd.MultiIndex, x: pd.DataFrame, x_link: pd.DataFrame | None) -> tuple[Side, Side]:
    left = Side(require("x", x, pd.DataFrame), pairs, 0)
    return left, Side(x if x_link is None else require("x_link", x_link, pd.DataFrame), pairs, 1)


def _reads_columns(feature: Any) -> bool:
    """False for a user's feature, and for a subclass of ours that overrides a hook and so expects Series."""
    return all(
        getattr(getattr(feature, hook, None), "__func__", None) is getattr(ColumnFeature, hook)
        for hook in ("_compute", "_compute_vectorized")
    )


def _needs_no_chunks(feature: Any) -> bool:
    return _reads_columns(feature) and not feature._depends_on_other_pairs


def _series(side: Side, labels: Any) -> tuple[Any, ...]:
    if isinstance(labels, list) and not labels:
        return (pd.DataFrame(index=side.pairs, columns=side.frame.columns[:0]),)
    return tuple(column.series() for column in side.columns(labels))


def _evaluate(feature: Any, left: Side, right: Side) -> Any:
    on_left, on_right = feature.labels_left, feature.labels_right
    if _reads_columns(feature):
        return feature._compute_columns(*left.columns(on_left), *right.columns(on_right))
    return feature._compute(_series(left, on_left), _series(right, on_right))


def _flatten(results: Iterable[tuple[Any, Any]]) -> Iterator[tuple[Any, Any]]:
    """Each single column in the results, with its label or None."""
    for result, label in results:
        if isinstance(result, tuple):
            labels = (
                label
                if pd.api.types.is_list_like(label)
                else [label] * (1 if label is not None else len(result))
            )
            yield from _flatten(zip(result, labels, strict=False))
        elif not isinstance(result, pd.Series | pd.DataFrame | np.ndarray) or result.ndim not in (1, 2):
            kind = type(result).__name__
            raise InputError(f"A feature gave a {kind}. Return a Series, a DataFrame or a 1-D or 2-D array.")
        elif result.ndim == 1:
            yield result, label
        else:
            frame = pd.DataFrame(result)
            labels = [None] * frame.shape[1] if label is None else frame.set_axis(label, axis=1).columns
            yield from zip((column for _, column in frame.items()), labels, strict=True)


def _table(results: Iterable[tuple[Any, Any]], pairs: pd.MultiIndex) -> pd.DataFrame:
    """Results side by side, by position. A column without a label is named by its number."""
    columns, labels = {}, []
    for number, (values, label) in enumerate(_flatten(results)):
        if isinstance(values, pd.Series):
            values = values.array if values.dtype != object else pd.Series(values.array, pairs, dtype=object)
        columns[number] = values
        labels.append(number if label is None else label)
    if not columns:
        raise SpecError("This Compare has no feature. Call exact, string or add first.")
    table = pd.DataFrame(columns, index=pairs, copy=False)
    table.columns = labels
    return table
