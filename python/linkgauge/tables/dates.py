"""Bring dates in any common form to eight characters, YYYYMMDD.

A mistyped date still says much about who a record is, so nothing here insists that a date exists:
parts are put in order as they stand, with `?` for a character that is absent or not a digit.
An order is a string such as "dmy".
"""

import datetime
import re
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import polars as pl

from linkgauge.base.errors import SpecError
from linkgauge.tables.values import CellError, narrowed

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
MONTH_NAME = rf"(?:^|[^a-z])({'|'.join(MONTHS)})"
TIME_OF_DAY = r"(?:t|,?\s+|:)\d{1,2}:\d\d.*$"
SEPARATOR = r"(?:\s*[-/.,_\\]\s*|\s+)"
PART = r"([^-/.,_\\\s]{0,5})"  # Any characters, so that 10/16/199z has three parts.
SEPARATED_PARTS = rf"^{PART}{SEPARATOR}{PART}(?:{SEPARATOR}{PART})?\.?$"
THREE_NUMBERS = r"^\D*(\d+)\D+(\d+)\D+(\d+)\D*$"
NUMBERS_BY_A_MONTH = r"^\D*(\d+)(?:\D+(\d+))?(\D*)$"  # Three groups, like the other two.
DIRECTIVES = {"Y": "y", "y": "y", "m": "m", "b": "m", "B": "m", "d": "d", "e": "d"}
# A lead this small may be the work of typing slips in a column that fits both orders.
DECISIVE_SHARE = 0.02
SERIAL_OF_1970, LAST_SERIAL = 25_569, 73_051
"""A workbook counts days from the end of 1899. The second is the year 2100."""

TEXT, ROWS = pl.col("text"), pl.col("rows")
FIRST, SECOND, THIRD = pl.col("first"), pl.col("second"), pl.col("third")


class Layout(NamedTuple):
    """How a column writes the dates that do not speak for themselves."""

    order: str
    short_year: bool = False
    century: str | None = None


def normalise_dates(
    text: pl.Series,
    counts: npt.NDArray[np.integer],
    *,
    format: str | None,
    where: str,
    partial: bool = False,
    usual: str | None = None,
) -> pl.Series:
    """The distinct values `text`, held by `counts` rows each, as YYYYMMDD; null if there is no date in one.

    The order of the parts comes from the strftime pattern `format`, or else from what most rows fit, or
    else from the `usual` pattern. With `partial`, a column may hold years alone, and 00 or 99 is an unknown
    month or day.
    """
    values = _split(
        narrowed(text) if format and "%y" in format else from_serials(narrowed(text), counts), counts
    )
    try:
        dates = _read_as_shown(values, where) if format is None else _read(values, _layout(format, where))
    except CellError:
        if usual is None or _layout(usual, where).short_year != (_short_years(values) is not None):
            raise
        dates = _read(values, _layout(usual, where))
    dates = without_filler(dates) if partial else dates
    years = dates.str.replace(r"^(1[6-9]\d\d|20\d\d)\?{4}$", "${1}0101") if partial else dates
    _refuse_other_content(values, years, format, where)
    too_few_digits = dates.str.count_matches("?", literal=True).fill_null(0) > 4
    return dates.set(too_few_digits, None).alias(text.name)


def shown_format(text: pl.Series, dates: pl.Series) -> str | None:
    """The pattern by which these values were read as those dates, if their order was open to doubt."""
    read = pl.DataFrame({"text": text, "day": dates.str.slice(6), "month": dates.str.slice(4, 2)}).head(1000)
    parts = TEXT.str.extract_groups(r"^\s*(\d\d?)\D+(\d\d?)\D+(\d\d)(\d\d)?\b").struct
    read = read.filter(pl.col("day") != pl.col("month")).with_columns(parts.unnest())
    first, second, third = (pl.col(x).str.zfill(2) for x in "123")
    day, month, short = pl.col("day"), pl.col("month"), pl.col("4").is_null()
    fits = {
        "%d/%m/%Y": (first == day) & (second == month) & ~short,
        "%m/%d/%Y": (first == month) & (second == day) & ~short,
        "%d/%m/%y": (first == day) & (second == month) & short,
        "%m/%d/%y": (first == month) & (second == day) & short,
        "%y/%m/%d": (second == month) & (third == day) & short,
    }
    counts = read.select(**fits).sum().row(0, named=True)
    best = max(counts, key=counts.__getitem__)
    return best if 2 * counts[best] > read.height else None


