import json

import polars as pl
import pytest

import linkgauge as lg


@pytest.fixture(scope="module")
def study():
    return lg.datasets.precision_study(10_000, 80_000)


@pytest.fixture(scope="module")
def result(study):
    return lg.link(study.a, study.b, id="id", compare=study.compare, overlap=1.0)


def test_the_search_finds_nesting_and_stops_at_the_target(study, result):
    search = result.search_keys(min_precision=0.99)
    assert set(search.nested) == {
        ("mesh_block", "area"),
        ("birth_year", "birth_year_near"),
        ("country_overseas", "country"),
    }
    assert search.table.height == 206
    assert search.table["cumulative_precision"][len(search.passes)] < 0.99
    chosen = result.with_passes(search.passes)
    assert chosen.quality.precision.estimate >= 0.99
    assert chosen.evaluate(study.truth).precision > 0.985

    every = result.with_passes([lg.KeyPass(key) for key in search.table["key"].to_list()])
    true = every.evaluate(study.truth).precision
    for approach in ("standard", "frequency"):
        assert every.passes[f"{approach}_cumulative_precision"][-1] == pytest.approx(true, abs=0.01)


def test_an_implied_part_changes_nothing(study, result):
    key = ["mesh_block", "birth_year"]
    linked = result.with_passes([lg.KeyPass(key), lg.KeyPass([*key, "area", "birth_year_near"])])
    first, second = linked.passes.to_dicts()
    assert first["links"] == first["possible_links"] == second["possible_links"]
    assert (second["links"], second["precision"], second["frequency_marginal_precision"]) == (0, None, None)
    assert first["frequency_key_precision"] == second["frequency_key_precision"]
    assert first["frequency_key_precision"] == pytest.approx(linked.evaluate(study.truth).precision, abs=0.01)


def test_mixed_passes_and_a_column_outside_compare_are_saved(study, tmp_path):
    passes = [study.run(1, 8.0), lg.KeyPass(["code", "sex"])]
    linked = lg.link(
        study.a,
        study.b,
        id="id",
        compare=study.compare,
        derive={"code": pl.col("area") * 400 + pl.col("birthday")},
        passes=passes,
        checks=["closed_forms"],
    )
    weighed, keyed = linked.passes.to_dicts()
    assert weighed["possible_links"] is None
    assert weighed["standard_marginal_precision"] == weighed["precision"]
    alone = linked.with_passes(passes[1:]).evaluate(study.truth)
    assert keyed["possible_links"] == alone.links
    for approach in ("standard", "frequency"):
        assert keyed[f"{approach}_key_precision"] == pytest.approx(alone.precision, abs=0.01)
    assert keyed["cumulative_precision"] == pytest.approx(linked.quality.precision.estimate)
    linked.save(tmp_path)
    saved = json.loads((tmp_path / "quality.json").read_text())["closed_forms"]
    assert saved["frequency"]["precision"] == keyed["frequency_cumulative_precision"]
    assert lg.load(tmp_path).passes.equals(linked.passes)


def test_a_search_needs_only_fields(study):
    search = lg.search_keys(study.a, study.b, fields=["area", "birthday", "birth_year", "sex"], sizes=(3, 4))
    assert search.table.height == 5
    assert search.passes[0] == lg.KeyPass(["area", "birthday", "birth_year", "sex"])


@pytest.mark.parametrize("rows", [0, 1])
def test_tiny_files_have_a_table(study, rows):
    linked = lg.link(study.b.head(rows), study.b.head(1), passes=[lg.KeyPass(["area", "sex"])])
    assert linked.passes["links"].to_list() == [rows]


@pytest.mark.parametrize(
    "bad",
    [{"fields": ["x", "sex"]}, {"fields": ["area", "mesh_block"]}, {"sizes": (3, 2)}, {"min_precision": 2}],
)
def test_bad_searches(result, bad):
    with pytest.raises(lg.SpecError):
        result.search_keys(**bad)
