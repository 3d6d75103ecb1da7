"""The classes that users extend with their own indexers, features and classifiers."""

import warnings
from abc import ABCMeta, abstractmethod
from collections.abc import Hashable
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from linkgauge.base.errors import InputError, SpecError
from linkgauge.recordlinkage import rl_logging
from linkgauge.recordlinkage.config import get_option
from linkgauge.recordlinkage.features import BaseCompare, BaseCompareFeature
from linkgauge.recordlinkage.pair_codes import pair_keys, select, union
from linkgauge.recordlinkage.utils import listify

__all__ = ["BaseClassifier", "BaseCompare", "BaseCompareFeature", "BaseIndex", "BaseIndexAlgorithm"]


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
            raise SpecError("No algorithms given. Call block, full or another indexer first.")
        pairs = reduce(union, (algorithm.index(x, x_link) for algorithm in self.algorithms))
        rl_logging.info("indexing - %d pairs", len(pairs))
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
        pairs = self._link_index(df_a, df_a)
        return select(pairs, pairs.codes[0] > pairs.codes[1])

    def _make_index_names(self, name1: Hashable, name2: Hashable) -> list[Hashable]:
        if name1 is not None and name1 == name2:
            return [f"{name1}{suffix}" for suffix in self.suffixes]
        return [name1, name2]

    def fit(self) -> None:
        raise AttributeError("An indexer has nothing to fit. Call index.")

    def index(self, x: Any, x_link: pd.DataFrame | None = None) -> pd.MultiIndex:
        """Candidate pairs within `x`, or between `x` and `x_link`."""
        if x is None:
            raise InputError("provide at least one dataframe")
        frames = listify(x) if x_link is None else [x, x_link]
        if self.verify_integrity and not all(frame.index.is_unique for frame in frames):
            raise InputError("index of DataFrame is not unique. Give each record its own label.")
        pairs = self._dedup_index(*frames) if len(frames) == 1 else self._link_index(*frames)
        pairs.names = self._make_index_names(frames[0].index.name, frames[-1].index.name)
        return pairs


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
        if not isinstance(match_index, pd.MultiIndex):
            raise InputError(f"match_index is a {type(match_index).__name__}. Give a pandas.MultiIndex.")
        if not isinstance(comparison_vectors.index, pd.MultiIndex):
            raise InputError("The comparison vectors must be indexed by pairs, as Compare returns them.")
        pairs, matches = pair_keys(comparison_vectors.index, match_index)
        is_match = pd.Index(pairs, copy=False).isin(matches)
        self._fit(self._features(comparison_vectors), is_match.astype(np.int64))

    def fit_predict(self, comparison_vectors: pd.DataFrame, match_index: pd.MultiIndex | None = None) -> Any:
        self.fit(comparison_vectors, match_index)
        return self.predict(comparison_vectors)

    def predict(self, comparison_vectors: pd.DataFrame) -> Any:
        """The predicted matches, in the form that the option `classification.return_type` names."""
        result = self._predict(self._features(comparison_vectors))
        self._post_predict(result)
        return self._return_result(result, comparison_vectors)

    def prob(self, comparison_vectors: pd.DataFrame, return_type: str | None = None) -> pd.Series:
        """The probability that each pair is a match."""
        if return_type is not None:
            warnings.warn("return_type is ignored: prob returns a Series.", DeprecationWarning, stacklevel=2)
        probabilities = self._prob_match(self._features(comparison_vectors))
        return pd.Series(probabilities, index=comparison_vectors.index, copy=False)

    def _return_result(self, result: Any, comparison_vectors: Any = None) -> Any:
        form = get_option("classification.return_type")
        if form == "index":
            return select(comparison_vectors.index, result)
        if result.dtype == bool:
            result = result.astype(np.int64)
        if form == "series":
            return pd.Series(result, index=comparison_vectors.index, name="classification")
        return result
