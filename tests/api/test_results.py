import datetime
import errno
import json
import pickle

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import linkgauge as lg
from linkgauge.datasets import BLOCK, COMPARE

PEOPLE = lg.datasets.two_files(1500, errors=2)


def link(a=PEOPLE.a, b=PEOPLE.b, **options):
    return lg.link(a, b, id="id", compare=COMPARE, block=BLOCK, **options)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def result():
    return link()


def test_links_are_the_assigned_candidates_above_a_half(result):
    expected = result.candidates.filter("assigned", pl.col("probability") > 0.5).drop("assigned")
    assert_frame_equal(result.links, expected)
    assert result.links["probability"].is_sorted(descending=True)
    assert not result.candidates["assigned"].all()


def test_every_record_is_linked_or_unlinked(result):
    for side, file in (("a", PEOPLE.a), ("b", PEOPLE.b)):
        ids = [*result.links[f"id_{side}"], *result.unlinked.filter(side=side)["id"]]
        assert sorted(ids) == sorted(file["id"])
    assert result.quality.linked_share_a == pytest.approx(result.links.height / 1500)


def test_each_row_of_the_curve_is_a_cut(result):
    for row in result.curve.gather_every(result.curve.height // 7).iter_rows(named=True):
        quality = result.at(min_probability=row["min_probability"]).quality
        assert quality.links == row["links"]
        for name in ("precision", "recall", "link_rate"):
            figure = getattr(quality, name)
            assert figure.low <= figure.estimate <= figure.high
            assert figure.estimate == pytest.approx(row[name])


def test_at_takes_the_most_links_that_reach_a_precision(result):
    strict = result.at(min_precision=0.999)
    assert 0 < strict.links.height < result.links.height
    assert strict.quality.precision.estimate >= 0.999
    assert result.curve.filter(pl.col("links") > strict.links.height)["precision"].max() < 0.999
    assert_frame_equal(link(min_precision=0.999).links, strict.links)
    with pytest.raises(lg.SpecError):
        result.at()


@pytest.mark.parametrize(
    "ids",
    [
        pl.int_range(pl.len()),
        pl.int_range(pl.len(), dtype=pl.UInt64) + 2**63,
        pl.int_range(pl.len()) / 4,
        pl.int_range(pl.len()).cast(pl.Date),
        pl.int_range(pl.len()).cast(pl.Duration("ms")) + datetime.datetime(2020, 1, 1),
        pl.col("id").cast(pl.Categorical),
    ],
)
def test_save_and_load_keep_ids_of_any_type(ids, tmp_path):
    a, b = PEOPLE.a.with_columns(id=ids), PEOPLE.b.with_columns(id="=<b>" + pl.col("id"))
    saved = link(a, b, min_precision=0.999)
    saved.save(tmp_path)
    loaded = lg.load(tmp_path)
    assert loaded.links["id_a"].dtype == a["id"].dtype
    for before, after in ((saved, loaded), (saved.at(min_probability=0.1), loaded.at(min_probability=0.1))):
        assert after.quality == before.quality
        assert_frame_equal(after.links, before.links)
        assert_frame_equal(after.curve, before.curve)
        assert_frame_equal(after.unlinked, before.unlinked, check_row_order=False)


def test_saved_files_hold_no_values(result, tmp_path):
    result.save(tmp_path)
    text = "".join(path.read_text("utf-8") for path in tmp_path.glob("*.json"))
    text += "".join(pl.read_parquet(path).write_json() for path in tmp_path.glob("*.parquet"))
    values = PEOPLE.a.select("first_name", "surname", "birth_date").unpivot()["value"].drop_nulls()
    assert [value for value in values.unique() if len(value) > 5 and value.lower() in text.lower()] == []


def test_a_full_disk_leaves_earlier_results_whole(result, tmp_path, monkeypatch):
    def fail(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    result.save(tmp_path)
    before = contents(tmp_path)
    monkeypatch.setattr(pl.DataFrame, "write_parquet", fail)
    with pytest.raises(lg.OutputError, match="No space"):
        result.at(min_probability=0.99).save(tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["quality.json", "model.json", "links.parquet", "candidates.parquet"])
@pytest.mark.parametrize("text", ["", "[]", json.dumps({"format": 1}), json.dumps({"format": 99})])
def test_damaged_results_are_refused(result, name, text, tmp_path):
    result.save(tmp_path)
    (tmp_path / name).write_text(text)
    with pytest.raises(lg.InputError) as raised:
        lg.load(tmp_path)
    assert "\n" not in str(raised.value)


def test_files_of_two_cuts_are_refused(result, tmp_path):
    result.save(tmp_path)
    result.at(min_probability=0.999).links.write_parquet(tmp_path / "links.parquet")
    with pytest.raises(lg.InputError, match="different runs"):
        lg.load(tmp_path)


def test_a_result_can_be_pickled():
    people = lg.datasets.two_files(300)
    result = lg.link(people.a, people.b, id="id", compare=lg.datasets.COMPARE)
    again = pickle.loads(pickle.dumps(result))
    assert again.at(min_precision=0.99).links.equals(result.at(min_precision=0.99).links)
