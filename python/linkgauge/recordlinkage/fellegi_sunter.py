"""Two classes with independent fields, fitted from labels (naive Bayes) or without them (ECM)."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from linkgauge.base import validate
from linkgauge.base.arrays import Floats, Integers
from linkgauge.base.errors import SpecError
from linkgauge.estimators.pairwise_em import e_step, level_counts, m_step
from linkgauge.recordlinkage.adapters import not_fitted
from linkgauge.recordlinkage.base import BaseClassifier
from linkgauge.recordlinkage.patterns import Patterns, find_patterns
from linkgauge.recordlinkage.utils import LearningError


class Kernel:
    """Settings and fitted values, under scikit-learn's names. Row 0 is non-matches and row 1 matches."""

    classes_ = np.array([0, 1])
    class_log_prior_: Floats
    feature_log_prob_: Floats
    """A column for each level of each field."""
    levels_: list[Any]

    def __init__(self, **settings: Any) -> None:
        vars(self).update(settings)

    def cells(self, values: list[Any]) -> Integers:
        """Per pattern and field, the column of `feature_log_prob_`; -1 for a value that says nothing."""
        if len(values) != len(self.levels_):
            raise LearningError(f"Give the {len(self.levels_)} columns used in fit, not {len(values)}.")
        cells, start = [], 0
        for levels, column in zip(self.levels_, values, strict=True):
            found = np.searchsorted(levels, column).clip(max=len(levels) - 1)
            # In a field of two levels, whatever is not the upper counts as the lower.
            cells.append(np.where(levels[found] == column, start + found, start if len(levels) <= 2 else -1))
            start += len(levels)
        return np.column_stack(cells)

    def posterior(self, cells: Integers) -> Floats:
        padded = np.pad(self.feature_log_prob_, [(0, 0), (0, 1)])  # So that column -1 adds nothing.
        return e_step(cells, self.class_log_prior_, padded)[0]

    def set(self, prior: Floats, chances: Floats) -> None:
        with np.errstate(divide="ignore"):
            self.class_log_prior_, self.feature_log_prob_ = np.log(prior), np.log(chances)


def _by_level(formula: Callable[[Floats, Floats], Floats]) -> property:
    """A formula of log u and log m, as {column: {level: value}}."""

    def table(self: "FellegiSunter") -> dict[Any, dict[Any, float]]:
        fields, rest = self._fitted().levels_, iter(formula(*self.kernel.feature_log_prob_))
        labels = self._column_labels if self.use_col_names and self._column_labels else range(len(fields))
        return {label: {x: next(rest) for x in levels} for label, levels in zip(labels, fields, strict=True)}

    return property(table)


class FellegiSunter:
    """The fitted share of matches `p`; and m, u and their ratio, as {column: {level: value}}."""

    kernel: Any

    log_m_probs = _by_level(lambda _, log_m: log_m)
    log_u_probs = _by_level(lambda log_u, _: log_u)
    log_weights = _by_level(lambda log_u, log_m: log_m - log_u)
    m_probs = _by_level(lambda _, log_m: np.exp(log_m))
    u_probs = _by_level(lambda log_u, _: np.exp(log_u))
    weights = _by_level(lambda log_u, log_m: np.exp(log_m - log_u))

    def __init__(self, use_col_names: bool = True) -> None:
        self.use_col_names = use_col_names
        self._column_labels: list[Any] | None = None

    def _fitted(self) -> Kernel:
        if not hasattr(self.kernel, "feature_log_prob_"):
            raise not_fitted(self)
        return self.kernel

    @property
    def log_p(self) -> float:
        return self._fitted().class_log_prior_[1]

    @property
    def p(self) -> float:
        return np.exp(self.log_p)


class _PatternClassifier(FellegiSunter, BaseClassifier):
    def _initialise_classifier(self, comparison_vectors: pd.DataFrame) -> None:
        self._column_labels = list(getattr(comparison_vectors, "columns", []))

    def _features(self, comparison_vectors: pd.DataFrame) -> Any:
        return comparison_vectors  # One array of all columns would be a copy.

    def _learn_levels(self, vectors: Any) -> tuple[Patterns, Integers, Integers, Floats]:
        """The patterns; and of those that occur, the numbers, cells and counts."""
        if not len(vectors):
            raise LearningError("There are no pairs to learn from. Loosen the blocking.")
        patterns = find_patterns(vectors, self.kernel.binarize)
        counts = patterns.counts()
        seen = np.flatnonzero(counts)
        values = [column[seen] for column in patterns.values]
        self.kernel.levels_ = [np.unique(column) for column in values]
        return patterns, seen, self.kernel.cells(values), counts[seen]

    def _posterior(self, vectors: Any) -> tuple[Floats, Integers]:
        kernel = self._fitted()
        patterns = find_patterns(vectors, self.kernel.binarize)
        return kernel.posterior(kernel.cells(patterns.values)), patterns.numbers

    def _predict(self, features: Any) -> Any:
        posterior, numbers = self._posterior(features)
        return (posterior[1] > posterior[0])[numbers]

    def _prob_match(self, features: Any) -> Floats:
        posterior, numbers = self._posterior(features)
        return posterior[1][numbers]