def from_serials(text: pl.Series, counts: npt.NDArray[np.integer]) -> pl.Series:
    """With a workbook's serial numbers as dates. Among mostly five digits, four are one too, and no year."""
    digits = text.str.extract(r"^\s*(-?\d+)(?:\.\d*)?\s*$").str.len_chars().fill_null(0).to_numpy()
    days = text.str.strip_chars().cast(pl.Float64, strict=False)
    five, six = (counts @ (digits == length) for length in (5, 6))
    # Six digits are dates without separators, of which five have lost a zero. Stata and SAS count from 1960.
    if five <= six or (days < 0).any():
        return text
    serial = pl.Series((digits == 5) | ((digits == 4) & (2 * five > counts.sum()))) & (days < LAST_SERIAL)
    dates = (days.set(~serial.fill_null(False), None).floor() - SERIAL_OF_1970).cast(pl.Int32).cast(pl.Date)
    return dates.cast(pl.String).fill_null(text)


def without_filler(yyyymmdd: pl.Series) -> pl.Series:
    """With `??` for a month or a day that is written as 00 or 99."""
    no_day = yyyymmdd.str.replace(r"^(.{6})(?:00|99)$", "${1}??")
    return no_day.str.replace(r"^(.{4})(?:00|99)(..)$", "${1}??${2}")


def to_dates(yyyymmdd: pl.Series) -> pl.Series:
    """Calendar dates, null where there is no such day."""
    whole = yyyymmdd.set(yyyymmdd.str.contains("?", literal=True).fill_null(False), None)
    return whole.str.to_date("%Y%m%d", strict=False, cache=False)


def _layout(format: str, where: str) -> Layout:
    pattern = format.replace("%F", "%Y-%m-%d").replace("%D", "%m/%d/%y")
    order = "".join(DIRECTIVES.get(letter, "") for letter in re.findall(r"%-?(.)", pattern))
    if sorted(order) not in (["d", "m", "y"], ["m", "y"], ["y"]) or "%j" in pattern:
        raise SpecError(f"{where}: {format!r} is not a date format. Write one such as '%d/%m/%Y'.")
    century = re.search(r"(\d\d)%y", pattern)
    return Layout(order, "%y" in pattern, century[1] if century else None)


def _split(text: pl.Series, counts: npt.NDArray[np.integer]) -> pl.DataFrame:
    """Each value without its time of day, with its parts as written and its month if that is a name."""
    bare = TEXT.str.to_lowercase().str.strip_chars().str.replace(TIME_OF_DAY, "").str.strip_chars(" -")
    numbers = {name: f"{number:02}" for number, name in enumerate(MONTHS, start=1)}
    parts = pl.col("parts").struct
    return (
        pl.DataFrame({"written": text, "text": text, "rows": pl.Series(counts, dtype=pl.Int64)})
        .with_columns(bare.str.replace(r"^(\d{4,8})(?:\.0+|t\d{4,6}z?)$", "${1}"))
        .with_columns(
            month=TEXT.str.extract(MONTH_NAME).replace_strict(numbers, default=None, return_dtype=pl.String),
            parts=TEXT.str.extract_groups(SEPARATED_PARTS),
        )
        .with_columns(
            parts=pl.when(pl.col("month").is_not_null())
            .then(TEXT.str.extract_groups(NUMBERS_BY_A_MONTH))
            .when(parts.field("1").is_not_null())
            .then("parts")
            .otherwise(TEXT.str.extract_groups(THREE_NUMBERS))
        )
        .with_columns(first=parts.field("1"), second=parts.field("2"), third=parts.field("3"))
        .drop("parts")
    )


