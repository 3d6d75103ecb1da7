"""Junk, giants and empty columns leave the other records' links alone."""

import numpy as np
import polars as pl
import pytest

import linkgauge as lg

JOB = {"id": "id", "compare": lg.datasets.COMPARE, "block": lg.datasets.BLOCK}


def links_of(a, b, ids, **options):
    links = lg.link(a, b, **JOB | options).links
    return set(
        links.filter(pl.col("id_a").is_in(ids), pl.col("id_b").is_in(ids)).select("id_a", "id_b").rows()
    )


def copies(row, count):
    return row[[0] * count].with_columns(id=pl.format("extra{}", pl.int_range(count)))


def with_placeholders(people, rng):
    junk = {"first_name": "UNKNOWN", "surname": "UNKNOWN", "birth_date": "1900-01-01", "postcode": "ZZ99 9ZZ"}
    row = people.a.head(1).with_columns(**{name: pl.lit(value) for name, value in junk.items()})
    return pl.concat([people.a, copies(row, 1000)]), pl.concat([people.b, copies(row, 200)]), {}


def with_a_giant(people, rng):
    return people.a, pl.concat([people.b, copies(people.b.head(1), 600)]), {}


def with_noise(people, rng):
    a, b = (x.with_columns(more=rng.integers(50, size=x.height)) for x in (people.a, people.b))
    return a, b, {"compare": lg.datasets.COMPARE | {"more": "exact"}}


def with_an_almost_empty_column(people, rng):
    a, b = (
        x.with_columns(more=pl.when(pl.Series(rng.random(x.height) < 0.02)).then(pl.col("id").replace(*ids)))
        for x, ids in ((people.a, ([], [])), (people.b, (people.truth["id_b"], people.truth["id_a"])))
    )
    return a, b, {"compare": lg.datasets.COMPARE | {"more": "exact"}}


def with_another_seed(people, rng):
    return people.a, people.b, {"seed": 99}


@pytest.mark.parametrize("seed", range(3))
def test_the_other_links_stay(seed):
    people = lg.datasets.two_files(4000, overlap=0.6, seed=seed)
    ids = pl.concat([people.a["id"], people.b["id"][1:]]).to_list()
    before = links_of(people.a, people.b, ids)
    for change in (
        with_placeholders,
        with_a_giant,
        with_noise,
        with_an_almost_empty_column,
        with_another_seed,
    ):
        a, b, options = change(people, np.random.default_rng(seed))
        assert len(before ^ links_of(a, b, ids, **options)) <= 0.01 * len(before), change.__name__


def test_every_event_of_one_person_links():
    people = lg.datasets.two_files(3000)
    events = pl.concat([people.a, copies(people.b.drop_nulls().head(1), 3000)])
    links = lg.link(events, people.b, **JOB, cardinality="many:1").links
    assert links["id_a"].str.starts_with("extra").sum() == 3000
