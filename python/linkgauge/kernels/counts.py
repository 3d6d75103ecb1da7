"""Each record's number of links under an equality rule."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl

from linkgauge.base import _core, validate
from linkgauge.base.arrays import Codes, Integers
from linkgauge.base.errors import SpecError


def count_links(
    a: npt.ArrayLike,
    b: npt.ArrayLike | None = None,
    *,
    keys: Sequence[Sequence[int]] | None = None,
    missing: Any = None,
) -> Integers:
    """For each record of `a`, how many records of `b` agree with it, or without `b`, how many others of `a`.

    `a` and `b` hold a value per record, or a row of values per record. Records agree if all columns are
    equal or, given `keys` as lists of column numbers, if all columns of any key are. None, NaN, NaT and the
    value `missing` never agree. No pair is listed, so large blocks cost no more than small ones.

    >>> count_links([7, 7, 7, 8, 0, 0], missing=0).tolist()
    [2, 2, 2, 0, 0, 0]
    """
    files = [_matrix("a", a)] if b is None else [_matrix("a", a), _matrix("b", b)]
    rows, width = files[0].shape
    if files[-1].shape[1] != width:
        raise SpecError(f"a has {width} columns and b has {files[-1].shape[1]}. They must be the same.")
    columns = [
        [validate.whole("Each column of a key", x, 0, width - 1) for x in validate.items("Each key", key)]
        for key in validate.items("keys", [range(width)] if keys is None else keys)
    ]
    codes = _codes([file for file in files if len(file)] or files[:1], missing)
    return _core.count_key_links(codes, columns, None if b is None else rows)[:rows].astype(np.int64)


def _matrix(name: str, given: npt.ArrayLike) -> npt.NDArray[Any]:
    wanted = f"{name} must hold a value for each record, or a row of values for each record."
    try:
        values = np.asarray(given)
    except ValueError as error:
        raise SpecError(wanted) from error
    if values.dtype.kind in "US" and not isinstance(given, np.ndarray):
        values = np.asarray(given, object)  # NumPy would turn a NaN among text into "nan".
    if values.ndim not in (1, 2):
        raise SpecError(wanted)
    return values[:, None] if values.ndim == 1 else values


def _codes(files: list[npt.NDArray[Any]], missing: Any) -> Codes:
    """Equal codes for equal values, and 0 for the missing."""
    if len({file.dtype.kind for file in files}) > 1:
        files = [file.astype(object) for file in files]  # A common NumPy type could round or make text.
    values = np.concatenate(files) if len(files) > 1 else files[0]
    codes: Codes
    if values.dtype.kind in "iu" and values.size and int(values.max()) - int(values.min()) < 2**32 - 1:
        codes = values.astype(np.uint32, order="C")
        codes -= np.uint32((int(values.min()) - 1) % 2**32)
    elif values.dtype.kind in "iuU":
        codes = pl.Series(values.ravel()).rank("dense").to_numpy().astype(np.uint32).reshape(values.shape)
    elif values.dtype.kind == "O":
        codes = _object_codes(values)
    else:
        codes = (np.unique(values.ravel(), return_inverse=True)[1] + 1).astype(np.uint32)
        codes = np.where(values == values, codes.reshape(values.shape), np.uint32(0)).copy(order="C")
    if missing is not None:
        if np.ndim(missing):
            raise SpecError(f"missing must be one value, not {missing!r}.")
        present = codes > 0
        codes[present] *= values[present] != missing
    return codes


def _object_codes(values: npt.NDArray[np.object_]) -> Codes:
    flat = values.ravel().tolist()
    try:
        # NaN and its kin do not equal themselves, and pandas' NA does not say.
        numbers = {
            value: code
            if value is not None and isinstance(same := value == value, bool | np.bool_) and same
            else 0
            for code, value in enumerate(dict.fromkeys(flat), 1)
        }
    except TypeError:
        raise SpecError("Keys must be numbers, text or dates.") from None
    return np.array([numbers[value] for value in flat], np.uint32).reshape(values.shape)