def _read(values: pl.DataFrame, layout: Layout) -> pl.Series:
    """Every value in the given layout, but for those whose form shows another."""
    order = layout.order
    year_first = FIRST.str.len_chars() == 4
    swapped = order == "ydm"

    def pick(condition: pl.Expr, if_so: pl.Expr, if_not: pl.Expr) -> pl.Expr:
        return pl.when(condition).then(if_so).otherwise(if_not)

    named_year_first = year_first | SECOND.is_null() | ((SECOND.str.len_chars() < 4) & (order[0] == "y"))
    named = {
        "y": pick(named_year_first, FIRST, SECOND),
        "m": pl.col("month"),
        "d": pick(named_year_first, SECOND, FIRST),
    }
    # The order ydm is only taken at its word where the value could not be ISO text from a date type.
    iso = year_first & (THIRD.str.len_chars() < 4) & (TEXT.str.contains("-") | (not swapped))
    iso_parts = {"y": FIRST, "m": SECOND, "d": THIRD}
    no_day = {"y": pick(year_first, FIRST, SECOND), "m": pick(year_first, SECOND, FIRST)}
    separated = dict(zip(order, (FIRST, SECOND, THIRD), strict=False))
    unseparated = _slice(layout)

    def part(letter: str) -> pl.Expr:
        absent = pl.lit(None, pl.String)
        return (
            pl.when(pl.col("month").is_not_null())
            .then(named[letter])
            .when(iso)
            .then(iso_parts[letter])
            .when(THIRD.is_null() & (year_first | (SECOND.str.len_chars() == 4)))
            .then(no_day.get(letter, absent))
            .when(FIRST.is_not_null())
            .then(separated.get(letter, absent))
            .when(TEXT.str.contains(r"^\d{4}$") & (len(order) == 3 or not layout.short_year))
            .then(TEXT if letter == "y" else absent)
            .otherwise(unseparated.get(letter, absent))
            .fill_null("")
            .alias(letter)
        )

    joined = pl.concat_str(_four_digit_year(pl.col("y"), layout), _two_digits("m"), _two_digits("d"))
    dates = values.select(map(part, "ymd")).select(joined.str.replace_all("[^0-9]", "?")).to_series()
    if order in ("dmy", "mdy"):
        # No month is above 12, so eight digits that make a likely date as YYYYMMDD make none in these orders.
        eight_digits = values["text"].str.contains("^[0-9]{8}$").fill_null(False)
        if eight_digits.any():
            dates = values["text"].zip_with(eight_digits & likely(values["text"]), dates)
    return dates


def _slice(layout: Layout) -> dict[str, pl.Expr]:
    """The parts of a value that has no separators."""
    widths = {letter: 4 if letter == "y" and not layout.short_year else 2 for letter in layout.order}
    length = sum(widths.values())
    # A date stored as a number loses its leading zero; a year has none to lose.
    padded = TEXT if widths[layout.order[0]] == 4 else TEXT.str.pad_start(length, "0")
    digits = pl.when(TEXT.str.len_chars().is_between(length - 1, length + 1)).then(padded)
    parts, start = {}, 0
    for letter, width in widths.items():
        parts[letter] = digits.str.slice(start, width)
        start += width
    return parts


def _two_digits(column: str) -> pl.Expr:
    part = pl.col(column)
    return pl.when(part == "").then(pl.lit("??")).otherwise(part.str.head(2).str.pad_start(2, "0"))


