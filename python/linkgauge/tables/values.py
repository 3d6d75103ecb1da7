"""Turn a column into comparable text or numbers. Null means missing, in and out."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import polars as pl

from linkgauge.base.errors import InputError

# What case folding adds to lower-casing, and characters that cannot be seen.
FOLDED = {"ß": "ss", "ς": "σ", "\u00ad": "", "\u200b": "", "\u200e": "", "\u200f": "", "\ufeff": ""}  # noqa: RUF001
# Latin letters that Unicode does not split into a plain letter and an accent.
PLAIN_LETTERS = {
    "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ħ": "h", "\u0131": "i",
}  # fmt: skip
MIXED_CELLS = pl.Categorical(pl.Categories("numbers and text"))
"""The type of a column in which numbers, which may have lost their zeros, stand among text."""
APOSTROPHES_AND_STOPS = "[.'`\u2018\u2019\u02bb\u02bc]"


class CellError(InputError):
    """About a value, which the message does not show."""

    def __init__(self, where: str, problem: str, value: object) -> None:
        super().__init__(f"{where}: {problem}")
        self.where, self.problem, self.value = where, problem, str(value).strip()


@contextmanager
def naming_rows(text: pl.Series) -> Iterator[None]:
    """Adds the row to an error about one of this column's values."""
    try:
        yield
    except CellError as error:
        rows = (narrowed(text).str.strip_chars() == error.value).arg_true()
        where = f"{error.where}, data row {rows[0] + 1}" if len(rows) else error.where
        raise InputError(f"{where}: {error.problem}") from None


def is_pattern(name: str) -> bool:
    """Whether polars would take a column's name for a selection of columns."""
    return name == "*" or (name.startswith("^") and name.endswith("$"))


def safely_named(column: pl.Series) -> pl.Series:
    return column.alias(f"`{column.name}`") if is_pattern(column.name) else column


def without_blank_rows(text: pl.DataFrame) -> pl.DataFrame:
    blank = pl.int_range(text.height, eager=True)
    for column in text:  # The first column or two clear nearly every row.
        cells = column if len(blank) == text.height else column.gather(blank)
        blank = blank.filter((cells.str.strip_chars() == "").fill_null(True))
    return text.filter(~pl.int_range(pl.len()).is_in(blank.implode())) if len(blank) else text


def without_totals(text: pl.DataFrame) -> pl.DataFrame:
    last = [cell.strip() for row in text.tail(1).rows() for cell in row if cell and cell.strip()]
    totals = re.fullmatch(r"(?i)(grand )?totals?:?( [-\d.,]+)*", " ".join(last))
    return text.head(-1) if totals and 2 * len(last) <= text.width else text


def whole_if_possible(numbers: pl.Series) -> pl.Series:
    """Integers from a format that stores every number as a float."""
    whole = numbers.cast(pl.Int64, strict=False)
    return whole if whole.eq_missing(numbers).all() else numbers


def plain_text(column: pl.Series) -> pl.Series:
    return column.cast(pl.String) if column.dtype == MIXED_CELLS else column


def is_list(column: pl.Series) -> bool:
    """Whether each row holds several plain values."""
    return isinstance(column.dtype, pl.List | pl.Array) and not column.dtype.inner.is_nested()


def as_text(column: pl.Series) -> pl.Series:
    """Any scalar column as text, spelt so that equal values of different types are equal."""
    column, dtype = safely_named(column), column.dtype
    if dtype.is_nested():
        raise InputError(
            f"Column {column.name!r} holds {dtype.base_type()} values. Give it one plain value per row."
        )
    if dtype.is_float():
        whole = column.cast(pl.Int64, strict=False).cast(pl.String)
        text = column.fill_nan(None).cast(pl.String)
        return text.zip_with((column != column.floor()) | whole.is_null(), whole)
    if dtype.is_decimal():
        return column.cast(pl.String).str.replace(r"\.0+$|(\.\d*[1-9])0+$", "${1}")
    if dtype == pl.Datetime:
        # pandas keeps dates as midnights.
        return column.dt.to_string("%Y-%m-%d %H:%M:%S%.f").str.strip_suffix(" 00:00:00")
    if dtype == pl.Duration:
        return column.dt.to_string("iso")
    if dtype == pl.Object:
        return pl.Series(column.name, [None if value is None else str(value) for value in column], pl.String)
    try:
        return column.cast(pl.String)
    except pl.exceptions.PolarsError:
        raise InputError(
            f"Column {column.name!r} holds {dtype} values that are not text. Convert it."
        ) from None


def clean_exact(text: pl.Series) -> pl.Series:
    """Drop differences of Unicode form, case and spacing, and the `.0` of a whole number."""
    return _tidy_spaces(_fold(text))


def clean_name(text: pl.Series) -> pl.Series:
    """As `clean_exact`, without Latin accents, apostrophes or full stops, and with hyphens as spaces."""
    return _clean_spelling(text, spaces=r"\p{Pd}")


