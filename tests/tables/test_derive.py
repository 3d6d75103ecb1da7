"""An expression gives on a CSV file's text what it gives on typed columns, and sees only its own row."""

import datetime as dt
import json

import polars as pl
import pytest
import tomlkit

import linkgauge as lg
from awkward import COMPARE, A, B, link, weights
from linkgauge.cli import main
from linkgauge.tables.derive import parse_expression, with_derived

TYPED = pl.DataFrame(
    {
        "born": [dt.date(1984, 3, 25), dt.date(1995, 12, 1), None],
        "seen": [dt.date(2001, 1, 31), dt.date(1996, 1, 1), dt.date(1980, 5, 5)],
        "x": [9, None, 100],
        "y": [10, 3, 20],
        "code": ["007", "010", None],
        "name": ["Li", "Abe", "Ox"],
    }
)
TEXT = TYPED.with_columns(pl.col(pl.Date).dt.to_string("%d/%m/%Y"), pl.col(pl.Int64).cast(pl.String))


def derived(frame, given):
    return with_derived(frame, "new", parse_expression("derive.new", given), "a.csv")["new"].to_list()


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("born < '1990-01-01'", [True, False, None]),
        ("born < '31/12/1990'", [True, False, None]),
        ("born = '1984-03-25'", [True, False, None]),
        ("born BETWEEN '1990-01-01' AND seen", [False, True, None]),
        ("coalesce(born, seen) < DATE '1990-01-01'", [True, False, True]),
        ("greatest(born, seen)", TYPED["seen"].to_list()),
        ("coalesce(x, y) + y", [19, 6, 120]),
        ("least(x, y)", [9, 3, 20]),
        ("x < '10'", [True, None, False]),
        ("x - y", [-1, None, 80]),
        ("CASE WHEN x > y THEN x ELSE y END + 1", [11, 4, 101]),
        ("CASE WHEN x < y THEN code ELSE name END", ["007", "Abe", "Ox"]),
        ("CASE WHEN code > 8 THEN code END", [None, "010", None]),
        ("coalesce(code, name)", ["007", "010", "Ox"]),
        ("code || y", ["00710", "0103", None]),
        ("code = '007'", [True, False, None]),
        ("least(name, 'M')", ["Li", "Abe", "M"]),
        (pl.col("x").fill_null(pl.col("y")) + pl.col("y"), [19, 6, 120]),
        (pl.col("code") + "-" + pl.col("name"), ["007-Li", "010-Abe", None]),
    ],
    ids=str,
)
def test_text_counts_as_what_it_holds(given, expected):
    assert derived(TEXT, given) == derived(TYPED, given) == expected


def test_a_failure_names_the_row_and_no_value():
    frame = pl.DataFrame({"x": ["1", "2", "Smith", "4"], "y": ["1"] * 4})
    for given in ("CAST(x AS INT)", "x + y", "least(x, y)"):
        with pytest.raises(lg.LinkgaugeError, match=r"a\.csv.* data row 3:") as caught:
            derived(frame, given)
        assert "'x'" in str(caught.value)
        assert "Smith" not in str(caught.value)


@pytest.mark.parametrize(
    "sql",
    [
        "sex IN (SELECT z FROM read_csv('{}'))",
        "sex IN (select/**/z from \"read_csv\"('{}'))",
        "EXISTS (FROM READ_PARQUET('{}'))",
        "max(sex)",
        "row_number() OVER (ORDER BY sex)",
    ],
)
def test_an_expression_sees_only_its_row(tmp_path, sql):
    (other := tmp_path / "other.txt").write_text("z\nsecret\n")
    saved = link(A).model.to_json() | {"derive": {"sex": sql.format(other)}}
    (tmp_path / "model.json").write_text(json.dumps(saved))
    for options in ({"derive": saved["derive"]}, {"where": sql.format(other)}, {"model": tmp_path}):
        with pytest.raises(lg.SpecError, match="its own row"):
            link(A, **options)


def test_a_model_derives_its_columns_again(tmp_path):
    b, derive = (
        B.rename({"surname": "family"}),
        {"first_name": "left(first_name, 2)", "postcode": "postcode || 'x'"},
    )
    first = link(A, b, derive=derive, derive_b={"surname": "family"})
    first.save(tmp_path)
    assert weights(first.links) != weights(link(A).links)
    for again, options in ((b, {}), (b, {"derive": derive}), (B, {})):
        assert lg.link(A, again, id="id", model=tmp_path, **options).links.equals(first.links)
    A.write_csv(tmp_path / "a.csv")
    b.write_csv(tmp_path / "b.csv")
    (tmp_path / "job.toml").write_text(tomlkit.dumps({"a": "a.csv", "b": "b.csv", "id": "id", "model": "."}))
    assert main(["link", str(tmp_path / "job.toml"), "--out", str(tmp_path / "again")]) == 0
    assert lg.load(tmp_path / "again").links.equals(first.links)


def test_a_model_asks_for_what_it_could_not_save():
    derive = {"first_name": pl.col("first_name").str.head(2)}
    first = link(A, derive=derive)
    with pytest.raises(lg.SpecError, match="'first_name' derived by a polars expression"):
        lg.link(A, B, id="id", compare=COMPARE, model=first.model)
    assert lg.link(A, B, id="id", model=first.model, derive=derive).links.equals(first.links)


@pytest.mark.parametrize(("method", "longest"), [("metaphone", 4), ("double_metaphone", 4), ("nysiis", 6)])
def test_phonetic_codes_are_cut_short(method, longest):
    assert len(derived(pl.DataFrame({"name": ["Brandtstromberg"]}), f"{method}(name)")[0]) == longest


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("a_at < b_at", True),
        ("a_at >= b_at", False),
        ("b_at - a_at < interval '2 hours'", False),
        ("a_alive = true", True),
        ("a_alive = 'True'", True),
        ("a_alive AND a_alive = b_alive", True),
    ],
)
def test_times_and_truths_in_text(condition, holds):
    a = A.with_columns(at=pl.lit("25/03/2020 9:00 am"), alive=pl.lit("True"))
    b = B.with_columns(at=pl.lit("2020-03-25T16:00:00+01:00"), alive=True)
    assert (link(a, b, where=condition).quality.links > 0) == holds
    row = a.head(1).select(a_at="at", a_alive="alive").hstack(b.head(1).select(b_at="at", b_alive="alive"))
    assert derived(row, condition) == [holds]
