"""People as they really are, before any file records them."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from linkgauge.datasets import names

_PEOPLE_PER_POSTCODE = 15
_HOUSEHOLD_SIZE_SHARES = [0.28, 0.34, 0.16, 0.14, 0.06, 0.02]  # of one person, of two, ...
_TWIN_OF_PREVIOUS_CHILD = 0.04  # makes about 3% of children twins
_CENSUS_DAY = np.datetime64("2021-06-30")


def population(rng: np.random.Generator, size: int, *, households: bool, dependent: bool) -> pl.DataFrame:
    """One row per person, with relatives next to each other. `household` is the row of the first of them."""
    head = _heads(rng, size) if households else np.arange(size)
    member = np.arange(size) - head  # 0 is the head, 1 a partner, and the rest are children

    def mostly(share: float, usual: NDArray[np.float64]) -> NDArray[np.float64]:
        """The usual position in a vocabulary for this share of people, and a free one for the rest."""
        return np.where(rng.random(size) < share, usual, rng.random(size))

    female = rng.random(size) < 0.5
    female = np.where((member == 1) & (rng.random(size) < 0.95), ~female[head], female)
    born = _CENSUS_DAY - (365.25 * _ages(rng, head, member)).astype("timedelta64[D]")
    postcodes = 1_000_000 + rng.choice(9_000_000, max(1, size // _PEOPLE_PER_POSTCODE), replace=False)
    area = rng.integers(len(postcodes), size=size)[head]

    country, surname, first_name = rng.random((3, size))
    if dependent:
        country = mostly(0.85, mostly(0.5, rng.random(len(postcodes))[area])[head])
        origin = names.countries().codes(country)
        decade = born.astype("datetime64[Y]").astype(np.int64) // 10
        surname = mostly(0.8, _group_positions(rng, origin))
        fashion = np.where(
            rng.random(size) < 0.5, _group_positions(rng, origin), _group_positions(rng, decade)
        )
        first_name = mostly(0.8, fashion)
    keeps_own_surname = rng.random(size) < np.where(member == 1, 0.25, 0.05)

    return pl.DataFrame(
        {
            "first_name": _first_names(rng, first_name, female, member),
            "surname": names.surnames().at(np.where(keeps_own_surname, surname, surname[head])),
            "birth_date": born,
            "sex": pl.Series(["M", "F"]).gather(female.astype(np.uint32)),
            "postcode": pl.Series(postcodes).cast(pl.String).gather(area),
            "country": names.countries().at(country),
            "street": names.streets().at(rng.spawn(1)[0].random(size)[head]),
            "household": head,
        }
    )


def _heads(rng: np.random.Generator, size: int) -> NDArray[np.intp]:
    """For each person, the row of the first member of their household."""
    sizes = 1 + rng.choice(len(_HOUSEHOLD_SIZE_SHARES), size, p=_HOUSEHOLD_SIZE_SHARES)
    return np.repeat(np.cumsum(sizes) - sizes, sizes)[:size]


def _ages(rng: np.random.Generator, head: NDArray[np.intp], member: NDArray[np.intp]) -> NDArray[np.float64]:
    """Ages in years: partners are close in age, and children are a generation younger."""
    size = len(head)
    children = np.bincount(head[member >= 2], minlength=size)[head]
    ages = np.where(children > 0, rng.uniform(0, 20, size), rng.triangular(18, 55, 98, size))
    # Children are listed youngest first, each older than the last unless they are twins.
    gaps = np.where(rng.random(size) < _TWIN_OF_PREVIOUS_CHILD, 0, rng.uniform(1, 4.5, size))
    for older in range(3, len(_HOUSEHOLD_SIZE_SHARES)):
        rows = np.flatnonzero(member == older)
        ages[rows] = ages[rows - 1] + gaps[rows]
    parents = np.flatnonzero((member == 0) & (children > 0))
    ages[parents] = ages[parents + 1 + children[parents]] + rng.triangular(21, 28, 40, len(parents))
    partners = np.flatnonzero(member == 1)
    ages[partners] = 18 + np.abs(ages[partners - 1] + rng.triangular(-7, 0, 7, len(partners)) - 18)
    return ages


def _group_positions(rng: np.random.Generator, group: NDArray[np.intp]) -> NDArray[np.float64]:
    """Positions that are uniform overall, while each group keeps to its own stretch of [0, 1).

    Names drawn this way depend on the group, yet are as common overall as they were without it.
    """
    group = group - group.min()
    shares = np.bincount(group) / len(group)
    return np.cumsum(shares)[group] - shares[group] * rng.random(len(group))


def _first_names(
    rng: np.random.Generator,
    positions: NDArray[np.float64],
    female: NDArray[np.bool_],
    member: NDArray[np.intp],
) -> pl.Series:
    """First names by sex. No child has the name of the member before, so twins can be told apart."""
    women, men = names.female_names(), names.male_names()

    def codes(at: NDArray[np.float64], is_female: NDArray[np.bool_]) -> NDArray[np.intp]:
        return np.where(is_female, women.codes(at), len(women.values) + men.codes(at))

    chosen = codes(positions, female)
    while len(clashes := np.flatnonzero((member >= 2) & (chosen == np.roll(chosen, 1)))):
        chosen[clashes] = codes(rng.random(len(clashes)), female[clashes])
    return pl.concat([women.values, men.values]).gather(chosen)
