"""The generator of people: its truth is true, and its files are as hard as it says."""

import tomllib

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from linkgauge.base.errors import OutputError, SpecError
from linkgauge.datasets import BLOCK, COMPARE, one_file, two_files

FIELDS = ["first_name", "surname", "birth_date", "sex", "postcode", "country", "street"]


def true_pairs(files):
    return files.truth.join(files.a, left_on="id_a", right_on="id").join(
        files.b, left_on="id_b", right_on="id", suffix="_b"
    )


def pairs_agreeing(table, *columns):
    counts = table.group_by(*columns).len()["len"].cast(pl.Int64)
    return (counts * (counts - 1) // 2).sum()


def agreement(table, *columns):
    """The chance that two different rows agree on all the columns."""
    return pairs_agreeing(table, *columns) / (len(table) * (len(table) - 1) / 2)


def clean_people(**options):
    records = one_file(60_000, duplicates=0, errors=0, **options).records
    return records.with_columns(decade=pl.col("birth_date").str.head(3))


def test_without_errors_the_true_pairs_are_exactly_the_identical_records():
    files = two_files(3_000, 5_000, overlap=0.6, errors=0, repeats=0.1)
    identical = files.a.join(files.b, on=FIELDS).select(id_a="id", id_b="id_right")
    assert_frame_equal(files.truth, identical, check_row_order=False)
    assert files.a.columns == files.b.columns == ["id", *FIELDS]
    assert (files.a["id"].n_unique(), files.b["id"].n_unique()) == (3_000, 5_000)
    assert files.truth["id_a"].n_unique() == 1_800
    assert files.b.select(FIELDS).n_unique() == 4_500


def test_without_errors_an_entity_is_a_set_of_identical_records():
    file = one_file(5_000, duplicates=0.2, errors=0)
    known = file.records.join(file.truth, on="id")
    assert len(known) == 5_000
    assert known["entity"].n_unique() == known.select(FIELDS).n_unique() == 4_000
    assert known.select("entity", *FIELDS).n_unique() == 4_000
    assert known["entity"].value_counts()["count"].max() >= 3


@pytest.mark.parametrize("dependent", [False, True])
@pytest.mark.parametrize(("rows", "overlap"), [(1, 1), (1, 0), (2, 0.5), (500, 0), (500, 1)])
def test_extreme_sizes_overlaps_and_error_rates(rows, overlap, dependent):
    files = two_files(rows, overlap=overlap, dependent=dependent, errors=30)
    assert (len(files.a), len(files.b), len(files.truth)) == (rows, rows, rows * overlap)


def test_the_seed_decides_the_files():
    first, again, other = (two_files(500, dependent=True, repeats=0.1, seed=seed) for seed in (1, 1, 2))
    assert first.a.equals(again.a) and first.b.equals(again.b) and first.truth.equals(again.truth)
    assert not first.a.equals(other.a)


def test_row_order_says_nothing_about_matches():
    rows = two_files(5_000).truth.select(pl.all().str.slice(1).cast(pl.Int64)).to_numpy()
    assert abs(np.corrcoef(rows.T)[0, 1]) < 0.05
    assert rows.mean(axis=0) == pytest.approx(2_500, rel=0.03)


@pytest.mark.parametrize("dependent", [False, True])
def test_names_are_skewed_with_a_long_tail(dependent):
    people = clean_people(dependent=dependent)
    assert 0.002 < agreement(people, "first_name") < 0.004
    assert 0.0006 < agreement(people, "surname") < 0.001
    assert people["surname"].is_unique().mean() > 0.05
    assert len(people) / people["postcode"].n_unique() == pytest.approx(15, rel=0.05)


def test_many_first_names_are_one_letter_from_another():
    names = set(clean_people()["first_name"])
    near = [name for name in names if any(name[:at] + name[at + 1 :] in names for at in range(len(name)))]
    assert len(near) > 0.1 * len(names)


def test_households_make_relatives_and_twins():
    together, alone = clean_people(), clean_people(households=False)
    assert pairs_agreeing(together, "postcode", "surname") > 40_000
    assert pairs_agreeing(alone, "postcode", "surname") < 1_000
    twins = 2 * pairs_agreeing(together, "postcode", "surname", "birth_date")
    assert 0.003 < twins / len(together) < 0.03
    assert pairs_agreeing(alone, "postcode", "surname", "birth_date") == 0


def test_many_unmatched_records_have_a_relative_in_the_other_file():
    files = two_files(5_000, overlap=0.5, errors=0)
    unmatched = files.a.join(files.truth, left_on="id", right_on="id_a", how="anti")
    assert len(unmatched.join(files.b, on=["postcode", "surname"], how="semi")) > 0.4 * len(unmatched)


@pytest.mark.parametrize(
    ("field", "group"),
    [("first_name", "decade"), ("first_name", "country"), ("surname", "country"), ("country", "postcode")],
)
def test_fields_depend_on_each_other_only_when_asked(field, group):
    def lift(dependent):
        people = clean_people(households=False, dependent=dependent)
        return agreement(people, field, group) / (agreement(people, field) * agreement(people, group))

    assert lift(False) == pytest.approx(1, abs=0.04)
    assert lift(True) > 1.1


def test_errors_scales_disagreements_and_blanks_in_every_field():
    usual, doubled = (true_pairs(two_files(40_000, errors=errors)) for errors in (1, 2))
    for field in FIELDS:
        disagree, blank = (pl.col(field) != pl.col(f"{field}_b")).mean(), pl.col(field).is_null().mean()
        for share in (disagree, blank):
            assert 0 < usual.select(share).item() < 0.2
            assert doubled.select(share).item() / usual.select(share).item() == pytest.approx(2, abs=0.5)


@pytest.mark.parametrize("dependent", [False, True])
def test_errors_cluster_in_records_only_when_asked(dependent):
    pairs = true_pairs(two_files(60_000, dependent=dependent))
    first, last = (pairs[field].ne_missing(pairs[f"{field}_b"]) for field in ("first_name", "surname"))
    lift = (first & last).mean() / (first.mean() * last.mean())
    assert lift == pytest.approx(1.33 if dependent else 1, abs=0.12)
    assert first.mean() == pytest.approx(0.125, abs=0.015)


@pytest.mark.parametrize("dependent", [False, True])
def test_households_move_together_only_when_asked(dependent):
    pairs = true_pairs(two_files(20_000, dependent=dependent))
    movers = pairs.filter(pl.col("postcode") != pl.col("postcode_b"))
    together = movers.select("postcode", "postcode_b").is_duplicated().mean()
    assert together > 0.5 if dependent else together < 0.02


@pytest.mark.parametrize("dependent", [False, True])
def test_the_street_goes_with_the_household_and_changes_with_a_move(dependent):
    people = clean_people(dependent=dependent)
    relatives = pairs_agreeing(people, "postcode", "surname")
    assert pairs_agreeing(people, "postcode", "surname", "street") > 0.95 * relatives
    pairs = true_pairs(two_files(20_000, dependent=dependent)).drop_nulls()
    moved, same_street = pairs["postcode"] != pairs["postcode_b"], pairs["street"] == pairs["street_b"]
    assert same_street.filter(moved).mean() < 0.15  # Mistyped postcodes keep their street.
    assert same_street.filter(~moved).mean() > 0.85


def test_birth_dates_stay_valid_under_errors():
    dates = one_file(20_000, errors=10).records["birth_date"].drop_nulls().str.to_date("%Y-%m-%d")
    assert dates.dt.year().is_between(1900, 2022).all()


def test_write_gives_a_spec_beside_its_tables(tmp_path):
    two, one = two_files(50), one_file(50)
    for name, data, inputs in [("two", two, ["a", "b"]), ("one", one, ["records"])]:
        path = data.write(tmp_path / "new" / name)
        paths = {table: f"{table}.parquet" for table in inputs}
        assert tomllib.loads(path.read_text()) == {**paths, "id": "id", "block": BLOCK, "compare": COMPARE}
        for table in [*inputs, "truth"]:
            assert_frame_equal(pl.read_parquet(path.parent / f"{table}.parquet"), getattr(data, table))


def test_an_unwritable_folder_is_an_output_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OutputError, match="Cannot write"):
        one_file(5).write(tmp_path / "file")


@pytest.mark.parametrize(
    ("generate", "name", "value"),
    [
        (two_files, "rows_a", 0),
        (two_files, "rows_a", 1e3),
        (two_files, "rows_b", 100),
        (two_files, "overlap", 1.1),
        (two_files, "overlap", "most"),
        (two_files, "errors", float("nan")),
        (two_files, "repeats", 1),
        (two_files, "seed", -1),
        (one_file, "rows", 10**12),
        (one_file, "errors", -1),
        (one_file, "duplicates", 1.0),
    ],
)
def test_a_bad_argument_is_named(generate, name, value):
    with pytest.raises(SpecError, match=name):
        generate(**{name: value})
