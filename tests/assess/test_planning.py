import json

import polars as pl
import pytest

import linkgauge as lg
from linkgauge.cli import main
from linkgauge.datasets import precision_study

FIELDS = {
    "area": {"categories": 100, "error_rate": 0.05},
    "birthday": {"categories": 366, "error_rate": 0.02, "missing_rate": [0.01, 0.08]},
    "year": {"categories": 55, "error_rate": 0.05},
    "sex": {"frequencies": {"female": 51, "male": 49}, "error_rate": 0.001},
}
JOB = {"rows_a": 4_000, "rows_b": 20_000, "overlap": 0.8, "compare": FIELDS}
KEYS = [lg.KeyPass(["area", "birthday", "year"]), lg.KeyPass(["area", "year", "sex"])]
STRATEGIES = {
    "area": {"block": [["area"]]},
    "two": {"block": [["area"], ["birthday"]]},
    "keys": {"passes": KEYS},
}


def test_a_plan_foretells_the_linkage_of_real_files():
    study = precision_study(20_000, 160_000)
    passes = [study.run(1, 0.0)]
    planned = lg.plan(rows_a=20_000, rows_b=160_000, compare=study.compare, passes=passes).quality
    true = lg.link(study.a, study.b, id="id", compare=study.compare, passes=passes).evaluate(study.truth)
    for name in ("precision", "recall", "link_rate"):
        estimate = getattr(planned, name)
        assert estimate.estimate == pytest.approx(getattr(true, name), abs=0.007)
        assert estimate.low < getattr(true, name) < estimate.high < estimate.low + 0.05


def test_a_description_stands_for_its_m_and_u():
    def curve(year):
        return lg.plan(**JOB | {"compare": FIELDS | {"year": year}}).curve

    described = curve({"categories": 4, "error_rate": 0.25, "missing_rate": 0.5})
    assert described.equals(curve({"m": [3 / 16, 1 / 16], "u": [1 / 16, 3 / 16]}))


def test_a_blocking_field_adds_no_weight():
    fields = {"area": FIELDS["area"], "x": {"m": [0.8, 0.2], "u": [0.001, 0.999]}}
    plan = lg.plan(**JOB | {"compare": fields}, block=[["area"]])
    assert plan.curve["min_weight"].exp().to_list() == pytest.approx([800, 0.2 / 0.999])


def test_the_default_cut_gives_the_most_right_links_over_wrong_ones():
    plan = lg.plan(**JOB, block=[["area"]])
    best = plan.curve.sort(pl.col("links") * (2 * pl.col("precision") - 1))["links"][-1]
    assert plan.quality.links == pytest.approx(best, abs=5)
    assert plan.at(min_weight=plan.min_weight).quality == plan.quality
    assert f"above {plan.min_weight:g}, chosen at even odds" in repr(plan)


def test_min_precision_gives_the_most_links_that_reach_it():
    plan = lg.plan(**JOB, min_precision=0.99)
    assert plan.quality.precision.estimate >= 0.99
    assert plan.quality.links == plan.curve.filter(pl.col("precision") >= 0.99)["links"].max()
    hopeless = plan.at(min_precision=1.0).quality
    assert hopeless.links == 0 and "No cut-off reaches" in hopeless.warnings[0]


def test_keys_have_closed_forms_and_stop_at_a_precision():
    plan = lg.plan(**JOB, passes=KEYS[::-1])
    first = plan.passes.row(0, named=True)
    assert first["key_precision"] == pytest.approx(first["marginal_precision"], abs=0.03)
    strict = lg.plan(**JOB, passes=KEYS, min_precision=0.99)
    assert strict.passes["links"].to_list() == [pytest.approx(strict.quality.links, abs=0.5), 0]


def test_a_coarser_field_adds_nothing_to_a_key():
    fields = FIELDS | {"state": {"categories": 5, "error_rate": 0.01}}
    keys = [lg.KeyPass(["area", "birthday"]), lg.KeyPass(["area", "birthday", "state"])]
    plan = lg.plan(**JOB | {"compare": fields}, passes=keys, nested={"area": "state"})
    assert plan.passes["key_precision"].n_unique() == 1 and plan.passes["links"][1] == 0


