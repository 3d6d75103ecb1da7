"""Who is missed, calibration weights and the blocking table, against the truth of generated files."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import linkgauge as lg
from linkgauge.assess.summary import summary
from linkgauge.datasets import BLOCK, COMPARE
from linkgauge.spec.options import CHECKS

OPTIONS = {"id": "id", "compare": COMPARE, "block": BLOCK}
KINDS = ["errors", "gaps", "plain", "unpartnered"]


def uneven_files(rows, seed):
    """A's groups: one with many wrong values, one with many gaps, and one with few partners in B."""
    people, rng = lg.datasets.two_files(rows, seed=seed), np.random.default_rng(seed)
    a = people.a.with_columns(kind=pl.Series(rng.choice(KINDS, rows)))
    for name in ("postcode", "birth_date", "first_name"):
        hit = pl.Series(rng.random(rows) < 0.35)
        spoilt = pl.when(hit & (pl.col("kind") == "errors")).then(pl.col(name).shuffle(seed + len(name)))
        a = a.with_columns(spoilt.when(~hit | (pl.col("kind") != "gaps")).then(name).alias(name))
    truth = people.truth.join(a.select("kind", id_a="id"), on="id_a", maintain_order="left")
    gone = truth.filter(kind="unpartnered").sample(fraction=0.2, seed=seed)
    return a, people.b.join(gone, left_on="id", right_on="id_b", how="anti"), truth.join(gone, "id_b", "anti")


def true_recall(result, truth):
    found = truth.join(result.links, ["id_a", "id_b"], "left")
    return found.group_by("kind").agg(pl.col("weight").is_not_null().mean()).sort("kind")["weight"]


A, B, TRUTH = uneven_files(12_000, 1)


@pytest.fixture(scope="module")
def result():
    return lg.link(A, B, groups=["kind"], **OPTIONS)


@pytest.fixture(scope="module")
def deduped():
    return lg.dedupe(lg.datasets.one_file(3000).records, **OPTIONS)


def test_missed_partners_are_told_from_absent_ones(result):
    table, truth = result.recall_by("kind"), true_recall(result, TRUTH)
    assert table["group"].to_list() == KINDS
    assert np.ptp(table["linked_share"][[0, 1, 3]].to_numpy()) < 0.1
    assert table["recall"][:2].max() < table["recall"][3] - 0.05
    assert table["recall"].to_list() == pytest.approx(truth.to_list(), abs=0.05)
    assert truth.is_between(table["recall_low"], table["recall_high"]).all()


def test_groups_add_up_to_the_job(result, deduped):
    audited = lg.audit(A, B, links=TRUTH.head(500), **OPTIONS)
    for each, side in [(result, "a"), (result.at(min_probability=0.99), "b"), (deduped, "a"), (audited, "a")]:
        quality = each.quality
        for table in each.recall_by(["birth_date", "country"], side).partition_by("column"):
            assert table["records"].sum() == len(each.linkage.ids["ab".index(side)])
            assert table["links"].sum() == quality.links
            assert table["matches"].sum() == pytest.approx(quality.matches.estimate)
            right = (table["links"] * table["precision"]).sum()
            assert right == pytest.approx(quality.links * quality.precision.estimate)


def test_many_numbers_or_dates_are_cut_into_ranges():
    a = A.head(1000).with_columns(n=pl.int_range(1000).cast(pl.String))
    result = lg.link(a, B, derive_a={"few": "CAST(n AS INT) % 12"}, **OPTIONS)
    inner = [f"{x} to under {x + 200}" for x in (200, 400, 600)]
    assert result.recall_by("n")["group"].to_list() == ["under 200", *inner, "800 or more"]
    assert result.recall_by("n")["records"].to_list() == [200] * 5
    assert result.recall_by("few")["group"].to_list() == [str(x) for x in range(12)]
    dates = result.recall_by("birth_date")["group"].str.replace_all(r"\d{4}-01-01", "YEAR").to_list()
    assert dates == ["before YEAR", *["YEAR to before YEAR"] * 3, "YEAR or later", None]


