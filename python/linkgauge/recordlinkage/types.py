"""Tests of an argument's type."""

import numpy as np
import pandas as pd
from pandas.api.types import (
    is_dict_like,
    is_hashable,
    is_iterator,
    is_list_like,
    is_named_tuple,
    is_number,
    is_re,
    is_re_compilable,
)

__all__ = [
    "is_dict_like", "is_hashable", "is_iterator", "is_list_like", "is_named_tuple", "is_number",
    "is_numpy_like", "is_pandas_2d_multiindex", "is_pandas_like", "is_pandas_multiindex", "is_re",
    "is_re_compilable", "is_sequence", "is_string_like",
]  # fmt: skip


def is_string_like(obj: object) -> bool:
    return isinstance(obj, str)


def is_sequence(x: object) -> bool:
    return is_list_like(x) and hasattr(x, "__len__")


def is_pandas_like(x: object) -> bool:
    return isinstance(x, pd.Series | pd.DataFrame)


def is_pandas_multiindex(x: object) -> bool:
    return isinstance(x, pd.MultiIndex)


def is_pandas_2d_multiindex(x: object) -> bool:
    return isinstance(x, pd.MultiIndex) and x.nlevels == 2


def is_numpy_like(x: object) -> bool:
    return isinstance(x, np.ndarray)