class NaiveBayesClassifier(_PatternClassifier):
    """Learns m and u from known matches. `alpha` is added to each count; above `binarize`, a value is 1."""

    def __init__(
        self,
        binarize: float | None = None,
        alpha: float = 1e-4,
        use_col_names: bool = True,
        *,
        fit_prior: bool = True,
        class_prior: Any = None,
    ) -> None:
        super().__init__(use_col_names)
        self.kernel = Kernel(binarize=binarize, alpha=alpha, fit_prior=fit_prior, class_prior=class_prior)

    def _fit(self, features: Any, y: Any = None) -> None:
        kernel = self.kernel
        if y is None:
            raise TypeError("NaiveBayesClassifier learns from known matches. Give match_index.")
        if kernel.alpha < 0:
            raise SpecError(f"alpha is {kernel.alpha}. Give 0 or more.")
        alpha = max(kernel.alpha, 1e-10)
        if alpha != kernel.alpha:
            warnings.warn(f"alpha was raised to {alpha} to keep weights finite. Give more.", stacklevel=3)
        patterns, seen, cells, counts = self._learn_levels(features)
        matches = patterns.counts(y == 1)[seen]
        by_class = np.array([counts - matches, matches])
        sizes = kernel.class_count_ = by_class.sum(axis=1)
        kernel.feature_count_ = level_counts(cells, by_class, sum(map(len, kernel.levels_)))
        prior = sizes / sizes.sum() if kernel.fit_prior else np.full(2, 0.5)
        if kernel.class_prior is not None:
            prior = np.reshape(kernel.class_prior, 2)
        # recordlinkage adds two alphas to the total, however many levels a field has.
        kernel.set(prior, (kernel.feature_count_ + alpha) / (sizes[:, None] + 2 * alpha))


class ECMClassifier(_PatternClassifier):
    """Learns m and u without labels, by EM from the start `init`: 'jaro' (two levels a field) or 'random'.

    It stops after `max_iter` steps, or when no probability moves by more than `atol`.
    """

    def __init__(
        self,
        init: str = "jaro",
        binarize: float | None = None,
        max_iter: int = 100,
        atol: float | None = 1e-4,
        use_col_names: bool = True,
    ) -> None:
        super().__init__(use_col_names)
        self.kernel = Kernel(init=init, binarize=binarize, max_iter=max_iter, atol=atol)

    def _start(self) -> tuple[Floats, Floats]:
        fields = self.kernel.levels_
        if self.kernel.init == "random":
            # The global generator lets a script's np.random.seed fix the start. Sorting makes class 1 agree.
            draws = [np.sort(np.random.dirichlet(np.ones(len(levels)))) for levels in fields]  # noqa: NPY002
            return np.full(2, 0.5), np.hstack([[m[::-1], m] for m in draws])
        validate.choice("init", self.kernel.init, ["jaro", "random"])
        for column, levels in enumerate(fields):
            if len(levels) > 2:
                raise LearningError(
                    f"Column {column} has {len(levels)} levels, and init='jaro' starts from two. "
                    "Give binarize a threshold, or use init='random'."
                )
        agrees = np.concatenate([[False, True] if len(levels) == 2 else levels > 0 for levels in fields])
        return np.array([0.9, 0.1]), np.where(agrees, [[0.1], [0.9]], [[0.9], [0.1]])

    def _fit(self, features: Any, y: Any = None) -> None:
        if y is not None:
            raise TypeError("ECMClassifier learns without labels. Leave out match_index.")
        kernel = self.kernel
        _, _, cells, counts = self._learn_levels(features)
        prior, chances = self._start()
        kernel.set(prior, chances)
        values = np.append(prior, chances)
        for _ in range(kernel.max_iter):
            sizes, chances = m_step(cells, kernel.posterior(cells) * counts, chances.shape[1])
            if not sizes.all():
                break
            prior = sizes / counts.sum()
            kernel.set(prior, chances)
            before, values = values, np.append(prior, chances)
            if kernel.atol is not None and np.allclose(before, values, atol=kernel.atol):
                break
