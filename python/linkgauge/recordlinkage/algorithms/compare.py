"""Agreement of whole values and of dates."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linkgauge.base.errors import InputError, SpecError
from linkgauge.recordlinkage.columns import Column

CONFUSED_MONTHS = [(6, 7, 0.5), (7, 6, 0.5), (9, 10, 0.5), (10, 9, 0.5)]


def overwrite(series: pd.Series, where: NDArray[np.bool_], value: Any) -> pd.Series:
    """`series` with `value` at `where`, in a wider type if it needs one."""
    if not where.any():
        return series
    if series.dtype == np.float64 and type(value) in (int, float):
        return pd.Series(
            np.where(where, value, series.to_numpy()), series.index, name=series.name, copy=False
        )
    if not isinstance(series.dtype, np.dtype):
        try:
            return series.mask(where, value)
        except TypeError:  # Extension types, such as pandas 3's text, do not widen.
            series = series.astype(object)
    if series.dtype == object:
        values = series.to_numpy(copy=True)
        values[where] = value
        return pd.Series(values, series.index, dtype=object, name=series.name, copy=False)
    return series.mask(where, value)


def exact(left: Column, right: Column, agree: Any, disagree: Any, missing: Any) -> pd.Series:
    equal = _equal(left, right)
    if isinstance(agree, str) and agree == "value":
        scores = overwrite(left.series(), ~equal, disagree)
    else:
        scores = _choose(equal.view(np.uint8), [disagree, agree], left.index)
    return scores if missing == disagree else overwrite(scores, left.missing() | right.missing(), missing)


def dates(left: Column, right: Column, swap_month_day: Any, swap_months: Any, missing: Any) -> pd.Series:
    for values in left.values, right.values:
        if not pd.api.types.is_datetime64_dtype(values.dtype):
            raise InputError(f"Column {values.name!r} is {values.dtype}. Give datetimes without a time zone.")
    swaps = _month_swaps(swap_months)
    (year, month, day), (right_year, right_month, right_day) = _parts(left), _parts(right)
    outcome = _equal(left, right).astype(np.int16)
    # Only unequal dates of one year can be a slip, and they are few.
    near = np.flatnonzero((left.spread(year) == right.spread(right_year)) & (outcome == 0))
    a, b = left.rows[near], right.rows[near]
    month, day, right_month, right_day = month[a], day[a], right_month[b], right_day[b]
    slips = [((month == right_day) & (day == right_month), swap_month_day)] if swap_month_day else []
    slips += [((month == x) & (right_month == y) & (day == right_day), score) for x, y, score in swaps]
    scores: list[Any] = [0, 1]
    for found, score in slips:
        found = near[found]
        # A later slip replaces an earlier one, unless that scored as full agreement.
        outcome[found[outcome[found] != 1]] = 1 if score == 1 else len(scores)
        scores.append(score)
    outcome[left.missing() | right.missing()] = len(scores)
    return _choose(outcome, [*scores, missing], left.index)


def _month_swaps(swap_months: Any) -> list[tuple[Any, Any, Any]]:
    if swap_months == "default":
        return CONFUSED_MONTHS
    try:
        return [(left, right, score) for left, right, score in swap_months or []]
    except (TypeError, ValueError) as error:
        raise SpecError(f"swap_months is {swap_months!r}. Give triples such as [(6, 7, 0.5)].") from error


def _parts(column: Column) -> list[NDArray[np.int32]]:
    values = column.values.array
    return [np.nan_to_num(part).astype(np.int32) for part in (values.year, values.month, values.day)]


def _equal(left: Column, right: Column) -> NDArray[np.bool_]:
    x, y = left.values, right.values
    if all(isinstance(side.dtype, np.dtype) and side.dtype != object for side in (x, y)):
        return left.spread(x) == right.spread(y)
    try:
        codes, _ = pd.factorize(np.concatenate([x.to_numpy(object), y.to_numpy(object)]))
    except TypeError:  # Lists and sets can be compared but not hashed.
        return (left.series() == right.series()).to_numpy()
    codes = codes.astype(np.int32)
    own, other = codes[: len(x)], codes[len(x) :]
    return left.spread(own) == right.spread(np.where(other < 0, -2, other))


def _choose(outcome: NDArray[Any], scores: list[Any], index: pd.Index) -> pd.Series:
    """The score of each outcome, in the first score's type, widened only for scores that occur."""
    table = pd.Series(scores[0], index=range(len(scores)))
    for number, score in enumerate(scores[1:], 1):
        if type(score) is int and table.dtype in (np.int64, np.float64):
            table.array[number] = score
        elif (outcome == number).any():
            table = overwrite(table, np.arange(len(scores)) == number, score)
    return Column(table, outcome, index).series()


def _compare_exact(
    s1: Any, s2: Any, agree_value: Any = 1, disagree_value: Any = 0, missing_value: Any = 0
) -> pd.Series:
    return exact(Column.of(s1), Column.of(s2), agree_value, disagree_value, missing_value)


def _compare_dates(
    s1: Any, s2: Any, swap_month_day: Any = 0.5, swap_months: Any = "default", errors: str = "coerce"
) -> pd.Series:
    return dates(Column.of(s1), Column.of(s2), swap_month_day, swap_months, np.nan)
