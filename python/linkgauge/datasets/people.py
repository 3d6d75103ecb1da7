"""Files of made-up people, with the truth about who is who."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from linkgauge.base import validate
from linkgauge.base.errors import SpecError
from linkgauge.base.folder import write_files
from linkgauge.datasets.population import population
from linkgauge.datasets.recording import record

COMPARE = {"first_name": "name", "surname": "name", "birth_date": "date", "postcode": "exact", "sex": "exact"}
BLOCK = [["postcode"], ["birth_date", "sex"], ["first_name", "surname"]]

MOST_ROWS = 50_000_000  # Two such files still fit the seven-digit postcodes.


@dataclass(frozen=True, eq=False)
class TwoFiles:
    """Two files to link. `truth` has `id_a` and `id_b`, one row for each true pair."""

    a: pl.DataFrame
    b: pl.DataFrame
    truth: pl.DataFrame

    def write(self, folder: str | PathLike[str]) -> Path:
        """Write the tables as Parquet, with a spec for `linkgauge link`. Returns the spec's path."""
        return _write_job(Path(folder), {"a": self.a, "b": self.b}, self.truth)


@dataclass(frozen=True, eq=False)
class OneFile:
    """A file to deduplicate. `truth` has `id` and `entity`, one row for each record."""

    records: pl.DataFrame
    truth: pl.DataFrame

    def write(self, folder: str | PathLike[str]) -> Path:
        """Write the tables as Parquet, with a spec for `linkgauge dedupe`. Returns the spec's path."""
        return _write_job(Path(folder), {"records": self.records}, self.truth)


def two_files(
    rows_a: int = 10_000,
    rows_b: int | None = None,
    *,
    overlap: float = 0.8,
    households: bool = True,
    dependent: bool = False,
    errors: float = 1.0,
    repeats: float = 0.0,
    seed: int = 0,
) -> TwoFiles:
    """Generate two files drawn, person by person, from one population.

    The columns are id, first_name, surname, birth_date, sex, postcode, country and street, all text.

    Args:
        rows_a: Records in A, each a different person.
        rows_b: Records in B; as many as in A if left out.
        overlap: The share of A that has a match in B.
        households: Whether people have relatives, who share their address and mostly their surname.
        dependent: Whether names depend on country and birth decade, and country on postcode;
            households move together; and a tenth of the records are five times as error-prone as the rest.
        errors: Scales the rates of typos, replaced values, moves and blanks. 0 gives clean files.
        repeats: The share of B's rows that repeat a person who is already in B.
        seed: The same seed gives the same files.
    """
    rows_b = rows_a if rows_b is None else rows_b
    validate.whole("rows_a", rows_a, 1, MOST_ROWS)
    validate.whole("rows_b", rows_b, 1, MOST_ROWS)
    validate.share("overlap", overlap)
    validate.number("errors", errors, 0)
    rng = generator(seed)
    people_b = _distinct_people(rows_b, "repeats", repeats)
    matches = round(overlap * rows_a)
    if matches > people_b:
        raise SpecError(
            f"overlap={overlap} needs {matches:,} people in B, which holds {people_b:,}. "
            "Lower overlap or raise rows_b."
        )
    people = population(rng, rows_a + people_b - matches, households=households, dependent=dependent)
    drawn = rng.permutation(len(people))  # A takes the start and B the end; they share the middle.
    in_a = rng.permutation(drawn[:rows_a])
    in_b = _with_repeats(rng, drawn[-people_b:], rows_b)
    a = record(rng, people, in_a, errors, dependent=dependent).insert_column(0, numbered("a", rows_a))
    b = record(rng, people, in_b, errors, dependent=dependent).insert_column(0, numbered("b", rows_b))
    truth = pl.DataFrame({"id_a": a["id"], "person": in_a}).join(
        pl.DataFrame({"id_b": b["id"], "person": in_b}), on="person", maintain_order="left_right"
    )
    return TwoFiles(a, b, truth.drop("person"))


def one_file(
    rows: int = 10_000,
    *,
    duplicates: float = 0.1,
    households: bool = True,
    dependent: bool = False,
    errors: float = 1.0,
    seed: int = 0,
) -> OneFile:
    """Generate one file in which some people have two or more records.

    `duplicates` is the share of rows that repeat a person. The rest is as for `two_files`.
    """
    validate.whole("rows", rows, 1, MOST_ROWS)
    validate.number("errors", errors, 0)
    rng = generator(seed)
    size = _distinct_people(rows, "duplicates", duplicates)
    people = population(rng, size, households=households, dependent=dependent)
    who = _with_repeats(rng, np.arange(size), rows)
    records = record(rng, people, who, errors, dependent=dependent, occasions=3)
    records.insert_column(0, numbered("r", rows))
    return OneFile(records, pl.DataFrame({"id": records["id"], "entity": who}))


def _with_repeats(rng: np.random.Generator, people: NDArray[np.intp], rows: int) -> NDArray[np.intp]:
    """Everyone once, and random people again to fill the rows, shuffled."""
    return rng.permutation(np.concatenate([people, rng.choice(people, rows - len(people))]))


def numbered(prefix: str, rows: int) -> pl.Series:
    return pl.select(id=prefix + pl.int_range(rows).cast(pl.String)).to_series()


def generator(seed: int) -> np.random.Generator:
    return np.random.default_rng(validate.whole("seed", seed, 0, 2**64 - 1))


def _distinct_people(rows: int, name: str, repeated_share: float) -> int:
    people = rows - round(validate.share(name, repeated_share) * rows)
    if people == 0:
        raise SpecError(f"{name}={repeated_share} leaves nobody to repeat in {rows:,} rows. Lower it.")
    return people


def _write_job(folder: Path, inputs: dict[str, pl.DataFrame], truth: pl.DataFrame) -> Path:
    import tomlkit

    job = {name: f"{name}.parquet" for name in inputs} | {"id": "id", "block": BLOCK, "compare": COMPARE}
    tables = {f"{name}.parquet": table for name, table in {**inputs, "truth": truth}.items()}
    write_files(folder, {**tables, "job.toml": tomlkit.dumps(job)})
    return folder / "job.toml"
