"""The estimates from a sample, with the truth of generated files as the reviewer."""

import csv

import polars as pl
import pytest

import linkgauge as lg
from reviewing import OPTIONS, answered

PEOPLE = lg.datasets.two_files(4000, overlap=0.5, errors=3)


@pytest.fixture(scope="module")
def result():
    return lg.link(PEOPLE.a, PEOPLE.b, **OPTIONS)


def decide(pairs):
    return answered(pairs, PEOPLE.truth)


def true_figures(result):
    right = decide(result.links)["decision"]
    return right.mean(), right.sum() / decide(result.candidates)["decision"].sum()


def test_the_sample_stands_for_the_candidates(result):
    sample = result.review_sample(150, seed=3)
    assert sample.columns[:4] == ["id_a", "id_b", "first_name_a", "first_name_b"]
    assert sample.select("id_a", "id_b").n_unique() == sample["decision"].null_count() == 150
    assert sample["design_weight"].sum() == pytest.approx(result.candidates.height)
    weight = dict(sample.select("stratum", "design_weight").rows())
    assert weight["assigned 0.5 to 0.9"] < weight["assigned 0.99 to 1"] / 3
    beside = sample.join(PEOPLE.b, left_on="id_b", right_on="id")
    assert beside["surname_b"].equals(beside["surname"])
    assert sample.equals(result.review_sample(150, seed=3))


@pytest.mark.parametrize("cut", [0.5, 0.95])
def test_intervals_hold_the_truth_at_any_cut(result, cut):
    other = result.at(min_probability=cut)
    reviews = [other.reviewed(decide(result.review_sample(200, seed=seed))) for seed in range(150)]
    for name, truth in zip(("precision", "candidate_recall"), true_figures(other), strict=True):
        figures = [getattr(review, name) for review in reviews]
        assert sum(x.low <= truth <= x.high for x in figures) >= 138
        assert sum(x.estimate for x in figures) / 150 == pytest.approx(truth, abs=0.01)


def test_a_review_of_everything_is_exact(result):
    review = result.reviewed(decide(result.review_sample(10**6)))
    for figure, truth in zip((review.precision, review.candidate_recall), true_figures(result), strict=True):
        assert [figure.estimate, figure.low, figure.high] == pytest.approx([truth] * 3)


def test_no_errors_and_no_decisions_leave_doubt(result):
    sample = result.review_sample(100)
    clean = result.reviewed(sample.with_columns(decision=pl.lit(" Y")))
    assert clean.precision.estimate == 1
    assert clean.precision.low < 0.97
    blank = result.reviewed(sample)
    assert (blank.precision.low, blank.precision.high, blank.blank) == (0, 1, 100)


def test_bad_rows_are_named(result):
    sample = result.review_sample(20)
    with pytest.raises(lg.InputError, match="row 3: that is no decision"):
        result.reviewed(sample.with_columns(decision=pl.Series(["no", None, "maybe"] + ["match"] * 17)))
    with pytest.raises(lg.InputError, match="row 21: this pair is in an earlier"):
        result.reviewed(pl.concat([sample.with_columns(decision=pl.lit(x)) for x in "yn"]))
    with pytest.raises(lg.InputError, match="row 1: this result has no such id_a"):
        result.reviewed(sample.with_columns(id_a=pl.lit("nobody")))


@pytest.mark.parametrize("keeps_marks", [True, False])
def test_the_file_stays_text_and_survives_saving(tmp_path, keeps_marks):
    records = lg.datasets.one_file(1000).records.with_columns(
        pl.col("id").str.replace("r", "00"), pl.col("sex").replace_strict({}, default="=1+1")
    )
    result, path = lg.dedupe(records, **OPTIONS), tmp_path / "review.csv"
    sample = result.review_sample(40, path=path)
    rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    assert {(row["id_a"][:3], row["sex_b"]) for row in rows} == {("'00", "'=1+1")}
    assert not {"stratum", "design_weight"} & rows[0].keys() and len({row["batch"] for row in rows}) == 1
    assert not any(row["birth_date_a"].startswith("'") or row["surname_a"].startswith("'") for row in rows)
    with pytest.raises(lg.OutputError, match="may hold decisions"):
        result.review_sample(40, path=path)
    with path.open("w", encoding="cp1252", errors="replace", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
        writer.writeheader()
        for row in reversed(rows):
            cells = {name: x if keeps_marks else x.removeprefix("'") for name, x in row.items()}
            writer.writerow(cells | {"decision": "TRUE"})
    assert result.reviewed(path).precision == result.reviewed(sample.with_columns(decision=1)).precision


def test_only_this_results_sample_enters_the_estimates(result):
    sample, queue = decide(result.review_sample(60)), decide(result.review_queue(60))
    both = result.reviewed([sample, queue])
    assert both.precision == result.reviewed(sample).precision
    assert both.others == queue.join(sample, ["id_a", "id_b"], "anti").height > 0
    assert result.with_decisions(queue).reviewed(sample).precision == both.precision
    with pytest.raises(lg.InputError, match="Use the sample's own result"):
        result.reviewed(sample.with_columns(batch=pl.lit("sample x00000000")))


def test_unsure_pairs_count_against_both_bounds(result):
    sample = decide(result.review_sample(10**6)).with_columns(pl.col("decision").cast(str))
    hard = sample.with_columns(
        decision=pl.when(stratum="assigned 0.5 to 0.9").then(pl.lit("Unsure")).otherwise("decision")
    )
    review, unsure = result.reviewed(hard), (hard["decision"] == "Unsure").sum()
    assert review.unsure == unsure > 0
    assert review.precision.high - review.precision.low == pytest.approx(unsure / result.links.height)


def test_reviewers_agreement_by_hand_and_their_conflicts(result, tmp_path):
    pairs = result.review_sample(20).head(10)
    for name, answers in (("first", "yyyyynnnn?"), ("second", "yyyynynnnn")):
        pairs.with_columns(decision=pl.Series(list(answers))).write_csv(tmp_path / f"{name}.csv")
    files = sorted(tmp_path.iterdir())
    review = result.reviewed(files)
    by_chance = (5 * 5 + 4 * 4) / 81
    assert review.agreement.row(0) == (
        f"{tmp_path.name}/first",
        f"{tmp_path.name}/second",
        9,
        pytest.approx(7 / 9),
        pytest.approx((7 / 9 - by_chance) / (1 - by_chance)),
    )
    assert review.conflicts.select("id_a", "yes").rows() == [
        (pairs["id_a"][4], f"{tmp_path.name}/first"),
        (pairs["id_a"][5], f"{tmp_path.name}/second"),
    ]
    assert (review.decided, review.unsure) == (8, 2)
    with pytest.raises(lg.InputError, match=f"disagree on 2 of the pairs: .{pairs['id_a'][4]}, "):
        result.with_decisions(files)
    settled = [*files, review.conflicts.with_columns(decision=pl.lit("no"))]
    assert result.reviewed(settled).conflicts.is_empty() and result.reviewed(settled).decided == 10
    assert result.with_decisions(settled).links.join(review.conflicts, ["id_a", "id_b"]).is_empty()


def test_spaces_around_a_sheets_values_change_nothing(result):
    sheet = result.review_sample(20).select("id_a", "id_b", "batch", decision=pl.lit("yes"))
    assert repr(result.reviewed(sheet.select(pl.all().str.pad_start(30)))) == repr(result.reviewed(sheet))
