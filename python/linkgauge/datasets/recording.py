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
_STREET_RATES = _Rates(replaced=0, blank=0.02, typo=0.04, mistype=_misspell)  # It moves with the postcode.
_PRONE_SHARE = 0.1
_PRONE_FACTOR = 5


def record(
    rng: np.random.Generator,
    people: pl.DataFrame,
    who: NDArray[np.intp],
    errors: float,
    *,
    dependent: bool,
    occasions: int = 1,
) -> pl.DataFrame:
    """A record of each person in `who`.

    If `dependent`, errors cluster in some records, and relatives who are recorded on the same one of the
    `occasions` have the same address. Otherwise only postcode and street go wrong together, by a move.
    """
    scale = errors * (_proneness(rng, len(who)) if dependent else np.ones(len(who)))
    columns, sources = {}, {}
    for field, rates in _RATES.items():
        if dependent and field == "postcode":
            source = _move_households(rng, people, who, rates.replaced * errors, occasions)
        else:
            source = who.copy()
            replaced = _struck(rng, rates.replaced * scale)
            source[replaced] = rng.integers(len(people), size=len(replaced))
        sources[field] = source
        columns[field] = _write_down(rng, people[field].gather(source), rates, scale)
    streets = people["street"].gather(sources["postcode"])
    return pl.DataFrame(columns | {"street": _write_down(rng.spawn(1)[0], streets, _STREET_RATES, scale)})


def _proneness(rng: np.random.Generator, size: int) -> NDArray[np.float64]:
    """Each record's multiple of the error rates. The mean is 1, so errors cluster without growing."""
    mean = 1 + _PRONE_SHARE * (_PRONE_FACTOR - 1)
    return np.where(rng.random(size) < _PRONE_SHARE, _PRONE_FACTOR, 1) / mean


def _move_households(
    rng: np.random.Generator, people: pl.DataFrame, who: NDArray[np.intp], rate: float, occasions: int
) -> NDArray[np.intp]:
    """For each record, the person whose address it shows."""
    stay = people["household"].to_numpy()[who] * occasions + rng.integers(occasions, size=len(who))
    moved = rng.random(len(people) * occasions) < rate
    return np.where(moved[stay], rng.integers(len(people), size=len(moved))[stay], who)


def _write_down(
    rng: np.random.Generator, values: pl.Series, rates: _Rates, scale: NDArray[np.float64]
) -> pl.Series:
    """The values as text, with typos and blanks."""
    if rates.mistype and len(typos := _struck(rng, rates.typo * scale)):
        values.scatter(typos, rates.mistype(rng, values.gather(typos)))
    return values.scatter(_struck(rng, rates.blank * scale), None).cast(pl.String)


def _struck(rng: np.random.Generator, chances: NDArray[np.float64]) -> NDArray[np.intp]:
    return np.flatnonzero(rng.random(len(chances)) < chances)
