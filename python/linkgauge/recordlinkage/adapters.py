"""Mixins that make a classifier of another library's model, which the class keeps in `kernel`."""

import importlib
from typing import Any

from linkgauge.base.errors import InputError, SpecError


class NotFittedError(SpecError, AttributeError):
    """Stands in for scikit-learn's error of this name where that is not installed."""


def not_fitted(classifier: object) -> Exception:
    try:
        error = import_sklearn("exceptions").NotFittedError
    except ImportError:
        error = NotFittedError
    return error(f"{type(classifier).__name__} has learned nothing so far. Call fit first.")


def import_sklearn(module: str) -> Any:
    try:
        return importlib.import_module(f"sklearn.{module}")
    except ModuleNotFoundError as error:
        raise ImportError("This classifier needs scikit-learn: pip install 'linkgauge[sklearn]'.") from error


class SKLearnAdapter:
    """For a scikit-learn model: `class Mine(SKLearnAdapter, BaseClassifier)`."""

    kernel: Any

    classifier = property(lambda self: self.kernel, lambda self, model: setattr(self, "kernel", model))

    def _fit(self, features: Any, y: Any = None) -> None:
        labels = [] if y is None else [y]
        self.kernel.fit(features, *labels)

    def _predict(self, features: Any) -> Any:
        return self.kernel.predict(features)

    def _prob_match(self, features: Any) -> Any:
        chances = self.kernel.predict_proba(features)
        by_label = dict(zip(self.kernel.classes_, chances.T, strict=True))
        if 1 not in by_label:
            raise InputError("The model has seen no match. Fit it on pairs that include some of match_index.")
        return by_label[1]


class KerasAdapter:
    """Out of scope. This name exists to say so."""

    def __new__(cls, *args: Any, **kwargs: Any) -> "KerasAdapter":
        raise NotImplementedError("linkgauge has no Keras adapter. Use the recordlinkage package for it.")
