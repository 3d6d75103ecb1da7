"""Text on its way from pandas to the kernels."""

import unicodedata
from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from linkgauge.base.errors import InputError


def as_list(values: pd.Series) -> list[Any]:
    """With None for every kind of missing value."""
    objects = values.to_numpy(object, copy=True)
    objects[pd.isna(objects)] = None
    return objects.tolist()


def as_frame(texts: Sequence[str | None]) -> pl.DataFrame:
    try:
        return pl.Series(texts, dtype=pl.String).to_frame()
    except TypeError:  # Its message quotes the value.
        raise TypeError("Some values are not text. Convert the column with astype('string').") from None


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    return "".join(part for part in unicodedata.normalize("NFKD", text) if not unicodedata.combining(part))


def map_text(
    s: pd.Series,
    change: Callable[[list[str]], list[str]],
    encoding: str = "utf-8",
    decode_error: str = "strict",
    missing: float | None = None,
) -> pd.Series:
    """Applies `change` to the distinct texts. Missing values stay as they are, unless `missing` is given."""
    s.str  # noqa: B018 (pandas raises its usual error here if the column is not text)
    values = s.to_numpy(object, copy=True)
    codes, distinct = pd.factorize(values)
    try:
        texts = [v.decode(encoding, decode_error) if isinstance(v, bytes) else v for v in distinct.tolist()]
    except UnicodeDecodeError:  # It carries the value.
        raise InputError(f"Column {s.name!r} is not {encoding}. Give encoding or decode_error.") from None
    is_text = np.array([isinstance(text, str) for text in texts], dtype=bool)
    changed = np.full(len(texts) + 1, np.nan, dtype=object)
    changed[:-1][is_text] = change(list(compress(texts, is_text)))
    if missing is not None:
        return pd.Series(changed[codes], index=s.index, name=s.name, dtype=object)
    dtype = s.dtype if isinstance(s.dtype, pd.StringDtype | pd.ArrowDtype) else object
    return pd.Series(np.where(codes < 0, values, changed[codes]), index=s.index, name=s.name, dtype=dtype)
