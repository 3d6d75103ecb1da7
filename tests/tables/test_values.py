import datetime
from decimal import Decimal

import polars as pl
import pytest

from linkgauge.base.errors import InputError
from linkgauge.tables.values import as_text, clean_exact, clean_name, clean_words, parse_numbers


def text(*values):
    return pl.Series("x", values, dtype=pl.String)


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (
            pl.Series([800.0, 1.5, -0.0, 1e17, float("nan"), None]),
            ["800", "1.5", "0", str(10**17), None, None],
        ),
        (pl.Series([0.1, 2.0], dtype=pl.Float32), ["0.1", "2"]),
        (pl.Series([2**63 + 1], dtype=pl.UInt64), [str(2**63 + 1)]),
        (pl.Series([Decimal("800.00"), Decimal("1.50")]), ["800", "1.5"]),
        (pl.Series([datetime.date(1984, 3, 7), None]), ["1984-03-07", None]),
        (
            pl.Series([datetime.datetime(1984, 3, 7), datetime.datetime(1984, 3, 7, 9, 30)]),
            ["1984-03-07", "1984-03-07 09:30:00"],
        ),
        (pl.Series([datetime.datetime(1984, 3, 7)]).dt.replace_time_zone("Asia/Tokyo"), ["1984-03-07"]),
        (pl.Series([datetime.timedelta(days=2)]), ["P2D"]),
        (pl.Series(["b", None], dtype=pl.Categorical), ["b", None]),
        (pl.Series([True, False]), ["true", "false"]),
        (pl.Series([b"ab"]), ["ab"]),
        (pl.Series([1, "a", None], dtype=pl.Object), ["1", "a", None]),
        (pl.Series([None, None]), [None, None]),
    ],
)
def test_as_text(column, expected):
    result = as_text(column.alias("x"))
    assert (result.name, result.dtype, result.to_list()) == ("x", pl.String, expected)


@pytest.mark.parametrize("values", [[[1]], [{"a": 1}], [b"\xff"]])
def test_as_text_refuses_what_has_no_text(values):
    with pytest.raises(InputError, match="Column 'x' holds"):
        as_text(pl.Series("x", values))


CLEANED = [
    # Written, then as exact, as a name and as words.
    (" ANN \t Lee\u00a0", "ann lee", "ann lee", "ann lee"),
    ("José", "josé", "jose", "jose"),
    ("Jose\u0301", "josé", "jose", "jose"),
    ("O'Neil", "o'neil", "oneil", "oneil"),
    ("O\u2019Neil", "o\u2019neil", "oneil", "oneil"),
    ("St. John - Smith", "st. john - smith", "st john smith", "st john smith"),
    ("Flat #4,High St.", "flat #4,high st.", "flat #4,high st", "flat 4 high st"),
    ("Strauß", "strauss", "strauss", "strauss"),
    ("Łøkke Nguyễn", "łøkke nguyễn", "lokke nguyen", "lokke nguyen"),
    ("\uff21\u200bl", "al", "al", "al"),
    ("800.0", "800", "800", "800"),
    ("00501", "00501", "00501", "00501"),
    ("10.05", "10.05", "1005", "1005"),
    ("NA", "na", "na", "na"),
    ("-", "-", None, None),
    ("  ", None, None, None),
    (None, None, None, None),
]


@pytest.mark.parametrize(("at", "clean"), [(1, clean_exact), (2, clean_name), (3, clean_words)])
def test_cleaning(at, clean):
    written = [case[0] for case in CLEANED]
    column = text(*written)
    assert clean(column).to_list() == [case[at] for case in CLEANED]
    assert column.to_list() == written
    assert clean(text()).to_list() == []
    assert clean(text(None)).to_list() == [None]


@pytest.mark.parametrize("name", ["王小明", "йоёж", "مُحَمَّد", "किरण", "김민준", "ガク", "สมศักดิ์"])
def test_other_scripts_are_kept_whole(name):
    assert clean_words(text(name)).item() == clean_exact(text(name)).item()
    assert len(clean_words(text(name)).item()) == len(name)


def test_an_accent_typed_as_an_apostrophe():
    assert clean_name(text("O\u00b4Neil")).item() == "oneil"


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["1.5", " -2 ", "1e3", "007", "", None], [1.5, -2, 1000, 7, None, None]),
        (["1,5", "1.5"], [1.5, 1.5]),
        (["1,5", "1,500", "1.234,5", "2.000"], [1.5, 1.5, 1234.5, 2000]),
        (["1,500", "1,234.5", "1,00,000"], [1500, 1234.5, 100000]),
        (["1,500", "2,000,000"], [1500, 2000000]),
        (["0,500", "1,500"], [0.5, 1.5]),
        (["1 500,25", "1'500", "\u22123"], [1500.25, 1500, -3]),
        (["1.500", "1.750", "?"], [1.5, 1.75, None]),
        (["1", "2", "inf", "NaN", "n/a", "1,2,3"], [1, 2, None, None, None, None]),
        ([None], [None]),
        ([], []),
    ],
)
def test_numbers(written, expected):
    numbers = parse_numbers(text(*written), where="here")
    assert (numbers.dtype, numbers.to_list()) == (pl.Float64, expected)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (["1,500", "20"], "could hold"),
        (["1,5", "1.5", "2.000"], "could hold"),
        (["tall", "short", "1"], "does not hold numbers"),
    ],
)
def test_doubtful_numbers_are_refused(written, message):
    with pytest.raises(InputError, match=f"^here.*{message}"):
        parse_numbers(text(*written), where="here")


def test_a_code_that_was_written_with_an_exponent():
    assert clean_exact(pl.Series(["1e+05", "1.234567E+06", "1e5"])).to_list() == ["100000", "1234567", "1e5"]
