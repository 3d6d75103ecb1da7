"""The synthetic files of section 6.1 of Chipperfield, Hansen and Rossiter's paper on linkage precision."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from linkgauge.base import validate
from linkgauge.base.arrays import Floats, Integers
from linkgauge.spec.comparisons import Comparison, Exact, Number
from linkgauge.spec.passes import WeightPass

MESH_BLOCKS, BLOCKS_PER_AREA, BIRTHDAYS, YEARS, EYE_COLOURS, COUNTRIES = 5_000, 5, 366, 55, 5, 300
FIRST_YEAR = 1940
AUSTRALIA, BORN_IN_AUSTRALIA = 0, 0.752

# The paper's table 6.1, as printed: [agree, disagree], and the rest is missing.
COMPARE: dict[str, Comparison] = {
    "mesh_block": Exact(m=(0.9216, 0.0784), u=(0.0002, 0.9998), frequencies=False),
    "area": Exact(m=(0.9504, 0.0496), u=(0.001, 0.999), frequencies=False),
    "birthday": Exact(m=(0.8924, 0.0184), u=(0.0025, 0.9083), frequencies=False),
    "birth_year": Exact(m=(0.94, 0.05), u=(0.018, 0.972), frequencies=False),
    "birth_year_near": Number(
        columns=["birth_year"], within=1, m=(0.988, 0.002), u=(0.054, 0.936), frequencies=False
    ),
    "eye": Exact(m=(0.8, 0.1), u=(0.18, 0.72), frequencies=False),
    "sex": Exact(m=(0.999, 0.001), u=(0.5, 0.5), frequencies=False),
    "country": Exact(m=(0.97, 0.01), u=(0.5575, 0.4225), frequencies=False),
    "country_overseas": Exact(m=(0.235, 0.005), u=(0.0033, 0.2367), frequencies=False),
}

# Its table 6.2: the blocking fields and the linking fields of each run.
RUNS = {
    1: (["mesh_block"], ["birthday", "birth_year", "eye", "country"]),
    2: (["birthday", "birth_year"], ["area", "eye", "sex", "country"]),
    3: (["area", "sex"], ["birthday", "birth_year_near", "eye", "country_overseas"]),
    4: (["birthday", "sex"], ["birth_year", "eye", "country_overseas"]),
}


@dataclass(frozen=True, eq=False)
class PrecisionStudy:
    a: pl.DataFrame
    """The paper's file X: a sample of the people of `b`, recorded with errors. `id` names the records."""
    b: pl.DataFrame
    """The paper's file Y."""
    truth: pl.DataFrame
    """`id_a` and `id_b` of every true match."""

    @property
    def compare(self) -> dict[str, Comparison]:
        """The nine variables of table 6.1, with its m and u."""
        return dict(COMPARE)

    def run(self, number: int, min_weight: float = 0.0) -> WeightPass:
        """One of the four strategies of table 6.2."""
        block, fields = RUNS[validate.whole("number", number, 1, len(RUNS))]
        return WeightPass(block=[block], fields=fields, min_weight=min_weight, frequencies=False)


def precision_study(rows_a: int = 50_000, rows_b: int = 400_000, seed: int = 1) -> PrecisionStudy:
    """Two files with independent fields and known error rates. Every record of A has a match in B."""
    rows_b = validate.whole("rows_b", rows_b, 1, 2**31)
    rows_a = validate.whole("rows_a", rows_a, 1, rows_b)
    random = np.random.default_rng(validate.whole("seed", seed))
    people = _people(random, rows_b)
    sample = random.choice(rows_b, rows_a, replace=False)
    recorded = _with_errors(random, {name: values[sample] for name, values in people.items()})
    return PrecisionStudy(
        a=_file(random, recorded, {"birthday": 0.01, "birth_year": 0.01, "eye": 0.1, "country": 0.02}),
        b=_file(random, people, {"birthday": 0.08}),
        truth=pl.DataFrame({"id_a": np.arange(rows_a), "id_b": sample}),
    )


def _overseas_shares() -> Floats:
    shares = np.arange(1, COUNTRIES + 1) ** -1.09
    return shares / shares.sum()


def _overseas(random: np.random.Generator, rows: int) -> Integers:
    return 1 + random.choice(COUNTRIES, rows, p=_overseas_shares())


def _people(random: np.random.Generator, rows: int) -> dict[str, Integers]:
    return {
        "mesh_block": random.integers(MESH_BLOCKS, size=rows),
        "birthday": random.integers(BIRTHDAYS, size=rows),
        "birth_year": random.integers(YEARS, size=rows),
        "eye": random.integers(EYE_COLOURS, size=rows),
        "sex": random.integers(2, size=rows),
        "country": np.where(random.random(rows) < BORN_IN_AUSTRALIA, AUSTRALIA, _overseas(random, rows)),
    }


def _with_errors(random: np.random.Generator, true: dict[str, Integers]) -> dict[str, Integers]:
    rows = len(true["sex"])

    def other(values: Integers, categories: int, least_step: int = 1) -> Integers:
        return (values + random.integers(least_step, categories - least_step + 1, rows)) % categories

    def changed(values: Integers, *changes: tuple[float | Floats, Integers | int]) -> Integers:
        """At most one of the changes, each with its own chance."""
        draw = random.random(rows)
        for chance, replacement in changes:
            values = np.where((draw >= 0) & (draw < chance), replacement, values)
            draw -= chance
        return values

    area, place = np.divmod(true["mesh_block"], BLOCKS_PER_AREA)
    elsewhere = other(area, MESH_BLOCKS // BLOCKS_PER_AREA) * BLOCKS_PER_AREA
    elsewhere += random.integers(BLOCKS_PER_AREA, size=rows)
    nearby = area * BLOCKS_PER_AREA + other(place, BLOCKS_PER_AREA)

    year, step = true["birth_year"], random.choice([-1, 1], rows)
    next_year = np.where((year + step >= 0) & (year + step < YEARS), year + step, year - step)

    country, abroad = true["country"], _overseas(random, rows)
    while (same := abroad == country).any():
        abroad[same] = _overseas(random, int(same.sum()))

    return {
        "mesh_block": changed(true["mesh_block"], (0.0496, elsewhere), (0.0288, nearby)),
        "birthday": changed(true["birthday"], (0.02 / 0.99, other(true["birthday"], BIRTHDAYS))),
        "birth_year": changed(year, (0.048 / 0.99, next_year), (0.002 / 0.99, other(year, YEARS, 2))),
        "eye": changed(true["eye"], (1 / 9, other(true["eye"], EYE_COLOURS))),
        "sex": changed(true["sex"], (0.001, 1 - true["sex"])),
        "country": changed(
            country, (np.where(country == AUSTRALIA, 0.0027, 0.0206), abroad), (0.0123, AUSTRALIA)
        ),
    }


def _file(
    random: np.random.Generator, values: dict[str, Integers], missing: dict[str, float]
) -> pl.DataFrame:
    file = pl.DataFrame(values).with_row_index("id").cast({"id": pl.Int64})
    file = file.with_columns(
        pl.when(pl.Series(random.random(file.height) >= rate)).then(name).alias(name)
        for name, rate in missing.items()
    )
    return file.with_columns(
        birth_year=pl.col("birth_year") + FIRST_YEAR,
        area=pl.col("mesh_block") // BLOCKS_PER_AREA,
        country_overseas=pl.when(pl.col("country") != AUSTRALIA).then("country"),
    )