def test_saved_tables_follow_the_cut(result, tmp_path):
    strict = result.at(min_probability=0.999)
    strict.save(tmp_path)
    assert_frame_equal(pl.read_parquet(tmp_path / "groups.parquet"), strict.recall_by("kind"))
    assert_frame_equal(lg.load(tmp_path).blocking, result.blocking)
    assert "groups" not in lg.load(tmp_path).at(min_probability=0.5).tables


def test_bad_groups(result, deduped):
    with pytest.raises(lg.InputError, match="knid"):
        lg.link(A, B, groups=["knid"], **OPTIONS)
    with pytest.raises(lg.InputError, match="kind"):
        result.recall_by("kind", side="b")
    with pytest.raises(lg.SpecError, match="side"):
        deduped.recall_by("sex", side="b")


def test_a_job_with_no_records_has_empty_groups():
    assert lg.link(A.clear(), B, groups=["kind"], **OPTIONS).tables["groups"].is_empty()
    assert lg.link(A, B.clear(), **OPTIONS).recall_by("kind")["recall"].null_count() == len(KINDS)


def test_calibration_gives_the_totals_of_a(result):
    weighted = (
        result.at(min_probability=0.9).calibrate(["kind", "sex"]).join(A, left_on="id_a", right_on="id")
    )
    for name in ("kind", "sex"):
        totals = weighted.group_by(name).agg(pl.sum("calibration_weight")).rows()
        assert dict(totals) == pytest.approx(dict(A[name].value_counts().rows()))
    with pytest.raises(lg.InputError, match="without a link"):
        result.calibrate("surname")


def test_blocking_shares_are_near_the_truth():
    people = lg.datasets.two_files(5000)
    table = lg.link(people.a, people.b, **OPTIONS).blocking
    pairs = people.truth.join(people.a, left_on="id_a", right_on="id").join(
        people.b, left_on="id_b", right_on="id"
    )
    agree = [
        pl.all_horizontal(pl.col(x) == pl.col(f"{x}_right") for x in rule).alias(rule[0]) for rule in BLOCK
    ]
    found = pairs.select(agree).fill_null(False).to_numpy()
    rules = found.sum(axis=1, keepdims=True)
    assert table["match_share"].to_list() == pytest.approx(
        [*found.mean(axis=0), (rules == 0).mean()], abs=0.02
    )
    assert table["sole_match_share"][:-1].to_list() == pytest.approx(
        (found & (rules == 1)).mean(axis=0), abs=0.02
    )
    assert table["pairs"][0] == people.a.join(people.b, "postcode").height
    assert table["pair_share"].sum() == pytest.approx(1)


def test_a_check_that_cannot_run_is_a_warning():
    compare = {"surname": "name", "birth_date": "date"}
    result = lg.link(A.head(500), B, compare=compare, block=[["birth_date"]], checks=["classical_em"])
    assert not result.checks
    assert result.candidates.height
    assert "'classical_em' could not run" in result.quality.warnings[-1]


def test_the_summary_has_passes_and_checks():
    people = lg.datasets.two_files(1000)
    passes = [lg.KeyPass(["surname", "birth_date"])]
    text = summary(lg.link(people.a, people.b, passes=passes, checks=CHECKS, **OPTIONS).linkage)
    assert "Pass 1, key surname + birth_date: " in text
    assert [name for name in CHECKS if f"Check {name}: " not in text] == []


def test_a_pass_needs_a_field_that_is_not_blocked_on():
    with pytest.raises(lg.SpecError, match="blocks on all its fields"):
        lg.WeightPass(block=[["sex", "postcode"]], fields=["sex"])
    with pytest.raises(lg.SpecError, match="blocks on all its fields"):
        lg.link(A.head(100), B, passes=[lg.WeightPass(block=[["postcode"]])])
