"""What goes wrong when a person is written into a file."""

import string
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray


def _mistype(rng: np.random.Generator, values: pl.Series, *, alphabet: str) -> pl.Series:
    """Change, add, drop or swap one character of each value."""
    size = len(values)
    slips = pl.DataFrame(
        {
            "text": values,
            "at": rng.integers(values.str.len_chars().to_numpy()),
            "key": pl.Series(list(alphabet)).gather(rng.integers(len(alphabet), size=size)),
            "slip": rng.integers(4, size=size),
        }
    )
    text, at, key, slip = pl.col("text"), pl.col("at"), pl.col("key"), pl.col("slip")
    here, following = text.str.slice(at, 1), text.str.slice(at + 1, 1)
    typed = (
        pl.when(slip == 0)
        .then(key + following)
        .when(slip == 1)
        .then(here + key + following)
        .when(slip == 2)
        .then(following)
        .otherwise(following + here)
    )
    return slips.select(
        (text.str.slice(0, at) + typed + text.str.slice(at + 2)).str.to_titlecase()
    ).to_series()


def _misdate(rng: np.random.Generator, dates: pl.Series) -> pl.Series:
    """Get the year, month or day wrong, or swap month and day. The result is still a date."""
    size = len(dates)
    year, month, day = (part.to_numpy() for part in (dates.dt.year(), dates.dt.month(), dates.dt.day()))
    slip = rng.integers(4, size=size)
    swapped = (slip == 0) & (day <= 12)
    year = np.where(slip == 1, year + rng.choice([-10, -2, -1, 1], size), year)
    month, day = np.where(swapped, day, month), np.where(swapped, month, day)
    month = np.where(slip == 2, rng.integers(1, 13, size), month)
    day = np.where((slip == 3) | ((slip == 0) & ~swapped), rng.integers(1, 32, size), day)
    last_day = pl.date("year", "month", 1).dt.days_in_month()
    parts = pl.DataFrame({"year": year, "month": month, "day": day})
    return parts.select(pl.date("year", "month", pl.min_horizontal("day", last_day))).to_series()


class _Rates(NamedTuple):
    """The chance, per record, of each kind of error in a field."""

    replaced: float  # by someone else's value: a new name, a move, a wrong tick
    blank: float
    typo: float = 0.0
    mistype: Callable[[np.random.Generator, pl.Series], pl.Series] | None = None


_misspell = partial(_mistype, alphabet=string.ascii_lowercase)
_RATES = {
    "first_name": _Rates(replaced=0.01, blank=0.01, typo=0.05, mistype=_misspell),
    "surname": _Rates(replaced=0.015, blank=0.005, typo=0.05, mistype=_misspell),
    "birth_date": _Rates(replaced=0.005, blank=0.015, typo=0.03, mistype=_misdate),
    "sex": _Rates(replaced=0.008, blank=0.01),
    "postcode": _Rates(
        replaced=0.06, blank=0.015, typo=0.01, mistype=partial(_mistype, alphabet=string.digits)
    ),
    "country": _Rates(replaced=0.03, blank=0.03),
}


def record(
    rng: np.random.Generator, people: pl.DataFrame, who: NDArray[np.intp], errors: float
) -> pl.DataFrame:
    """A record of each person in `who`. Errors are independent between records and between fields."""

    def struck(rate: float) -> NDArray[np.intp]:
        return np.flatnonzero(rng.random(len(who)) < rate * errors)

    columns = {}
    for field, rates in _RATES.items():
        source = who.copy()
        replaced = struck(rates.replaced)
        source[replaced] = rng.integers(len(people), size=len(replaced))
        values = people[field].gather(source)
        if rates.mistype and len(typos := struck(rates.typo)):
            values.scatter(typos, rates.mistype(rng, values.gather(typos)))
        columns[field] = values.scatter(struck(rates.blank), None).cast(pl.String)
    return pl.DataFrame(columns)
