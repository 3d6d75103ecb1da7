"""Names for the NumPy arrays that stages pass to each other."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

Rows: TypeAlias = npt.NDArray[np.uint32]
Codes: TypeAlias = npt.NDArray[np.uint32]
Bits: TypeAlias = npt.NDArray[np.uint64]
Floats: TypeAlias = npt.NDArray[np.floating[Any]]
Integers: TypeAlias = npt.NDArray[np.integer[Any]]
Mask: TypeAlias = npt.NDArray[np.bool_]
Patterns: TypeAlias = npt.NDArray[np.uint8]
"""A row per comparison pattern, and in it the level of each field."""

WeightArguments: TypeAlias = Sequence[tuple[Sequence[float], Floats, Sequence[float | None]]]
"""Per field, the weight of each level, the rarity of each code, and the usual rarity of each level."""
ComparedArrays: TypeAlias = tuple[Rows, Rows, Codes, Floats, Patterns, Integers]
"""Per pair, its rows, pattern number and rarity; then the levels of all patterns, flat, and their counts."""


def row_numbers(patterns: Patterns) -> Integers:
    """The same number for equal rows."""
    rows = np.ascontiguousarray(patterns, np.uint8).view(f"V{patterns.shape[1]}").ravel()
    return np.unique(rows, return_inverse=True)[1]
