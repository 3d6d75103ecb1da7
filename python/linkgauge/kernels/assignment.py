"""One-to-one assignment of weighted pairs."""

import math

import numpy as np
import numpy.typing as npt

from linkgauge.base import _core, validate
from linkgauge.base.arrays import Integers, Rows
from linkgauge.base.errors import SpecError
from linkgauge.spec.passes import ASSIGNMENTS


def assign(
    a: npt.ArrayLike,
    b: npt.ArrayLike,
    weights: npt.ArrayLike,
    *,
    method: str = "greedy",
    min_weight: float = -math.inf,
    seed: int = 1,
) -> Integers:
    """Choose pairs above `min_weight` so that no record is used twice. Returns their positions, best first.

    `a` and `b` name the two records of each pair. "greedy" takes the heaviest pair first and settles ties at
    random. "optimal" finds the greatest total weight; under a negative cut-off, the total weight above it.
    """
    validate.choice("method", method, ASSIGNMENTS)
    min_weight, seed = validate.number("min_weight", min_weight), validate.whole("seed", seed)
    a, b, weights = np.asarray(a), np.asarray(b), validate.array("weights", weights, float)
    if not a.shape == b.shape == weights.shape or weights.ndim != 1:
        raise SpecError("a, b and weights must be flat arrays of one length.")
    if not (weights < math.inf).all():
        raise SpecError("weights must not be NaN or infinite.")
    usable = np.flatnonzero(weights > min_weight)
    rows_a, rows_b, weights = _numbered(a[usable]), _numbered(b[usable]), weights[usable]
    if method == "greedy":
        return usable[_core.assign_greedy(rows_a, rows_b, weights, (True, True), seed)]
    floor = min(min_weight, 0.0) if math.isfinite(min_weight) else 0.0
    chosen = _core.assign_optimal(rows_a, rows_b, weights - floor)
    return usable[chosen[np.argsort(-weights[chosen], kind="stable")]]


def _numbered(records: npt.NDArray[np.generic]) -> Rows:
    """Small row numbers as they are, and any other names by rank."""
    if records.dtype.kind in "iu" and len(records):
        numbers: Integers = np.asarray(records)
        if numbers.min() >= 0 and numbers.max() < 8 * len(numbers) + 10_000_000:
            return numbers.astype(np.uint32)
    return np.unique(records, return_inverse=True)[1].astype(np.uint32)
