"""The experiment of Dasylva and Goussanou: a census of surnames and birth dates, with duplicate records."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from linkgauge.base import validate
from linkgauge.base.arrays import Floats, Integers
from linkgauge.base.errors import InputError
from linkgauge.datasets import names
from linkgauge.datasets.names import Vocabulary
from linkgauge.tables.read import Source, describe, read_table

CENSUS_YEAR, OLDEST = 2010, 150
RARE_NAMES, RARE_SHARE = 300_000, 0.099
"""Published tables leave out the rarest surnames."""
SURNAME_ERRORS, MISSPELT_SHARE, MISSPELLINGS = 0.02, 0.9, 32
DATE_ERRORS = 0.03
STRATA = (-6, -5, -4, -3)

_MONTH_DAYS = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
_MONTH_STARTS = _MONTH_DAYS.cumsum() - _MONTH_DAYS
_MONTH = np.repeat(np.arange(12), _MONTH_DAYS)
_DAY = np.arange(365) - _MONTH_STARTS[_MONTH]


@dataclass(frozen=True)
class DuplicatesStudy:
    """One census as integer codes, a value per record. Two values are equal only if their codes are."""

    person: Integers
    surname: Integers
    birth_date: Integers
    stratum: Integers
    """The floor of log10 of the recorded surname's share of the population, clipped to -6..-3."""
    listed_names: pl.Series

    def records(self) -> pl.DataFrame:
        """As text and dates. Names outside the table, and misspellings, are marked by a number."""
        listed = len(self.listed_names)
        variant, name = np.divmod(self.surname, listed + RARE_NAMES)
        rare = "RARE#" + pl.int_range(RARE_NAMES, eager=True).cast(pl.String)
        marks = pl.Series(["", *(f"#{number + 1}" for number in range(MISSPELLINGS))])
        age, day = np.divmod(self.birth_date, 365)
        return pl.select(
            id=np.arange(len(self.person)),
            surname=pl.concat([self.listed_names, rare]).gather(name) + marks.gather(variant),
            birth_date=pl.date(
                *(pl.lit(pl.Series(x)) for x in (CENSUS_YEAR - age, _MONTH[day] + 1, _DAY[day] + 1))
            ),
            stratum=self.stratum,
            person=self.person,
        )


class Census:
    """A population to draw censuses from, given tables of `name` and `count`, and of `age` and `count`.

    Without them, made-up surnames follow a Zipf-Mandelbrot law, and ages are even to 55 and then thin out.
    """

    def __init__(self, surnames: Source | None = None, ages: Source | None = None) -> None:
        listed = names.surnames() if surnames is None else _read_counts(surnames, "surnames", "name")
        self._names = listed.values
        rare = np.full(RARE_NAMES, RARE_SHARE / RARE_NAMES)
        self._shares = np.concatenate([(1 - RARE_SHARE) * np.diff(listed.edges), rare])
        self._strata = np.digitize(self._shares, 10.0 ** np.array(STRATA[1:])) + STRATA[0]
        self._ages = _age_shares(ages)

    def draw(self, people: int = 1_000_000, delta: float = 0.02, seed: int = 1) -> DuplicatesStudy:
        """A share `delta` of people have a second record. Each record gets errors of its own."""
        people, delta = validate.whole("people", people, 1, 100_000_000), validate.share("delta", delta)
        rng = np.random.default_rng(validate.whole("seed", seed))
        person = np.concatenate([np.arange(people), np.flatnonzero(rng.random(people) < delta)])
        surname = _sample(rng, self._shares, people)[person]
        birth_date = (365 * _sample(rng, self._ages, people) + rng.integers(365, size=people))[person]

        wrong = np.flatnonzero(rng.random(len(person)) < SURNAME_ERRORS)
        misspelt = surname[wrong] + len(self._shares) * rng.integers(1, MISSPELLINGS + 1, len(wrong))
        other = _sample(rng, self._shares, len(wrong))
        surname[wrong] = np.where(rng.random(len(wrong)) < MISSPELT_SHARE, misspelt, other)
        wrong = np.flatnonzero(rng.random(len(person)) < DATE_ERRORS)
        birth_date[wrong] = _misdate(rng, birth_date[wrong], len(self._ages))

        stratum = np.append(self._strata, STRATA[0]).take(surname, mode="clip")  # Misspellings are rare.
        return DuplicatesStudy(person, surname, birth_date, stratum, self._names)


def duplicates_study(
    people: int = 1_000_000,
    delta: float = 0.02,
    seed: int = 1,
    *,
    surnames: Source | None = None,
    ages: Source | None = None,
) -> DuplicatesStudy:
    """One census. For many, make a `Census` once and draw from it."""
    return Census(surnames, ages).draw(people, delta, seed)


def _sample(rng: np.random.Generator, shares: Floats, size: int) -> Integers:
    """Independent draws. Shuffling multinomial counts is quicker than a search for each."""
    return rng.permutation(np.repeat(np.arange(len(shares)), rng.multinomial(size, shares / shares.sum())))


def _misdate(rng: np.random.Generator, dates: Integers, years: int) -> Integers:
    """Change the year, the month or the day. A day that the new month lacks becomes its last."""
    age, day_of_year = np.divmod(dates, 365)
    month, day = _MONTH[day_of_year], _DAY[day_of_year]
    part = rng.integers(3, size=len(dates))

    def changed(values: Integers, choices: int | Integers) -> Integers:
        return np.asarray((values + rng.integers(1, choices, len(dates))) % choices)

    age = np.where(part == 0, changed(age, max(years, 2)), age)
    month = np.where(part == 1, changed(month, 12), month)
    length = _MONTH_DAYS[month]
    day = np.where(part == 2, changed(day, length), np.minimum(day, length - 1))
    return np.asarray(365 * age + _MONTH_STARTS[month] + day)


def _age_shares(ages: Source | None) -> Floats:
    if ages is None:
        return np.interp(np.arange(101), [55, 95, 100], [1, 0.03, 0.01])
    table = _read_counts(ages, "ages", "age")
    years = table.values.cast(pl.Float64, strict=False).to_numpy()
    if not np.isin(years, np.arange(OLDEST + 1)).all():
        raise InputError(f"Each age in {describe(ages, 'ages')} must be a whole number from 0 to {OLDEST}.")
    return np.bincount(years.astype(int), np.diff(table.edges)).astype(float)


def _read_counts(source: Source, name: str, column: str) -> Vocabulary:
    table = read_table(source, name=name, columns=[column, "count"]).select(
        pl.col(column).cast(pl.String), pl.col("count").cast(pl.Float64, strict=False)
    )
    counts = table["count"].to_numpy()
    if table[column].has_nulls() or not (np.isfinite(counts).all() and (counts >= 0).all() and counts.any()):
        raise InputError(
            f"Each row of {describe(source, name)} needs its {column} and a count of 0 or more, "
            "and some count must be above 0."
        )
    totals = table.group_by(column, maintain_order=True).sum()
    return Vocabulary.weighted(totals[column], totals["count"].to_numpy())
