import datetime

import numpy as np
import polars as pl
import pytest

from linkgauge.base.errors import InputError, SpecError
from linkgauge.tables.dates import normalise_dates, to_dates

DAYS = [datetime.date(1900, 1, 1) + datetime.timedelta(days) for days in range(0, 45000, 97)]
FORMATS = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y%m%d",
    "%Y%m%d.0",
    "%Y%m%dT093000Z",
    "%Y年%m月%d日",
    "%Y-%m-%dT23:30:00+01:00",
    "%Y-%m-%d 09:30:00.5",
    "%d/%m/%Y",
    "%d.%m.%Y",
    "%d. %m. %Y.",
    "%d %m %Y",
    "%d|%m|%Y",
    "%d%m%Y",
    "%m/%d/%Y",
    "%m-%d-%Y 9:30 PM",
    "%m%d%Y",
    "%d %b %Y",
    "%B %d, %Y",
    "%d%b%Y",
    "%d%b%Y:00:00:00",
    "%A %dth of %B %Y",
    "%Y-%b-%d",
]


def normalise(values, counts=None, format=None):
    counts = np.array(counts or [1] * len(values), dtype=np.uint32)
    return normalise_dates(pl.Series(values, dtype=pl.String), counts, format=format, where="here").to_list()


@pytest.mark.parametrize("pattern", FORMATS)
@pytest.mark.parametrize("declared", [False, True])
def test_every_form_gives_the_same_dates(pattern, declared):
    written = [day.strftime(pattern) for day in DAYS]
    assert normalise(written, format=pattern if declared else None) == [f"{day:%Y%m%d}" for day in DAYS]


@pytest.mark.parametrize("usual", ["25/12/1990", "12/25/1990", "19901225", "25121990", "1990-12-25"])
def test_self_evident_forms_mix_with_any_other(usual):
    others = ["1984-03-07", "1984-3-7", "7 Mar 1984", "March 7, 1984", "07MAR1984", "19840307"]
    assert normalise([usual, *others], [50] + [1] * 6) == ["19901225"] + ["19840307"] * 6


def test_rows_settle_the_order_rather_than_distinct_values():
    written = ["25/12/1990", "12/26/1990", "12/27/1990", "7/3/1984"]
    assert normalise(written, [50, 1, 1, 1]) == ["19901225", "19902612", "19902712", "19840307"]
    assert normalise(written, [1, 25, 25, 1]) == ["19902512", "19901226", "19901227", "19840703"]


def test_a_date_stored_as_a_number_regains_its_zero():
    assert normalise(["25121990", "7031984"]) == ["19901225", "19840307"]


@pytest.mark.parametrize(
    ("usual", "written", "expected"),
    [
        ("12/25/1990", "10/16/199z", "199?1016"),
        ("12/25/1990", "O8/06/2008", "2008?806"),
        ("12/25/1990", "14/32/1990", "19901432"),
        ("12/25/1990", "03//1984", "198403??"),
        ("12/25/1990", "03/07/84", "??840307"),
        ("12/25/1990", "03/1984", "198403??"),
        ("12/25/1990", "Mar 1984", "198403??"),
        ("1990-12-25", "1850-89-08", "18508908"),
        ("1990-12-25", "1984-03", "198403??"),
        ("1990-12-25", "1984", "1984????"),
        ("19901225", "19841407", "19841407"),
        ("19901225", "1984o307", "1984?307"),
        ("19901225", "unknown", None),
        ("12/25/1990", "declined", None),
        ("12/25/1990", "not known", None),
        ("12/25/1990", "//", None),
        ("12/25/1990", " ", None),
        ("12/25/1990", None, None),
    ],
)
def test_flawed_dates_keep_what_they_have(usual, written, expected):
    assert normalise([usual, written], [50, 1]) == ["19901225", expected]


@pytest.mark.parametrize(
    ("written", "counts"),
    [
        (["07/03/1984", "01/02/1990"], [1, 1]),
        (["07031984"], [1]),
        (["01/03/1984", "01/23/1984"], [1000, 1]),
        (["25/12/1990", "12/25/1990", "07/03/1984"], [50, 45, 60]),
    ],
)
def test_an_unsettled_order_asks_for_the_format(written, counts):
    with pytest.raises(InputError, match=r"^here: .*day or the month.*Give the format"):
        normalise(written, counts)


def test_orders_that_agree_need_no_format():
    assert normalise(["01/01/1984", "02/02/1990"]) == ["19840101", "19900202"]


@pytest.mark.parametrize("pattern", ["%d/%m/%Y", "%m%d%Y", "%d/%m/%y", "%Y%d%m", "%Y%m", "%y%m"])
def test_iso_text_outlives_a_format_meant_for_the_other_file(pattern):
    assert normalise(["1984-03-07", "1984-03-07 09:30:00"], format=pattern) == ["19840307"] * 2


@pytest.mark.parametrize(
    ("written", "pattern", "expected"),
    [
        ("07/03/1984", "%d/%m/%Y", "19840307"),
        ("07/03/1984", "%m/%d/%Y", "19840703"),
        ("07/03/60", "%d/%m/%y", "19600307"),
        ("07/03/05", "%d/%m/%y", "20050307"),
        ("07/03/05", "%d/%m/19%y", "19050307"),
        ("07-Mar-84", "%d-%b-%y", "19840307"),
        ("840307", "%y%m%d", "19840307"),
        ("198403", "%Y%m", "198403??"),
        ("1984", "%Y", "1984????"),
    ],
)
def test_a_format_settles_the_reading(written, pattern, expected):
    assert normalise([written], format=pattern) == [expected]


@pytest.mark.parametrize(
    ("written", "pattern", "message"),
    [
        (["25/12/09"], None, "two-digit years"),
        (["25-Dec-09"], None, "two-digit years"),
        (["Ann", "Mark", "June"], None, "does not hold dates"),
        (["2000", "4051"], None, "does not hold dates"),
        (["8840", "-3100"], None, "does not hold dates"),
        (["12/25/1990"], "%d/%m/%Y", "does not fit the format"),
        (["25/12/90"], "%d/%m/%Y", "does not fit the format"),
    ],
)
def test_refusals(written, pattern, message):
    with pytest.raises(InputError, match=f"^here.*{message}"):
        normalise(written, format=pattern)


def test_a_format_must_be_a_strftime_pattern():
    with pytest.raises(SpecError, match="not a date format"):
        normalise(["25/12/1990"], format="dd/mm/yyyy")


@pytest.mark.parametrize("pattern", [None, "%d/%m/%Y"])
def test_columns_without_values(pattern):
    assert normalise([], format=pattern) == []
    assert normalise([None, ""], format=pattern) == [None, None]


def test_to_dates():
    written = pl.Series(["19840229", "19830229", "19841407", "1984?307", "198403??", None])
    assert to_dates(written).to_list() == [datetime.date(1984, 2, 29)] + [None] * 5
    assert to_dates(pl.Series([None], dtype=pl.String)).dtype == pl.Date
