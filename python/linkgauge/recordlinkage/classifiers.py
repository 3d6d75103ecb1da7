"""The classifiers. Those defined here wrap scikit-learn, and pass further keywords to its model."""

from typing import Any, NoReturn

import numpy as np
import pandas as pd

from linkgauge.recordlinkage.adapters import SKLearnAdapter, import_sklearn
from linkgauge.recordlinkage.base import BaseClassifier
from linkgauge.recordlinkage.fellegi_sunter import ECMClassifier, FellegiSunter, NaiveBayesClassifier

__all__ = [
    "ECMClassifier",
    "FellegiSunter",
    "KMeansClassifier",
    "LogisticRegressionClassifier",
    "NaiveBayesClassifier",
    "SVMClassifier",
]


class _WithoutProbabilities(SKLearnAdapter, BaseClassifier):
    def prob(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} gives no probabilities. Call predict.")


class SVMClassifier(_WithoutProbabilities):
    """A linear support vector machine."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.kernel = import_sklearn("svm").LinearSVC(*args, **kwargs)


class KMeansClassifier(_WithoutProbabilities):
    """Two clusters, fitted without labels or given by their centres."""

    def __init__(
        self, match_cluster_center: Any = None, nonmatch_cluster_center: Any = None, **kwargs: Any
    ) -> None:
        self.kernel = import_sklearn("cluster").KMeans(**{"n_clusters": 2, "n_init": 1, **kwargs})
        self.match_cluster_center = match_cluster_center
        self.nonmatch_cluster_center = nonmatch_cluster_center

    def _initialise_classifier(self, comparison_vectors: pd.DataFrame) -> None:
        self.kernel.init = np.repeat([[0.05], [0.95]], comparison_vectors.shape[1], axis=1)

    def _set_center(self, cluster: int, center: Any) -> None:
        if center is None:
            return
        if not hasattr(self.kernel, "cluster_centers_"):
            self.kernel.cluster_centers_ = np.full((2, len(center)), np.nan)
            self.kernel._n_threads = 1  # scikit-learn sets this in fit, and needs it in predict.
        self.kernel.cluster_centers_[cluster] = center

    @property
    def match_cluster_center(self) -> Any:
        return self.kernel.cluster_centers_[1]

    @match_cluster_center.setter
    def match_cluster_center(self, center: Any) -> None:
        self._set_center(1, center)

    @property
    def nonmatch_cluster_center(self) -> Any:
        return self.kernel.cluster_centers_[0]

    @nonmatch_cluster_center.setter
    def nonmatch_cluster_center(self, center: Any) -> None:
        self._set_center(0, center)


class LogisticRegressionClassifier(SKLearnAdapter, BaseClassifier):
    """Logistic regression, fitted to known matches or given by its coefficients and intercept."""

    def __init__(self, coefficients: Any = None, intercept: Any = None, **kwargs: Any) -> None:
        self.kernel = import_sklearn("linear_model").LogisticRegression(**kwargs)
        self.coefficients, self.intercept = coefficients, intercept

    @property
    def coefficients(self) -> Any:
        return self.kernel.coef_[0]

    @coefficients.setter
    def coefficients(self, value: Any) -> None:
        if value is None:
            vars(self.kernel).pop("coef_", None)
        else:
            self.kernel.coef_, self.kernel.classes_ = np.reshape(value, (1, -1)), np.array([0, 1])

    @property
    def intercept(self) -> Any:
        return self.kernel.intercept_[0]

    @intercept.setter
    def intercept(self, value: Any) -> None:
        if value is None:
            vars(self.kernel).pop("intercept_", None)
        else:
            self.kernel.intercept_ = np.reshape(value, 1)

    @property
    def params(self) -> dict[str, Any]:
        return {"coefficients": self.coefficients, "intercept": self.kernel.intercept_}

    @params.setter
    def params(self, value: dict[str, Any]) -> None:
        self.coefficients, self.intercept = value["coefficients"], value["intercept"]
