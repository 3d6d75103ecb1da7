"""The classes that users extend with their own indexers, features and classifiers."""

import warnings
from abc import ABCMeta, abstractmethod
from collections.abc import Callable
from contextlib import nullcontext
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from linkgauge.base import validate
from linkgauge.base.errors import InputError, SpecError
from linkgauge.recordlinkage import rl_logging
from linkgauge.recordlinkage.config import get_option, option_context
from linkgauge.recordlinkage.features import BaseCompare, BaseCompareFeature
from linkgauge.recordlinkage.pair_codes import pair_keys, require_pairs, select, union
from linkgauge.recordlinkage.utils import listify, require

__all__ = ["BaseClassifier", "BaseCompare", "BaseCompareFeature", "BaseIndex", "BaseIndexAlgorithm"]

_RETURN_TYPE = "classification.return_type"


class BaseIndex:
    """Pairs that any of several indexers finds."""

    def __init__(self, algorithms: Any = ()) -> None:
        self.algorithms: list[Any] = []
        self.add(algorithms)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"

    def add(self, model: Any) -> None:
        """Adds an indexer, or a list of them."""
        self.algorithms += listify(model)

    def index(self, x: pd.DataFrame, x_link: pd.DataFrame | None = None) -> pd.MultiIndex:
        """Candidate pairs within `x`, or between `x` and `x_link`."""
        if not self.algorithms:
            raise SpecError("This Index has no indexer. Call block, full or add first.")
        pairs = reduce(union, (algorithm.index(x, x_link) for algorithm in self.algorithms))
        rl_logging.info("Found %d candidate pairs.", len(pairs))
        return pairs


class BaseIndexAlgorithm:
    """An indexer. Define `_link_index`, and `_dedup_index` if one file has a shorter way."""

    name: str | None = None
    description: str | None = None

    def __init__(self, verify_integrity: bool = True, suffixes: tuple[str, str] = ("_1", "_2")) -> None:
        self.suffixes = suffixes
        self.verify_integrity = verify_integrity

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"

    def _link_index(self, df_a: pd.DataFrame, df_b: pd.DataFrame) -> pd.MultiIndex:
        raise NotImplementedError(f"{type(self).__name__} must define _link_index to link two files.")

    def _dedup_index(self, df_a: pd.DataFrame) -> pd.MultiIndex:
        both_ways = self._link_index(df_a, df_a)
        return select(both_ways, np.greater(*both_ways.codes))

    def fit(self) -> None:
        raise AttributeError("An indexer has nothing to fit. Call index.")

    def index(self, x: Any, x_link: pd.DataFrame | None = None) -> pd.MultiIndex:
        """Candidate pairs within `x`, or between `x` and `x_link`."""
        files = listify(x) if x_link is None else [x, x_link]
        if x is None or not files:
            raise InputError("There are no records to pair. Give a DataFrame as x.")
        for labels in (file.index for file in files):
            if self.verify_integrity and labels.has_duplicates:
                row = labels.duplicated().argmax()
                raise InputError(f"The record at position {row} repeats a label. Give each its own.")
        find = self._link_index if len(files) > 1 else self._dedup_index
        left, right = files[0].index.name, files[-1].index.name
        clash = left is not None and left == right
        return find(*files).set_names([f"{left}{end}" for end in self.suffixes] if clash else [left, right])


class BaseClassifier(metaclass=ABCMeta):
    """A classifier of comparison vectors. Define `_fit`, `_predict` and `_prob_match`, or use an adapter."""

    @abstractmethod
    def _fit(self, features: Any, y: Any = None) -> None: ...

    @abstractmethod
    def _predict(self, features: Any) -> Any: ...

    @abstractmethod
    def _prob_match(self, features: Any) -> Any: ...

    def _initialise_classifier(self, comparison_vectors: pd.DataFrame) -> None:  # noqa: B027
        """A hook that runs before fitting."""

    def _post_predict(self, result: Any) -> None:  # noqa: B027
        """A hook that runs after predicting."""

    def _features(self, comparison_vectors: pd.DataFrame) -> Any:
        return comparison_vectors.to_numpy()

    def learn(self, *args: Any, **kwargs: Any) -> Any:
        warnings.warn("learn is now called fit_predict.", DeprecationWarning, stacklevel=2)
        return self.fit_predict(*args, **kwargs)

    def fit(self, comparison_vectors: pd.DataFrame, match_index: pd.MultiIndex | None = None) -> None:
        """Trains on the vectors. A supervised classifier needs `match_index`, the true matches."""
        self._initialise_classifier(comparison_vectors)
        if match_index is None:
            self._fit(self._features(comparison_vectors))
            return
        index = require("The index of comparison_vectors", comparison_vectors.index, pd.MultiIndex)
        pairs, matches = pair_keys(index, require_pairs("match_index", match_index))
        is_match = pd.Index(pairs, copy=False).isin(matches)
        self._fit(self._features(comparison_vectors), is_match.astype(np.int64))

    def fit_predict(
        self,
        comparison_vectors: pd.DataFrame,
        match_index: pd.MultiIndex | None = None,
        *,
        return_type: str | None = None,
    ) -> Any:
        # Passed as the option, because a subclass's own predict need not take the keyword.
        with nullcontext() if return_type is None else option_context(_RETURN_TYPE, _form(return_type)):
            self.fit(comparison_vectors, match_index)
            return self.predict(comparison_vectors)

    def predict(self, comparison_vectors: pd.DataFrame, *, return_type: str | None = None) -> Any:
        """The predicted matches, in the form that `return_type` names, or else the option of that name."""
        form = get_option(_RETURN_TYPE) if return_type is None else _form(return_type)
        labels = self._predict(self._features(comparison_vectors))
        self._post_predict(labels)
        return _FORMS[form](labels, comparison_vectors)

    def prob(self, comparison_vectors: pd.DataFrame, return_type: str | None = None) -> pd.Series:
        """The probability that each pair is a match."""
        if return_type is not None:
            warnings.warn("prob always gives a Series. Drop return_type.", DeprecationWarning, stacklevel=2)
        probabilities = self._prob_match(self._features(comparison_vectors))
        return pd.Series(probabilities, index=comparison_vectors.index, copy=False)


def _form(return_type: str) -> str:
    warnings.warn(f"return_type is now the option {_RETURN_TYPE!r}.", DeprecationWarning, stacklevel=3)
    return validate.choice("return_type", return_type, _FORMS)


def _as_numbers(labels: Any) -> Any:
    return labels.astype(np.int64) if labels.dtype == bool else labels


_FORMS: dict[str, Callable[[Any, pd.DataFrame], Any]] = {
    "array": lambda labels, _: _as_numbers(labels),
    "index": lambda labels, vectors: select(vectors.index, labels),
    "series": lambda labels, vectors: pd.Series(_as_numbers(labels), vectors.index, name="classification"),
}