def clean_words(text: pl.Series) -> pl.Series:
    """As `clean_name`, with all other punctuation as spaces."""
    return _clean_spelling(text, spaces=r"[\p{P}\p{S}]")


def _clean_spelling(text: pl.Series, *, spaces: str) -> pl.Series:
    # An acute accent typed as an apostrophe goes first, because normalising turns it into a space.
    text = _fold(text.str.replace_all("\u00b4", "'", literal=True))
    text = _apply_where(text, _beyond_ascii(text), _drop_latin_accents)
    return _tidy_spaces(text.str.replace_all(APOSTROPHES_AND_STOPS, "").str.replace_all(spaces, " "))


def _fold(text: pl.Series) -> pl.Series:
    text = _apply_where(
        text,
        _beyond_ascii(text),
        lambda some: some.str.normalize("NFKC").str.to_lowercase().str.replace_many(FOLDED),
    ).str.to_lowercase()
    # R writes the code 100000 as 1e+05.
    text = _apply_where(
        text,
        text.str.contains(r"^\d(?:\.\d+)?e\+\d\d?$"),
        lambda some: as_text(some.cast(pl.Float64, strict=False)).fill_null(some),
    )
    return _apply_where(
        text,
        text.str.contains(".0", literal=True),
        lambda some: some.str.replace(r"^\s*(-?[0-9]+)\.0+\s*$", "${1}"),
    )


def narrowed(text: pl.Series) -> pl.Series:
    """With full-width digits and marks, as East Asian keyboards type them, in their usual form."""
    return _apply_where(text, text.str.contains("[\uff01-\uff5e]"), lambda some: some.str.normalize("NFKC"))


def _drop_latin_accents(text: pl.Series) -> pl.Series:
    bare = text.str.normalize("NFD").str.replace_all(r"(\p{Latin})\p{Mn}+", "${1}")
    return bare.str.normalize("NFC").str.replace_many(PLAIN_LETTERS)


def _tidy_spaces(text: pl.Series) -> pl.Series:
    return text.str.strip_chars().str.replace_all(r"\s{2,}|[^\S ]", " ").replace("", None)


def _beyond_ascii(text: pl.Series) -> pl.Series:
    return text.str.len_bytes() != text.str.len_chars()


def _apply_where(text: pl.Series, needed: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Run a slow step only on the values that need it, which are usually few."""
    rows = needed.arg_true()
    return text.clone().scatter(rows, change(text.gather(rows))) if len(rows) else text


def parse_numbers(text: pl.Series, *, where: str) -> pl.Series:
    """Read numbers with a decimal point or comma. Unreadable and non-finite values become null.

    A value such as `1,500` is read as the rest of the column shows, since it could be either.
    """
    text = narrowed(text).str.strip_chars().replace("", None)
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() > text.null_count():
        numbers = _parse_grouped(text, where).fill_null(numbers)
    unreadable = text.filter(numbers.is_null()).drop_nulls()
    if len(unreadable) > numbers.count():
        problem = "this is no number, and the column mostly does not hold numbers. "
        remedy = "Compare it another way, or declare such values as missing."
        raise CellError(where, problem + remedy, unreadable[0])
    return numbers.set(~numbers.is_finite().fill_null(True), None)


def _parse_grouped(text: pl.Series, where: str) -> pl.Series:
    text = text.str.replace("\u2212", "-", literal=True)
    by_point, by_comma = _parse_with(text, decimal=".", group=","), _parse_with(text, decimal=",", group=".")
    only_point = (by_point.is_not_null() & by_comma.is_null()).sum()
    only_comma = (by_comma.is_not_null() & by_point.is_null()).sum()
    # Four to one, so that a stray slip neither decides the column nor stops it.
    if only_comma > 4 * only_point:
        return by_comma.fill_null(by_point)
    doubtful = text.filter(by_point != by_comma)
    if only_point <= 4 * only_comma and (doubtful.str.contains(",").any() or (only_comma and len(doubtful))):
        problem = "this could hold a decimal mark or a thousands separator. "
        remedy = "Write the column with decimal points and no thousands separators."
        raise CellError(where, problem + remedy, doubtful[0])
    return by_point.fill_null(by_comma)


def _parse_with(text: pl.Series, *, decimal: str, group: str) -> pl.Series:
    gap = rf"[{group}\s'\u2019]"
    grouped = rf"[1-9]\d{{0,2}}({gap}\d{{2,3}})*{gap}\d{{3}}"  # Pairs too, as in the Indian 1,00,000.
    fits = text.str.contains(rf"^[+-]?({grouped}|\d*)([{decimal}]\d*)?([eE][+-]?\d+)?$").fill_null(False)
    plain = text.str.replace_all(gap, "").str.replace(decimal, ".", literal=True)
    return plain.cast(pl.Float64, strict=False).set(~fits, None)
