"""CSV output, joined records, explanations, and what an unfinished save leaves."""

import datetime
import subprocess
import sys

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import linkgauge as lg
from linkgauge.datasets import BLOCK, COMPARE
from linkgauge.pairs import search

PEOPLE = lg.datasets.two_files(200, errors=2)
OPTIONS = {"id": "id", "compare": COMPARE, "block": BLOCK}
ROW = pl.int_range(pl.len())


@pytest.fixture(scope="module")
def result():
    return lg.link(PEOPLE.a, PEOPLE.b, groups=["sex"], **OPTIONS)


def names(folder):
    return {path.name for path in folder.iterdir()}


@pytest.mark.parametrize(
    "ids",
    [
        ROW.cast(pl.UInt64) + 2**63,
        ROW / 7,
        ROW.cast(pl.Date),
        (ROW * 1_500_000_000).cast(pl.Time),
        ROW.cast(pl.Duration("ms")),
        ROW.cast(pl.Decimal(9, 2)),
        (ROW.cast(pl.Duration("ms")) + datetime.datetime(2020, 1, 1)).dt.replace_time_zone("Asia/Tokyo"),
        pl.col("id").cast(pl.Categorical),
        pl.format("'\"0,\n{} ", ROW),
    ],
)
def test_csv_comes_back_whole(ids, tmp_path):
    saved = lg.link(PEOPLE.a.with_columns(id=ids), PEOPLE.b, **OPTIONS)
    saved.save(tmp_path, format="csv")
    loaded = lg.load(tmp_path)
    assert loaded.quality == saved.quality
    assert loaded.linkage.ids[0].sort().equals(saved.linkage.ids[0].sort(), check_dtypes=True)
    for name in ("candidates", "curve", "blocking"):
        assert_frame_equal(getattr(loaded, name), getattr(saved, name), check_exact=True)


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    a, b = PEOPLE.a.with_columns(id=pl.format("={}", ROW)), PEOPLE.b.with_columns(id=pl.format("00{}", ROW))
    lg.link(a, b, **OPTIONS).save(tmp_path, format="csv")
    links = pl.read_csv(tmp_path / "links.csv", schema_overrides={"id_b": pl.String})
    assert links["id_a"].str.starts_with("'=").all() and links["id_b"].str.starts_with("00").all()
    assert links["weight"].dtype == pl.Float64


def test_a_save_removes_only_what_an_earlier_one_wrote(result, tmp_path):
    (tmp_path / "clusters.csv").write_text("the user's own")
    result.save(tmp_path)
    first = names(tmp_path)
    result.save(tmp_path, format="csv")
    assert "clusters.csv" in first and not list(tmp_path.glob("*.parquet"))
    result.save(tmp_path)
    assert names(tmp_path) == first


def test_a_killed_save_leaves_results_whole_and_is_cleared_up(result, tmp_path):
    result.save(tmp_path)
    before = names(tmp_path)
    script = (
        "import os, pathlib, sys, linkgauge; pathlib.Path.replace = lambda *_: os._exit(9);"
        "linkgauge.load(sys.argv[1]).at(min_probability=1).save(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == 9
    assert names(tmp_path) > before
    assert_frame_equal(lg.load(tmp_path).links, result.links)
    result.save(tmp_path, format="csv")
    assert not list(tmp_path.glob(".*"))


def test_joined_holds_both_records_as_given():
    a, b = PEOPLE.a.with_columns(weight=ROW, note=pl.lit(" As Is ")), PEOPLE.b.with_columns(surname_a=ROW)
    result = lg.link(a, b, **OPTIONS)
    table = result.joined()
    assert_frame_equal(table.select(result.links.columns), result.links)
    assert table["note"].unique().to_list() == [" As Is "]
    assert table["id_a"].equals(a["id"].gather(table["weight_a"]))
    assert table["surname_a"].equals(a["surname"].gather(table["weight_a"]))
    assert table["surname_b"].equals(b["surname"].gather(table["surname_a_b"]))


def test_one_file_is_joined_to_its_clusters():
    result = lg.dedupe(PEOPLE.a, **OPTIONS)
    assert_frame_equal(result.joined(), result.clusters.select("cluster").hstack(PEOPLE.a))


def test_a_changed_input_is_not_joined(tmp_path):
    PEOPLE.a.write_csv(path := tmp_path / "a.csv")
    result = lg.link(path, b := PEOPLE.b.clone(), **OPTIONS)
    b[0, "surname"] = b["surname"].drop_nulls()[-1]
    with pytest.raises(lg.InputError, match="b has changed"):
        result.joined()
    PEOPLE.a.with_columns(extra=1).write_csv(path)
    with pytest.raises(lg.InputError, match=r"a\.csv has changed"):
        result.joined()


def test_fields_add_up_to_the_weight(result):
    for pair in result.candidates.gather_every(10).iter_rows(named=True):
        found = result.explain(pair["id_a"], pair["id_b"])
        assert found.fields["weight"].sum() == pytest.approx(pair["weight"], abs=1e-4)
        assert found.probability == pair["probability"]
        assert found.linked == (pair["assigned"] and pair["probability"] > 0.5)
    strangers = result.explain(result.links["id_a"][0], result.links["id_b"][1])
    assert strangers.probability < 1e-4 and "different" in strangers.fields["level"]
    with pytest.raises(lg.InputError, match="no record with that id"):
        result.explain("nobody", result.links["id_b"][0])


def test_a_blocked_column_adds_no_evidence_to_a_written_model():
    model = lg.Model({"sex": lg.Exact(m=[0.9, 0.1], u=[0.5, 0.5])})
    a = pl.DataFrame({"sex": ["f", "m"] * 50, "town": [0] * 50 + list(range(1, 51))})
    result = lg.link(a, a, model=model, block=[["town"]])
    scorer = result.linkage.job.fit.scorer
    assert not scorer.level_weights()[1].any() and not scorer.rarities[1].any()
    assert result.explain(99, 99).probability < 0.1


def test_too_many_kept_pairs_are_foreseen(monkeypatch):
    monkeypatch.setattr(search, "KEPT_PAIRS", 500_000)
    monkeypatch.setattr(search, "TRIAL_PAIRS", 10_000)
    same = pl.select(town=pl.repeat("ayr", 1000))
    with pytest.raises(lg.LimitError, match=r"About 1,000,000 pairs .* \['town'\] gives 1,000,000"):
        lg.link(same, same, compare={"town": "exact"}, block=[["town"]])
