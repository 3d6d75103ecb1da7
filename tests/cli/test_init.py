import tomllib
from pathlib import Path

import polars as pl
import pytest

from awkward import PEOPLE, A, B, clean_weights, weights
from linkgauge.cli import main


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def start(*files, names=("a.csv", "b.csv"), out="job.toml"):
    for file, name in zip(files, names, strict=False):
        file.write_csv(name)
    assert main(["init", *names[: len(files)], "--out", out]) == 0
    assert main(["link" if len(files) == 2 else "dedupe", out, "--out", "out"]) == 0
    text = Path(out).read_text("utf-8")
    return tomllib.loads(text), text


def test_the_spec_finds_the_people():
    spec, _ = start(PEOPLE.a, PEOPLE.b)
    assert spec["id"] == "id" and "block" not in spec
    kinds = [spec["compare"][name] for name in ("surname", "birth_date", "postcode", "sex")]
    assert kinds == ["surname", "birth_date", "postcode", "sex"]
    links = pl.read_parquet("out/links.parquet")
    assert links.join(PEOPLE.truth, on=["id_a", "id_b"]).height > 0.9 * max(links.height, PEOPLE.truth.height)


def test_other_names_formats_and_codes():
    born = pl.col("birth_date").str.to_date().dt.to_string("%m/%d/%Y")
    b = B.with_columns(born, pl.col("sex").fill_null("Unknown"))
    spec, _ = start(
        A, b.rename({"id": "RecordID", "surname": "LastName", "birth_date": "DOB", "first_name": "v1"})
    )
    assert spec["id"] == ["id", "RecordID"]
    assert spec["derive_b"] == {"first_name": '"v1"', "surname": '"LastName"', "birth_date": '"DOB"'}
    assert weights(pl.read_parquet("out/links.parquet")).keys() == clean_weights().keys()


def test_ids_row_numbers_and_unclear_dates_are_no_fields():
    row = pl.int_range(pl.len())
    extra = {"n": row, "household_id": row // 2, "wave": 1, "seen": pl.format("0{}/03/2020", row % 9 + 1)}
    spec, text = start(A.with_row_index("").with_columns(**extra))
    assert (spec["records"], spec["id"], list(spec["compare"])) == ("a.csv", "id", A.columns[1:])
    assert "# Left out: 'seen' of 'a.csv': its values do not show the order" in text


def test_odd_names_and_paths_are_quoted():
    odd = {"surname": 'it\'s "a.b" \\ #=1', "sex": "*", "postcode": "郵便 [x]"}
    Path("specs").mkdir()
    files = A.rename(odd), B.rename(odd | {"first_name": 'the "first" (name)'})
    spec, _ = start(*files, names=("it's #1.csv", "é b.csv"), out="specs/job.toml")
    assert spec["a"] == "../it's #1.csv"
    assert list(spec["compare"]) == files[0].columns[1:]


def test_it_prints_and_never_overwrites(capsys):
    _, text = start(A)
    capsys.readouterr()
    assert main(["init", "a.csv"]) == 0
    assert capsys.readouterr().out == text
    assert main(["init", "a.csv", "--out", "a.csv"]) == 1
    assert pl.read_csv("a.csv").height == A.height
