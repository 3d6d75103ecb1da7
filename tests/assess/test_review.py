"""Clerical review, with the truth of generated files as the reviewer."""

import csv

import polars as pl
import pytest

import linkgauge as lg
from linkgauge.cli import main
from linkgauge.datasets import BLOCK, COMPARE

OPTIONS = {"id": "id", "compare": COMPARE, "block": BLOCK}
PEOPLE = lg.datasets.two_files(4000, overlap=0.5, errors=3)


@pytest.fixture(scope="module")
def result():
    return lg.link(PEOPLE.a, PEOPLE.b, **OPTIONS)


def decide(pairs, truth=PEOPLE.truth):
    known = truth.with_columns(decision=True)
    return (
        pairs.drop("decision", strict=False)
        .join(known, ["id_a", "id_b"], "left")
        .with_columns(pl.col("decision").fill_null(False))
    )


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
        result.reviewed(pl.concat([sample, sample]))
    with pytest.raises(lg.InputError, match="row 1: this result has no such pair"):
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
    with pytest.raises(lg.OutputError, match="may hold decisions"):
        result.review_sample(40, path=path)
    with path.open("w", encoding="cp1252", errors="replace", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
        writer.writeheader()
        for row in reversed(rows):
            cells = {name: x if keeps_marks else x.removeprefix("'") for name, x in row.items()}
            writer.writerow(cells | {"decision": "TRUE", "design_weight": "1,5"})
    assert result.reviewed(path).precision == result.reviewed(sample.with_columns(decision=1)).precision


def test_from_the_command_line(tmp_path, capsys):
    out = tmp_path / "out"
    command = ["link", str(PEOPLE.write(tmp_path)), "--out", str(out), "--review", "50"]
    assert main(command) == 0
    pl.read_csv(out / "review.csv").with_columns(decision=pl.lit("yes")).write_csv(out / "review.csv")
    assert main(command) == 1
    assert main(["review", str(out)]) == 0
    assert "Review of 50 pairs" in capsys.readouterr().out
