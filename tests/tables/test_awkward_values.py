import math

import polars as pl
import pytest

import linkgauge as lg
from awkward import COMPARE, A, B, assert_links_as_clean, link, run_command, weights
from linkgauge.tables.derive import parse_expression, with_derived

ANCHOR = lg.Exact(m=[0.9, 0.1], u=[1e-6, 1 - 1e-6], frequencies=False)
KINDS = {"exact": lg.Exact, "name": lg.Name, "date": lg.Date, "number": lg.Number}


def weight_of(kind, x, y):
    """What two values add to a sure pair: log 4 if equal, log 2 if near, and below 0 if different."""
    near = len(KINDS[kind]().tests) - 1
    m, u = [0.4, *[0.2] * near, 0.1], [0.1, *[0.1] * near, 0.4 + 0.1 * near]
    options = {"within": 0} if kind == "number" else {}
    model = lg.Model({"key": ANCHOR, "x": KINDS[kind](m=m, u=u, frequencies=False, **options)})
    a, b = (pl.DataFrame({"key": ["k", "l"], "x": [value, other]}) for value, other in (x, y))
    return weights(lg.link(a, b, model=model).links)[0, 0] - math.log(0.9e6)


@pytest.mark.parametrize(
    ("kind", "x", "y", "ratio"),
    [
        ("exact", ("", "a"), ("", "b"), 1),
        ("exact", ("  ", "a"), ("  ", "b"), 1),
        ("exact", (math.nan, 1.0), (math.nan, 2.0), 1),
        ("exact", (None, "a"), ("a", "b"), 1),
        ("exact", (800, 1), (800.0, 2.0), 4),
        ("exact", (800, 1), ("800.0", "2"), 4),
        ("exact", ("00501", "1"), ("501", "02"), 1 / 4),
        ("exact", ("ANN", "a"), ("ann ", "b"), 4),
        ("exact", ("Jos\u00e9", "a"), ("Jose\u0301", "b"), 4),
        ("name", ("José O'Neil", "a"), ("Jose ONeil", "b"), 4),
        ("name", ("Null", "a"), ("Null", "b"), 4),
        ("name", ("王小明", "a"), ("王小明", "b"), 4),
        ("name", ("محمد", "a"), ("محمد", "b"), 4),
        ("name", ("Александр", "a"), ("Алексантр", "b"), 2),
        ("name", ("丁七", "a"), ("万丈", "b"), 1 / 6),  # Four of their six bytes agree.
        ("date", ("1984-14-07", "1990-01-01"), ("1984-04-07", "1991-02-02"), 2),
        ("number", ("\uff11\uff15", "2"), ("15", "3"), 4),
        ("date", ("\uff11984-04-07", None), ("1984-04-07", "1991-02-02"), 4),
        ("number", ("1,5", "2"), ("1.5", "3"), 4),
    ],
)
def test_what_two_values_weigh(kind, x, y, ratio):
    assert weight_of(kind, x, y) == pytest.approx(math.log(ratio), abs=1e-4)


@pytest.mark.parametrize("format", ["%d/%m/%Y", "%m/%d/%Y", "%Y%m%d", "%-d %b %Y"])
def test_dates_in_any_form(tmp_path, format):
    A.with_columns(pl.col("birth_date").str.to_date().dt.to_string(format)).write_csv(tmp_path / "a.csv")
    assert_links_as_clean(tmp_path / "a.csv")


@pytest.mark.parametrize("written", ["25/12/90", "12/25/90", "90-12-25", "25-Dec-90"])
def test_two_digit_years_whose_order_shows(written):
    assert weight_of("date", (written, None), ("1990-12-25", "1991-01-01")) == pytest.approx(math.log(4))


def replaced(file, column, value, rows):
    chosen = pl.int_range(pl.len()) < rows
    return file.with_columns(pl.when(chosen).then(pl.lit(value)).otherwise(column).alias(column))


@pytest.mark.parametrize(
    ("a", "b", "warning"),
    [
        (replaced(A, "birth_date", "1984-14-07", 3), B, "3 of the values are not possible dates"),
        (
            replaced(A, "birth_date", "1900-01-01", 60),
            B,
            "60 of the values of 'birth_date' stand for unknown",
        ),
        (replaced(A, "sex", None, 999), B, "'sex' is wholly missing"),
        (replaced(A, "sex", "F", 999), replaced(B, "sex", "F", 999), "'sex' has only one value"),
        (A.with_columns(pl.col("sex").replace({"M": "2", "F": "1"})), B, "code 'sex' differently"),
        (A.with_columns(postcode="x" + pl.col("postcode")), B, "'postcode' has no value that is in both"),
    ],
)
def test_doubtful_columns_are_warned_of_and_the_run_goes_on(tmp_path, a, b, warning):
    a.write_csv(tmp_path / "a.csv")
    status, out = run_command(tmp_path / "a.csv", b)
    for result in (lg.load(out), link(a, b)):
        assert status == 0 and result.links.height > 100
        assert any(warning in text for text in result.quality.warnings)


def test_a_declared_code_is_as_good_as_a_blank():
    coded, blank = (replaced(A, "birth_date", value, 60) for value in ("1900-01-01", None))
    assert weights(link(coded, missing={"birth_date": "1900-01-01"}).links) == weights(link(blank).links)


def test_an_undeclared_heap_makes_no_false_links():
    a, b = (replaced(file, "postcode", "9999", 100) for file in (A, B))
    assert len(weights(link(a, b).links).keys() - weights(link(A).links).keys()) <= 2


def test_a_constant_column_weighs_nothing():
    a, b = (file.with_columns(wave=1) for file in (A, B))
    assert weights(link(a, b, compare=COMPARE | {"wave": "exact"}).links) == pytest.approx(
        weights(link(A).links), abs=0.05
    )


@pytest.mark.parametrize(
    ("sql", "value"),
    [("x + y", 19), ("x + y + x", 28), ("x < y", True), ("x || y", "0910"), ("x", "09"), ("x + name", "09a")],
)
def test_text_columns_derive_as_typed_ones_do(sql, value):
    frame = pl.DataFrame({"x": ["09"], "y": ["10"], "name": ["a"]})
    assert with_derived(frame, "z", parse_expression("z", sql), "a").row(0) == ("09", "10", "a", value)
