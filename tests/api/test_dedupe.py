import itertools
import json

import polars as pl
import pytest

import linkgauge as lg
from linkgauge.cli import main

PEOPLE = lg.datasets.one_file(6000, seed=5)
JOB = {"id": "id", "compare": lg.datasets.COMPARE, "block": lg.datasets.BLOCK}
RESULT = lg.dedupe(PEOPLE.records, **JOB)


def partition(result):
    return {frozenset(ids) for ids in result.clusters.group_by("cluster").agg("id")["id"].to_list()}


def test_estimates_hold_the_truth():
    true, quality = RESULT.evaluate(PEOPLE.truth), RESULT.quality
    assert true.f1 > 0.97
    assert quality.precision.low <= true.precision <= quality.precision.high
    assert quality.recall.low <= true.recall <= quality.recall.high


@pytest.mark.parametrize("least", [0.02, 0.5, 0.99])
def test_links_are_the_pairs_inside_clusters_at_any_cut(least):
    cut = RESULT.at(min_probability=least)
    inside = {frozenset(pair) for unit in partition(cut) for pair in itertools.combinations(unit, 2)}
    assert {frozenset(pair) for pair in cut.links.select("id_a", "id_b").rows()} == inside
    assert cut.quality.links == len(inside)
    assert cut.clusters["id"].equals(PEOPLE.records["id"])


def test_relatives_are_not_merged_where_there_are_no_duplicates():
    people = lg.datasets.one_file(20_000, duplicates=0, seed=1)
    relatives = people.records.join(people.records, on=["surname", "postcode"]).height - 20_000
    assert relatives > 20_000
    assert lg.dedupe(people.records, **JOB).quality.links < 20


def test_a_record_with_gaps_does_not_chain_two_units():
    twice = [("x1", "Ingeborg", "1931-02-03", "F"), ("y1", "Thaddeus", "1988-11-25", "M")] * 2
    rows = [(f"{id}{n}", name, born, sex) for n, (id, name, born, sex) in enumerate(twice)]
    extra = pl.DataFrame(
        [*rows, ("bridge", None, None, None)], ["id", "first_name", "birth_date", "sex"], orient="row"
    )
    extra = extra.with_columns(surname=pl.lit("Quixwyvern"), postcode=pl.lit("zz"))
    result = lg.dedupe(pl.concat([PEOPLE.records, extra], how="diagonal"), **JOB).at(min_probability=0.1)
    cluster = dict(result.clusters.rows())
    assert cluster["x10"] == cluster["x12"] != cluster["y11"] == cluster["y13"]


def test_a_unit_may_have_many_records():
    copies = pl.concat([PEOPLE.records.drop_nulls().head(1)] * 60).with_columns(
        id=pl.format("c{}", pl.int_range(60))
    )
    clusters = lg.dedupe(pl.concat([PEOPLE.records, copies]), **JOB).clusters
    assert clusters.tail(60)["cluster"].n_unique() == 1


def test_rows_threads_and_a_saved_model_change_nothing():
    shuffled = PEOPLE.records.sample(fraction=1, shuffle=True, seed=1)
    for again in (
        lg.dedupe(shuffled, **JOB, threads=1),
        lg.dedupe(PEOPLE.records, id="id", model=RESULT.model),
    ):
        assert partition(again) == partition(RESULT)
        assert again.quality.recall.estimate == pytest.approx(RESULT.quality.recall.estimate, abs=1e-9)


def test_every_pair_of_a_cluster_meets_the_condition():
    result = lg.dedupe(PEOPLE.records, **JOB, where="a_country = b_country")
    countries = (
        result.clusters.join(PEOPLE.records, on="id").group_by("cluster").agg(pl.col("country").n_unique())
    )
    assert 0 < result.quality.links < RESULT.quality.links
    assert countries["country"].max() == 1


def test_an_audit_of_clusters_that_merge_households():
    theirs = PEOPLE.records.drop_nulls().select("id", cluster=pl.concat_str("surname", "postcode"))
    result = lg.audit(PEOPLE.records, links=theirs, **JOB)
    true = result.evaluate(PEOPLE.truth)
    assert true.precision < 0.2
    assert result.quality.precision.estimate == pytest.approx(true.precision, abs=0.01)
    assert lg.audit(PEOPLE.records, links=RESULT.clusters, **JOB).quality.precision.estimate == pytest.approx(
        RESULT.quality.precision.estimate
    )


@pytest.mark.parametrize("rows", [0, 1, 2])
def test_tiny_files(rows, tmp_path):
    result = lg.dedupe(PEOPLE.records.head(rows), **JOB)
    result.save(tmp_path)
    assert (result.quality.links, lg.load(tmp_path).clusters.height) == (0, rows)
    assert result.quality.warnings


def test_the_command_writes_what_loads_again(tmp_path):
    assert main(["dedupe", str(PEOPLE.write(tmp_path)), "--out", str(tmp_path / "out")]) == 0
    assert json.loads((tmp_path / "out/quality.json").read_text())["links"] == RESULT.quality.links
    loaded = lg.load(tmp_path / "out")
    assert loaded.quality == RESULT.quality
    assert partition(loaded.at(min_precision=0.999)) == partition(RESULT.at(min_precision=0.999))
