"""Junk, giants and empty columns leave the other records' links alone, and identical rows cost no more."""

import polars as pl
import pytest

import linkgauge as lg
import steadiness

JOB = {"id": "id", "compare": lg.datasets.COMPARE, "block": lg.datasets.BLOCK}
PEOPLE = lg.datasets.two_files(3000)


def with_copies(table, count, name):
    row = PEOPLE.b.drop_nulls().head(1)
    return pl.concat([table, row[[0] * count].with_columns(id=pl.format(name + "{}", pl.int_range(count)))])


@pytest.mark.parametrize("files", [1, 2])
@pytest.mark.parametrize("seed", range(2))
def test_the_other_links_stay(files, seed):
    shares = steadiness.changed(files, 5000, seed)
    assert max(shares.values()) <= 0.01
    assert shares["seed"] <= 0.005


def test_every_event_of_one_person_links():
    result = lg.link(with_copies(PEOPLE.a, 3000, "event"), PEOPLE.b, **JOB, cardinality="many:1")
    assert result.links["id_a"].str.starts_with("event").sum() == 3000
    assert result.quality.matches.estimate == pytest.approx(PEOPLE.truth.height + 3000, rel=0.01)


@pytest.mark.parametrize("cardinality", ["1:1", "many:1", "1:many", "many:many", None])
def test_copies_that_are_not_compared_get_the_links_of_those_that_are(cardinality):
    a, b = with_copies(PEOPLE.a, 40, "x"), with_copies(PEOPLE.b, 25, "y")

    def run(**options):
        if cardinality is None:
            return lg.dedupe(pl.concat([a, b]), **JOB, **options)
        return lg.link(a, b, **JOB, cardinality=cardinality, **options)

    def copied(result):
        pairs = [
            frozenset(x) for x in result.links.select("id_a", "id_b").rows() if {"x", "y"} & {*"".join(x)}
        ]
        assert len(pairs) == len(set(pairs))
        return set(pairs)

    # A condition may tell identical rows apart, so with one every row is compared.
    quick, slow = run(), run(where="a_id <> b_id")
    assert copied(quick) == copied(slow)
    assert len(copied(quick)) >= (1000 if cardinality in ("many:many", None) else 0)
    assert quick.quality.matches.estimate == pytest.approx(slow.quality.matches.estimate, rel=0.01)
    assert len(quick.linkage.job.fit.pairs.kept) < len(slow.linkage.job.fit.pairs.kept) or cardinality


def test_thousands_of_identical_rows_keep_no_more_pairs_than_twenty():
    few, many = (
        lg.link(with_copies(PEOPLE.a, count, "x"), with_copies(PEOPLE.b, count, "y"), **JOB)
        for count in (20, 400)
    )
    assert many.blocking["pairs"].to_list() == few.blocking["pairs"].to_list()
