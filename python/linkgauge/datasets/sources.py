"""Made-up sources of the kind that a linkage unit keeps, with the truth about who is who."""

from dataclasses import dataclass

import polars as pl

from linkgauge.base import validate
from linkgauge.datasets.people import MOST_ROWS, generator, numbered
from linkgauge.datasets.population import population
from linkgauge.datasets.recording import record

MONTHS = 12


@dataclass(frozen=True, eq=False)
class ManyFiles:
    """Sources to link. `truth` has `source`, `id` and `entity`, one row for each record."""

    sources: dict[str, pl.DataFrame]
    truth: pl.DataFrame
    unique: tuple[str, ...] = ("census", "deaths")


def many_files(
    people: int = 10_000, *, dependent: bool = False, errors: float = 1.0, seed: int = 0
) -> ManyFiles:
    """Generate three sources from one population.

    `census` holds eight people in ten. `deaths` holds two in ten, has half the errors, and lacks the street
    and the country. `admissions` has twice the errors, and holds four in ten, on average twice. The last two
    have a `month` from 1 to 12. The rest is as for `two_files`.
    """
    validate.whole("people", people, 10, MOST_ROWS)
    validate.number("errors", errors, 0)
    rng = generator(seed)
    everyone = population(rng, people, households=True, dependent=dependent)
    counted, dead, ill = (rng.choice(people, round(x * people), replace=False) for x in (0.8, 0.2, 0.4))
    admitted = rng.permutation(ill.repeat(rng.geometric(0.5, len(ill))))
    sources, truth = {}, []
    for name, who, rate in (("census", counted, 1), ("deaths", dead, 0.5), ("admissions", admitted, 2)):
        table = record(rng, everyone, who, errors * rate, dependent=dependent, occasions=3)
        table.insert_column(0, numbered(name[0], len(who)))
        sources[name] = table.with_columns(month=rng.integers(1, MONTHS + 1, len(who)))
        truth.append(table.select(source=pl.lit(name), id="id", entity=who))
    sources |= {
        "census": sources["census"].drop("month"),
        "deaths": sources["deaths"].drop("street", "country"),
    }
    return ManyFiles(sources, pl.concat(truth))