def test_strategies_stand_side_by_side():
    table = lg.plan(**JOB, strategies=STRATEGIES).strategies
    alone = lg.compare_strategies({name: lg.plan(**JOB, **each) for name, each in STRATEGIES.items()})
    assert table.drop("min_weight").equals(alone)
    assert table["recall"][1] > table["recall"][0] and table["min_weight"][2] is None


def test_strategies_on_real_files():
    study = precision_study(1_000, 8_000)
    result = lg.link(study.a, study.b, compare=study.compare, passes=[study.run(1)])
    other = result.with_passes([study.run(2)])
    table = lg.compare_strategies({"one": result, "two": other})
    assert table["links"].to_list() == [result.links.height, other.links.height]
    assert table["recall_low"][1] == other.quality.recall.low
    with pytest.raises(lg.SpecError, match="result or a plan"):
        lg.compare_strategies({"one": result.links})


def test_a_saved_plan_opens_and_can_be_cut_again(tmp_path):
    plan = lg.plan(**JOB, strategies=STRATEGIES)
    plan.save(tmp_path)
    loaded = lg.load(tmp_path)
    assert repr(loaded) == repr(plan) and loaded.settings == plan.settings
    assert loaded.at(min_weight=6).strategies.equals(plan.at(min_weight=6).strategies)
    assert "female" not in (tmp_path / "quality.json").read_text()
    (tmp_path / "links.parquet").touch()
    with pytest.raises(lg.OutputError, match="holds links"):
        plan.save(tmp_path)


def test_the_command_line(tmp_path):
    (tmp_path / "plan.toml").write_text(
        'rows_a = 50000\nrows_b = 400000\noverlap = 1.0\nblock = [["mesh_block"]]\n[compare]\n'
        "mesh_block = { m = [0.9216, 0.0784], u = [0.0002, 0.9998] }\n"
        "birthday = { m = [0.8924, 0.0184], u = [0.0025, 0.9083] }\n"
    )
    assert main(["plan", str(tmp_path / "plan.toml"), "--out", str(tmp_path)]) == 0
    quality = json.loads((tmp_path / "quality.json").read_text())
    assert 0.7 < quality["recall"]["estimate"] < 0.9216 * 0.8924
    assert quality["matches"]["estimate"] == 50_000
    assert pl.read_parquet(tmp_path / "curve.parquet")["links"][0] == quality["links"]


def test_one_seed_gives_one_answer_on_any_threads():
    one, two, other = (lg.plan(**JOB, **x).curve for x in ({"threads": 1}, {"threads": 2}, {"seed": 2}))
    assert one.equals(two) and not one.equals(other)


@pytest.mark.parametrize("strategy", STRATEGIES.values())
def test_files_with_nobody_in_common(strategy):
    quality = lg.plan(**JOB | {"overlap": 0}, **strategy).quality
    assert quality.recall == lg.Estimate() and not quality.precision.estimate


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"overlap": 1.2}, "overlap"),
        ({"rows_a": 0}, "rows_a"),
        ({"rows_b": None}, "must give rows_b"),
        ({"rows_b": 10}, "too few records"),
        ({"compare": {"x": {"m": [0.9, 0.2], "u": [0.1, 0.9]}}}, "adds up to 1.1"),
        ({"compare": {"x": "exact"}}, "both m and u"),
        ({"compare": {"x": {"m": [0.9, 0.1], "categories": 3}}}, "not both"),
        ({"compare": {"x": {"categories": 5}}}, "error_rate"),
        ({"compare": {"x": {"categories": 2, "error_rate": 0.6}}}, "less than strangers"),
        ({"compare": {"x": {"frequencies": [1, -1], "error_rate": 0}}}, "none negative"),
        ({"block": [["aera"]]}, "nearest is 'area'"),
        ({"passes": [{"key": []}]}, "at least one column"),
        ({"passes": KEYS, "block": []}, "not both"),
        ({"passes": KEYS, "min_weight": 1}, "Keys have no weights"),
        ({"min_weight": 1, "min_precision": 0.9}, "not both"),
    ],
)
def test_impossible_parameters(change, message):
    with pytest.raises(lg.SpecError, match=message):
        lg.plan(**JOB | change)
