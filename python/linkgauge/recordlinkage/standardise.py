"""The former name of `preprocessing`. Its functions work, and warn."""

import warnings
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

import pandas as pd

from linkgauge.recordlinkage import preprocessing

__all__ = ["clean", "phonenumbers", "phonetic", "value_occurence"]

Arguments = ParamSpec("Arguments")


def _warning(function: Callable[Arguments, pd.Series]) -> Callable[Arguments, pd.Series]:
    @wraps(function, assigned=("__name__", "__qualname__", "__doc__"))  # pickle looks for it in this module.
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> pd.Series:
        warnings.warn("standardise is now called preprocessing.", DeprecationWarning, stacklevel=2)
        return function(*args, **kwargs)

    return call


clean = _warning(preprocessing.clean)
phonenumbers = _warning(preprocessing.phonenumbers)
phonetic = _warning(preprocessing.phonetic)
value_occurence = _warning(preprocessing.value_occurence)
