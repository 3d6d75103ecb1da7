import numpy as np
import polars as pl
import pytest

from linkgauge.base.errors import InputError
from linkgauge.cli import main
from linkgauge.datasets import duplicates_study

SURNAMES = pl.DataFrame({"name": ["Ash", "Birch", "Null", "Elm"], "count": [600_000, 399_450, 500, 50]})


def test_the_census_has_the_stated_frequencies_and_errors():
    ages = pl.DataFrame({"age": [10, 60], "count": [3, 1]})
    records = duplicates_study(200_000, 0.5, surnames=SURNAMES, ages=ages).records()
    assert records.height == pytest.approx(300_000, rel=0.01)
    assert (records["surname"] == "Ash").mean() == pytest.approx(0.6 * 0.901 * 0.982, abs=0.004)
    assert (records["birth_date"].dt.year() == 2000).mean() == pytest.approx(0.75 * 0.99, abs=0.004)
    strata = dict(records.select("surname", "stratum").unique().iter_rows())
    assert [strata[name] for name in ("Ash", "Null", "Elm", "Ash#1")] == [-3, -4, -5, -6]
    pairs = records.join(records, on="person").filter(pl.col("id") < pl.col("id_right"))
    assert (pairs["birth_date"] == pairs["birth_date_right"]).mean() == pytest.approx(0.97**2, abs=0.003)
    assert (pairs["surname"] == pairs["surname_right"]).mean() == pytest.approx(0.962, abs=0.003)


def test_text_is_equal_exactly_where_codes_are_and_the_seed_fixes_both():
    study = duplicates_study(20_000, seed=3)
    records = study.records()
    for column, codes in (("surname", study.surname), ("birth_date", study.birth_date)):
        both = records.select(column, code=codes)
        assert both.n_unique() == records[column].n_unique() == len(np.unique(codes))
    assert records.equals(duplicates_study(20_000, seed=3).records())
    assert not records.equals(duplicates_study(20_000, seed=4).records())


@pytest.mark.parametrize(
    "tables",
    [
        {"surnames": SURNAMES.drop("count")},
        {"surnames": SURNAMES.clear()},
        {"surnames": SURNAMES.with_columns(count=pl.lit("many"))},
        {"surnames": SURNAMES.with_columns(count=-1)},
        {"ages": pl.DataFrame({"age": ["85+"], "count": [1]})},
    ],
)
def test_bad_tables_are_refused(tables):
    with pytest.raises(InputError):
        duplicates_study(10, **tables)


def test_the_command_makes_table_1(tmp_path, capsys):
    surnames = tmp_path / "surnames.csv"
    pl.select(name=pl.int_range(5, 30_000)).with_columns(count=10**6 // pl.col("name")).write_csv(surnames)
    options = ["--rows", "50000", "--replicates", "3", "--surnames", str(surnames)]
    assert main(["reproduce", "duplicates", *options, "--out", str(tmp_path)]) == 0
    assert (tmp_path / "summary.md").read_text() in capsys.readouterr().out
    table = pl.read_csv(tmp_path / "table-1.csv", schema_overrides={"stratum": pl.String})
    assert table.height == 2 * 2 * 2 * 5
    row = {"delta": 0.1, "estimator": "exposure", "measure": "p_bar", "stratum": "file"}
    runs = pl.read_csv(tmp_path / "replicates.csv", schema_overrides={"stratum": pl.String}).filter(**row)
    assert runs["truth"].mean() == pytest.approx(0.2 / 1.1 * 0.98**2 * 0.97**2, rel=0.03)
    rmse = np.sqrt(((runs["estimate"] - runs["truth"]) ** 2).mean()) / runs["truth"].mean()
    assert table.filter(**row)["relative_rmse"].item() == pytest.approx(rmse)
    assert rmse < 0.01


def test_an_option_of_another_study_is_refused(tmp_path, capsys):
    assert main(["reproduce", "precision", "--replicates", "3", "--out", str(tmp_path)]) == 1
    assert "no option 'replicates'" in capsys.readouterr().err
