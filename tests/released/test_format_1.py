"""What users saved with a release opens whole. The folders were written by that release."""

import json
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import linkgauge as lg

SAVED = Path(__file__).parent / "format-1"
PRINTED = json.loads((SAVED / "printed.json").read_text())
RESULTS = [name for name in PRINTED if name != "plan"]


def saved_table(name, table):
    return pl.read_parquet(SAVED / name / f"{table}.parquet")


@pytest.mark.parametrize("name", PRINTED)
def test_a_folder_gives_the_figures_that_it_was_saved_with(name):
    loaded, saved = lg.load(SAVED / name), json.loads((SAVED / name / "quality.json").read_text())
    assert loaded.quality.links == saved["links"] > 0
    assert list(loaded.quality.warnings) == saved["warnings"]
    for figure in ("precision", "recall", "link_rate", "matches"):
        assert vars(getattr(loaded.quality, figure)) == pytest.approx(saved[figure], abs=1e-12)
    assert repr(loaded) == PRINTED[name]


@pytest.mark.parametrize("name", [name for name in RESULTS if name != "link-csv"])
def test_a_folder_gives_every_table_that_it_holds(name):
    loaded = lg.load(SAVED / name)
    for file in (SAVED / name).glob("*.parquet"):
        table = loaded.tables["groups"] if file.stem == "groups" else getattr(loaded, file.stem)
        assert_frame_equal(table, pl.read_parquet(file))


def test_a_folder_of_csv_files_holds_what_the_parquet_one_does():
    loaded = lg.load(SAVED / "link-csv")
    assert_frame_equal(loaded.candidates, saved_table("link", "candidates"))
    assert loaded.checks == lg.load(SAVED / "link").checks != {}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_can_be_cut_reported_and_saved_again(name, tmp_path):
    result = lg.load(SAVED / name).at(min_probability=0.9)
    assert result.links["probability"].min() >= 0.9
    result.save(tmp_path, report=True)
    assert lg.load(tmp_path).quality == result.quality
    assert f"{result.quality.links:,} link" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("name", ["link", "hand-written", "dedupe"])
def test_a_model_gives_the_links_that_it_gave_then(name):
    model = SAVED / name / "model.json"
    if name == "dedupe":
        result = lg.dedupe(SAVED / "records.parquet", id="id", model=model)
    else:
        result = lg.link(SAVED / "a.parquet", SAVED / "b.parquet", id="id", model=model)
    then = pl.read_parquet(SAVED / f"{name}-again.parquet")
    # Its weights are its own. Its probabilities also depend on how the files at hand are modelled.
    both = result.links.join(then, on=["id_a", "id_b"])
    assert both.height >= 0.99 * max(result.links.height, then.height)
    assert both["weight"].to_list() == pytest.approx(both["weight_right"].to_list(), abs=1e-4)
    assert (both["probability"] - both["probability_right"]).abs().mean() < 0.02


@pytest.mark.parametrize("name", RESULTS)
def test_a_model_loses_nothing_when_it_is_saved_again(name, tmp_path):
    lg.Model.load(SAVED / name).save(tmp_path / "model.json")
    then, now = (json.loads((folder / "model.json").read_text()) for folder in (SAVED / name, tmp_path))
    assert now | {"format": 1} == then
