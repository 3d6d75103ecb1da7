"""What real registers add to a clean job. Each situation takes a job and gives a changed one."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import polars as pl

JUNK = dict.fromkeys(["first_name", "surname", "street", "sound", "area", "person"], "UNKNOWN") | {
    "birth_date": "1900-01-01",
    "birth_year": "1900",
    "postcode": "ZZ99 9ZZ",
}


class Job(NamedTuple):
    """For `lg.link(*tables, **options)`, or `lg.dedupe` if there is one table. Tables have `entity` too."""

    tables: tuple[pl.DataFrame, ...]
    options: dict[str, Any]


def labelled(tables: list[pl.DataFrame], truth: pl.DataFrame) -> tuple[pl.DataFrame, ...]:
    """Each record with its `entity`, from either form of a generator's truth."""
    if "entity" not in truth:
        truth = pl.concat(truth.select(id=side, entity="id_a") for side in ("id_a", "id_b")).unique()
    entity = pl.coalesce(pl.col("entity").cast(pl.String), "id")
    return tuple(x.join(truth, "id", "left", maintain_order="left").with_columns(entity) for x in tables)


def placeholders(job: Job, rng: np.random.Generator, count: int | None = None) -> Job:
    """200 to 5,000 rows of unknown people, in one file or in both."""
    chosen = rng.permutation([True, rng.random() < 0.5][: len(job.tables)])
    tables = []
    for side, (table, added) in enumerate(zip(job.tables, chosen, strict=True)):
        rows = _copies(table, (count or int(200 * 25 ** rng.random())) * added, f"unknown{side}")
        junk = {name: pl.lit(value) for name, value in JUNK.items() if name in table}
        sex = pl.Series(rng.choice(["F", "M"], rows.height), dtype=pl.String)
        tables.append(pl.concat([table, rows.with_columns(**junk, sex=sex, entity="id")]))
    return Job(tuple(tables), job.options)


def giant(job: Job, rng: np.random.Generator) -> Job:
    """One person with 600 more rows, of which some lack a value."""
    *others, table = job.tables
    rows = _copies(table, 600, "giant")
    gaps = {name: pl.when(pl.Series(rng.random(600) > 0.02)).then(name) for name in job.options["compare"]}
    return Job((*others, pl.concat([table, rows.with_columns(**gaps)])), job.options)


def noise(job: Job, rng: np.random.Generator) -> Job:
    return _with_field(job, lambda table: pl.Series(rng.integers(50, size=table.height)))


def almost_empty(job: Job, rng: np.random.Generator) -> Job:
    """A correct column that 98% of the records lack."""
    return _with_field(
        job, lambda table: table["entity"].set(pl.Series(rng.random(table.height) > 0.02), None)
    )


def events(job: Job, rng: np.random.Generator) -> Job:
    """The first file lists events, so a person has any number of rows, mostly carried forward."""
    table, *others = job.tables
    table = table[np.arange(table.height).repeat(np.minimum(rng.zipf(2.5, table.height), 300))]
    rows = table.with_columns(id=pl.format("event{}", pl.int_range(pl.len())))
    if not others:
        return Job((rows,), job.options)
    both = others[0]["entity"].is_duplicated().any()
    return Job((rows, *others), job.options | {"cardinality": "many:many" if both else "many:1"})


def _copies(table: pl.DataFrame, count: int, name: str) -> pl.DataFrame:
    row = table.drop_nulls().head(1)
    return row[np.zeros(count, int)].with_columns(id=pl.format(name + "-{}", pl.int_range(pl.len())))


def _with_field(job: Job, values: Callable[[pl.DataFrame], pl.Series]) -> Job:
    tables = tuple(table.with_columns(more=values(table)) for table in job.tables)
    return Job(tables, job.options | {"compare": job.options["compare"] | {"more": "exact"}})


SITUATIONS = {each.__name__: each for each in (placeholders, giant, noise, almost_empty, events)}
