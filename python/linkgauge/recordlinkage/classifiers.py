"""The classifiers. Those defined here wrap scikit-learn, and pass further keywords to its model."""

from typing import Any, NoReturn

import numpy as np
import pandas as pd

from linkgauge.recordlinkage.adapters import SKLearnAdapter, import_sklearn
from linkgauge.recordlinkage.base import BaseClassifier
from linkgauge.recordlinkage.fellegi_sunter import ECMClassifier, FellegiSunter, NaiveBayesClassifier
from linkgauge.recordlinkage.utils import as_floats

__all__ = [
    "ECMClassifier",
    "FellegiSunter",
    "KMeansClassifier",
    "LogisticRegressionClassifier",
    "NaiveBayesClassifier",
    "SVMClassifier",
]


class _FittedRow:
    """A row of one of the model's fitted arrays. Assigning it takes the place of fitting.

    `needs` is what else scikit-learn sets in fit and reads in predict.
    """

    def __init__(self, array: str, shape: tuple[int, ...], row: int = 0, **needs: Any) -> None:
        self.array, self.shape, self.row, self.needs = array, shape, row, needs

    def __get__(self, classifier: Any, owner: type) -> Any:
        return self if classifier is None else getattr(classifier.kernel, self.array)[self.row]

    def __set__(self, classifier: Any, value: Any) -> None:
        fitted, rows = vars(classifier.kernel), self.shape[0]
        if rows == 1:
            fitted.pop(self.array, None)
        if value is not None:
            blank = np.full(rows * np.size(value), np.nan).reshape(self.shape)
            fitted.setdefault(self.array, blank)[self.row : self.row + 1] = np.ravel(value)
            fitted.update(self.needs)


class _OnNumbers(SKLearnAdapter, BaseClassifier):
    def _features(self, comparison_vectors: pd.DataFrame) -> Any:
        features = super()._features(comparison_vectors)
        if features.dtype != object:
            return features
        # scikit-learn would convert them too, but its error quotes the value.
        return np.column_stack([as_floats(column) for _, column in comparison_vectors.items()])


class _WithoutProbabilities(_OnNumbers):
    def prob(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} gives no probabilities. Call predict.")


class SVMClassifier(_WithoutProbabilities):
    """A linear support vector machine."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.kernel = import_sklearn("svm").LinearSVC(*args, **kwargs)


class KMeansClassifier(_WithoutProbabilities):
    """Two clusters, fitted without labels or given by their centres."""

    nonmatch_cluster_center = _FittedRow("cluster_centers_", (2, -1), 0, _n_threads=1)
    match_cluster_center = _FittedRow("cluster_centers_", (2, -1), 1, _n_threads=1)

    def __init__(
        self, match_cluster_center: Any = None, nonmatch_cluster_center: Any = None, **kwargs: Any
    ) -> None:
        self.kernel = import_sklearn("cluster").KMeans(**{"n_clusters": 2, "n_init": 1, **kwargs})
        self.match_cluster_center = match_cluster_center
        self.nonmatch_cluster_center = nonmatch_cluster_center

    def _initialise_classifier(self, comparison_vectors: pd.DataFrame) -> None:
        # Starting near "nothing agrees" and "everything agrees" makes cluster 1 the matches.
        self.kernel.init = np.outer([0.05, 0.95], np.ones(comparison_vectors.shape[1]))


class LogisticRegressionClassifier(_OnNumbers):
    """Logistic regression, fitted to known matches or given by its coefficients and intercept."""

    coefficients = _FittedRow("coef_", (1, -1), classes_=np.array([0, 1]))
    intercept = _FittedRow("intercept_", (1,))

    def __init__(self, coefficients: Any = None, intercept: Any = None, **kwargs: Any) -> None:
        self.kernel = import_sklearn("linear_model").LogisticRegression(**kwargs)
        self.coefficients, self.intercept = coefficients, intercept

    @property
    def params(self) -> dict[str, Any]:
        return {"coefficients": self.coefficients, "intercept": self.intercept}

    @params.setter
    def params(self, value: dict[str, Any]) -> None:
        self.coefficients, self.intercept = value["coefficients"], value["intercept"]