def _four_digit_year(year: pl.Expr, layout: Layout) -> pl.Expr:
    if layout.short_year:
        now = datetime.date.today().year
        latest = pl.when(year <= f"{now % 100:02}").then(now // 100).otherwise(now // 100 - 1).cast(pl.String)
        century = pl.lit(layout.century) if layout.century else latest
        year = pl.when(year.str.len_chars() == 2).then(century + year).otherwise(year)
    return year.str.head(4).str.pad_start(4, "?")


def likely(dates: pl.Series) -> pl.Series:
    """Whether each is a real day in a year that records come from."""
    return to_dates(dates).dt.year().is_between(1300, 2199).fill_null(False)


def _read_as_shown(values: pl.DataFrame, where: str) -> pl.Series:
    short = _short_years(values)
    return (
        _read_by_majority(values, where) if short is None else _read(values, _short_year_layout(short, where))
    )


def _read_by_majority(values: pl.DataFrame, where: str) -> pl.Series:
    rows = values["rows"]
    dates = _read(values, Layout("ymd"))
    # Eight digits are year first if most of them fit that; other values if they begin with the year.
    unseparated = values["first"].is_null() & values["text"].str.contains(r"\d")
    mostly_year_first = 2 * rows.filter(unseparated & likely(dates)).sum() > rows.filter(unseparated).sum()
    settled = values.select(
        (pl.col("month").is_not_null() & (SECOND.str.len_chars() == 4))
        | ((FIRST.str.len_chars() == 4) & (THIRD.str.len_chars() < 4))
        | (FIRST.is_null() & mostly_year_first)
    ).to_series()
    open_rows = (~settled.fill_null(False)).arg_true()
    if open_rows.is_empty():
        return dates
    return dates.scatter(open_rows, _day_or_month_first(values[open_rows], where))


def _day_or_month_first(values: pl.DataFrame, where: str) -> pl.Series:
    day_first, month_first = _read(values, Layout("dmy")), _read(values, Layout("mdy"))
    if _prevails(values, day_first, month_first):
        return day_first
    if _prevails(values, month_first, day_first):
        return month_first
    at_stake = values.filter((likely(day_first) | likely(month_first)) & (day_first != month_first))
    problem = "dates such as this do not show whether the day or the month comes first. "
    raise CellError(
        where, problem + "Give the format, such as '%d/%m/%Y' or '%m/%d/%Y'.", _commonest(at_stake)
    )


def _prevails(values: pl.DataFrame, reading: pl.Series, rival: pl.Series) -> bool:
    """Whether clearly more rows fit one reading than its rival, or the choice makes no difference."""
    fits, rival_fits = likely(reading), likely(rival)
    won, lost, at_stake = (
        int(values["rows"].filter(rows).sum())
        for rows in (fits & ~rival_fits, rival_fits & ~fits, (fits | rival_fits) & (reading != rival))
    )
    return not at_stake or (won >= 2 * lost and won - lost > DECISIVE_SHARE * at_stake)


def _short_years(values: pl.DataFrame) -> pl.DataFrame | None:
    """The values with two-digit years, if most rows have one."""
    last = pl.when(pl.col("month").is_null()).then(THIRD).otherwise(SECOND)
    short = values.filter((FIRST.str.contains(r"^\d\d?$")) & last.str.contains(r"^\d\d$"))
    return short if 2 * short["rows"].sum() > values.filter(TEXT != "")["rows"].sum() else None


def _short_year_layout(short: pl.DataFrame, where: str) -> Layout:
    layouts = [Layout(order, short_year=True) for order in ("dmy", "mdy", "ymd")]
    readings = [_read(short, layout) for layout in layouts]
    for layout, reading in zip(layouts, readings, strict=True):
        if all(_prevails(short, reading, rival) for rival in readings):
            return layout
    problem = "dates such as this have two-digit years and do not show their order. "
    remedy = "Give the format, such as '%d/%m/%y' for the last hundred years or '%d/%m/19%y' for one century."
    raise CellError(where, problem + remedy, _commonest(short))


def _refuse_other_content(values: pl.DataFrame, dates: pl.Series, format: str | None, where: str) -> None:
    """Raise unless half of the rows that hold a digit are real dates, or real months without a day."""
    if format is not None and _layout(format, where).order == "y":
        dates = dates.str.replace(r"\?{4}$", "0101")
    real = to_dates(dates.str.replace(r"\?\?$", "01")).is_not_null()
    # Words such as "unknown" may outnumber the dates of a sparse column.
    evidence = values["text"].str.contains(r"\d" if real.any() else r"\S")
    others = values.filter(evidence & ~real)
    if others["rows"].sum() > values["rows"].filter(real).sum():
        problem = "does not hold dates" if format is None else f"does not fit the format {format!r}"
        remedy = "Give the right format, declare such values as missing, or compare it another way."
        raise CellError(where, f"by values such as this, the column {problem}. {remedy}", _commonest(others))


def _commonest(values: pl.DataFrame) -> str:
    return values.sort(-ROWS, "written")["written"][0]
