"""Tables of comparison outcomes, as the precision paper writes them: 1 agree, 0 disagree, -1 missing."""

import numpy as np
import numpy.typing as npt

from linkgauge.base import validate
from linkgauge.base.arrays import Floats, Patterns, row_numbers
from linkgauge.base.errors import SpecError

AGREE, DISAGREE, MISSING = range(3)


def distinct_patterns(levels: Patterns, weights: npt.ArrayLike) -> tuple[Patterns, Floats]:
    """Each different row once, with its total weight."""
    _, first, numbers = np.unique(row_numbers(levels), return_index=True, return_inverse=True)
    return levels[first], np.bincount(numbers, weights, len(first)).astype(float)


def read_outcomes(
    outcomes: npt.ArrayLike, weights: npt.ArrayLike | None, name: str
) -> tuple[Patterns, Floats]:
    """The distinct rows as levels `AGREE`, `DISAGREE` and `MISSING`, and the total weight of each."""
    table = validate.array("outcomes", outcomes, float)
    if table.ndim != 2 or not table.shape[1] or not np.isin(table, (1, 0, -1)).all():
        raise SpecError("outcomes needs a row per pair and a column per field, holding 1, 0 or -1 (missing).")
    given = np.ones(len(table)) if weights is None else validate.array(name, weights, float)
    if given.shape != table.shape[:1] or not (np.isfinite(given) & (given >= 0)).all():
        raise SpecError(f"{name} needs a finite number of at least 0 for each row of outcomes.")
    return distinct_patterns((1 - table).astype(np.uint8), given)
