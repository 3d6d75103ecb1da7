"""What scripts import from `recordlinkage.utils`."""

import warnings
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from linkgauge.base.arrays import Floats
from linkgauge.base.errors import InputError, SpecError


class LearningError(InputError):
    """A classifier cannot learn from these pairs."""


def require(name: str, value: Any, kind: type, error: type[Exception] = InputError) -> Any:
    if not isinstance(value, kind):
        raise error(f"{name} is of type {type(value).__name__}. Give a pandas {kind.__name__}.")
    return value


def as_floats(values: pd.Series) -> Floats:
    try:
        return values.to_numpy(float, na_value=np.nan)
    except ValueError:  # Its message quotes the value.
        raise InputError(f"Column {values.name!r} has values that are not numbers. Convert them.") from None


def listify(x: Any, none_value: Any = ()) -> Any:
    """A list of the labels in `x`, which is one label, several or None."""
    if x is None:
        return [] if none_value == () else none_value
    return list(x) if isinstance(x, list | tuple) else [x]


def get_length(x: Any) -> int:
    """The length of `x`, or `x` itself if it is a count."""
    return len(x) if hasattr(x, "__len__") else int(x)


def index_split(index: pd.Index, chunks: int) -> list[pd.Index]:
    """Cuts an index into consecutive parts whose lengths differ by at most one."""
    if chunks < 1:
        raise SpecError(f"chunks is {chunks}. Ask for at least one.")
    size, longer = divmod(len(index), int(chunks))
    starts = [part * size + min(part, longer) for part in range(int(chunks) + 1)]
    return [index[start:end] for start, end in pairwise(starts)]


def split_index(index: pd.Index, chunks: int) -> list[pd.Index]:
    warnings.warn("split_index is now called index_split.", DeprecationWarning, stacklevel=2)
    return index_split(index, chunks)
