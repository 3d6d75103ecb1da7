"""Quality against known links. Links are a MultiIndex, or a Series or frame indexed by one.

The ratios also take a confusion matrix in place of both sets of links. A ratio of 0 to 0 is NaN.
"""

import math
from typing import Any

import numpy as np
import pandas as pd

from linkgauge.base.errors import InputError, SpecError
from linkgauge.recordlinkage.pair_codes import distinct, pair_keys, require_pairs
from linkgauge.recordlinkage.utils import get_length


def _pairs(links: Any) -> pd.MultiIndex:
    return require_pairs("links", links.index if isinstance(links, pd.DataFrame | pd.Series) else links)


def _overlap(links_true: Any, links_pred: Any) -> tuple[int, int, int, int]:
    """Distinct pairs in both, only true and only predicted; then the size of the union, with repeats."""
    sides = []
    for keys in pair_keys(_pairs(links_true), _pairs(links_pred)):
        keys.sort()
        sides.append((keys, distinct(keys)))
    (true, distinct_true), (predicted, distinct_predicted) = sides
    fewer = min(distinct_true, distinct_predicted, key=len)
    repeats = [np.searchsorted(keys, fewer, "right") - np.searchsorted(keys, fewer) for keys, _ in sides]
    shared = np.minimum(*repeats)
    both = int(np.count_nonzero(shared))
    either = len(true) + len(predicted) - int(shared.sum())
    return both, len(distinct_true) - both, len(distinct_predicted) - both, either


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan


def max_pairs(shape: Any) -> int:
    """The number of pairs within one file, or between a list of files. Each is a frame or its length."""
    sizes = [get_length(file) for file in (shape if isinstance(shape, list | tuple) else [shape])]
    return sizes[0] * (sizes[0] - 1) // 2 if len(sizes) == 1 else math.prod(sizes)


def full_index_size(*args: Any) -> int:
    """The number of pairs within one file, or between several."""
    return max_pairs(args[0] if len(args) == 1 else args)


def reduction_ratio(links_pred: Any, *total: Any) -> float:
    """The share of all pairs of the files `total` that are not candidates."""
    candidates, possible = get_length(links_pred), full_index_size(*total)
    if candidates > possible:
        raise InputError(f"{candidates} candidates cannot come from {possible} pairs. Give the whole files.")
    return 1 - _ratio(candidates, possible)


def true_positives(links_true: Any, links_pred: Any) -> int:
    return _overlap(links_true, links_pred)[0]


def false_negatives(links_true: Any, links_pred: Any) -> int:
    return _overlap(links_true, links_pred)[1]


def false_positives(links_true: Any, links_pred: Any) -> int:
    return _overlap(links_true, links_pred)[2]


def true_negatives(links_true: Any, links_pred: Any, total: Any) -> int:
    return get_length(total) - _overlap(links_true, links_pred)[3]


def confusion_matrix(links_true: Any, links_pred: Any, total: Any = None) -> Any:
    """[[TP, FN], [FP, TN]]. TN is NaN without `total`, which is all pairs or their number."""
    both, missed, false, either = _overlap(links_true, links_pred)
    return np.array([[both, missed], [false, math.nan if total is None else get_length(total) - either]])


def _cells(links_true: Any, links_pred: Any, total: Any) -> list[float]:
    if links_pred is None:
        if isinstance(links_true, pd.Index) or np.shape(links_true) != (2, 2):
            raise SpecError("Give true and predicted links, or a 2 by 2 confusion matrix.")
        return np.ravel(links_true).tolist()
    if total is None:
        raise SpecError("This measure counts true negatives. Give total, the number of all pairs.")
    return confusion_matrix(links_true, links_pred, total).ravel().tolist()


def precision(links_true: Any, links_pred: Any = None) -> float:
    tp, _, fp, _ = _cells(links_true, links_pred, 0)
    return _ratio(tp, tp + fp)


def recall(links_true: Any, links_pred: Any = None) -> float:
    tp, fn, _, _ = _cells(links_true, links_pred, 0)
    return _ratio(tp, tp + fn)


def fscore(links_true: Any, links_pred: Any = None) -> float:
    tp, fn, fp, _ = _cells(links_true, links_pred, 0)
    if not tp:
        return _ratio(0, fn + fp)
    right, found = tp / (tp + fp), tp / (tp + fn)
    return 2 * right * found / (right + found)


def accuracy(links_true: Any, links_pred: Any = None, total: Any = None) -> float:
    tp, fn, fp, tn = _cells(links_true, links_pred, total)
    return _ratio(tp + tn, tp + fn + fp + tn if links_pred is None else get_length(total))


def specificity(links_true: Any, links_pred: Any = None, total: Any = None) -> float:
    _, _, fp, tn = _cells(links_true, links_pred, total)
    return _ratio(tn, fp + tn)
