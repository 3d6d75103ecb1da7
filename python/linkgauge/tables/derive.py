"""Expressions over a file's columns: derived columns, and the types that a condition needs."""

import bisect
import functools
import itertools
import re
from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from linkgauge.base import _core
from linkgauge.base.errors import InputError, SpecError
from linkgauge.tables.operands import as_dates, typed, with_typed_operands
from linkgauge.tables.sql import looks_beyond_its_row, tokens
from linkgauge.tables.values import as_text, clean_exact, clean_name, plain_text

PHONETIC_METHODS = ("soundex", "nysiis", "metaphone", "double_metaphone", "cologne")
SEX_CODES = {
    spelling: code
    for code, spellings in {
        "1": "m male man",
        "2": "f female woman",
        "3": "x other intersex indeterminate",
    }.items()
    for spelling in (code, *spellings.split())
}


def phonetic(column: str, method: str = "soundex") -> pl.Expr:
    """A derived column that holds a name's phonetic code. A name with no Latin letter stands for itself."""
    if method not in PHONETIC_METHODS:
        raise SpecError(f"The phonetic method must be one of {', '.join(PHONETIC_METHODS)}, not {method!r}.")

    def codes(names: pl.Series) -> pl.Series:
        text = as_text(names)
        distinct = text.unique().drop_nulls()
        found = pl.Series(_core.phonetic_codes(clean_name(distinct).to_frame(), method), dtype=pl.String)
        return text.replace(distinct, found).replace("", None)

    return pl.col(column).map_batches(codes, return_dtype=pl.String)


def slk581(
    family_name: str,
    given_name: str,
    birth_date: str,
    sex: str,
    format: str | None = None,
    *,
    partial: bool = False,
) -> pl.Expr:
    """A derived column that holds the statistical linkage key SLK-581.

    It is letters 2, 3 and 5 of the family name, 2 and 3 of the given name, DDMMYYYY, and 1 for male, 2 for
    female or 3 for another sex. A record that lacks a part has no key, so that it cannot link on what is
    unknown; with `partial`, nines stand for the part.
    """

    def letters(names: pl.Series, positions: list[int]) -> pl.Expr:
        name = pl.lit(
            clean_name(as_text(names)).str.replace_all(r"\P{L}", "").replace("", None).str.to_uppercase()
        )
        return pl.concat_str(name.str.slice(at, 1).replace("", "2") for at in positions)

    def keys(columns: Sequence[pl.Series]) -> pl.Series:
        family, given, born, sexes = columns
        codes = clean_exact(as_text(sexes)).replace_strict(SEX_CODES, default=None)
        if codes.null_count() == len(codes) > sexes.null_count():
            raise InputError(
                f"SLK-581 cannot read column {sex!r}. Derive one that holds M and F, or 1 and 2."
            )
        date = as_dates(as_text(born), format, f"Column {birth_date!r}").dt.to_string("%d%m%Y")
        parts = {3: letters(family, [1, 2, 4]), 2: letters(given, [1, 2]), 8: pl.lit(date), 1: pl.lit(codes)}
        filled = [part.fill_null("9" * width) if partial else part for width, part in parts.items()]
        return pl.select(pl.concat_str(filled)).to_series()

    return pl.map_batches([family_name, given_name, birth_date, sex], keys, return_dtype=pl.String)


def _moments(values: pl.Series, format: str | None) -> pl.Series:
    if values.dtype in (pl.Date, pl.Datetime):
        return values.cast(pl.Datetime("us"))
    return as_text(values).str.to_datetime(format, time_unit="us", strict=False)


def valid_date(column: str, format: str | None = None) -> pl.Expr:
    """A derived column of dates, missing where the text is not a real date in this format."""
    return pl.col(column).map_batches(lambda x: _moments(x, format).dt.date(), return_dtype=pl.Date)


def epoch(column: str, format: str | None = None) -> pl.Expr:
    """A derived column of the seconds since 1970, missing where the text is not a time in this format."""
    return pl.col(column).map_batches(
        lambda x: _moments(x, format).dt.epoch("us") / 1e6, return_dtype=pl.Float64
    )


READY_MADE: dict[str, Callable[..., pl.Expr]] = {
    **{method: functools.partial(phonetic, method=method) for method in PHONETIC_METHODS},
    "slk581": slk581,
    "valid_date": valid_date,
    "epoch": epoch,
}


def parse_expression(name: str, given: Any) -> pl.Expr:
    """A polars expression from itself, from SQL, or from a ready-made call such as `soundex(surname)`."""
    if isinstance(given, pl.Expr):
        return given
    if not isinstance(given, str):
        raise SpecError(f"{name} must be SQL text or a polars expression, not {given!r}.")
    if looks_beyond_its_row(given):
        raise SpecError(f"{name} may use only the columns of its own row: no query, window or aggregate.")
    ready_made = READY_MADE.get(given.partition("(")[0].strip().lower())
    try:
        if ready_made and (arguments := _arguments(given)):
            return ready_made(*arguments)
        return pl.sql_expr(given)
    except TypeError as error:
        raise SpecError(f"{name}: {given!r} has the wrong number of columns.") from error
    except pl.exceptions.PolarsError as error:
        raise SpecError(f"{name}: {given!r} is not SQL that can be run: {first_line(error)}") from error


def _arguments(call: str) -> list[str]:
    """Empty unless the text is one call and no more. A bare argument is taken as written, spaces and all."""
    marks = [x for x in tokens(call) if x.token_type.name in ("L_PAREN", "COMMA", "R_PAREN")]
    if "".join(x.text for x in marks).replace(",", "") != "()" or tokens(call[marks[-1].end + 1 :]):
        return []
    written = [call[left.end + 1 : right.start].strip() for left, right in itertools.pairwise(marks)]
    return [read[0].text if len(read := tokens(each)) == 1 else each for each in written]


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]


def without_values(error: Exception) -> str:
    """Why an expression failed. Of polars' words, those that come before any value."""
    return re.split(r""":| [\[(]|(?<!\w)["']| for \d| value""", first_line(error))[0].strip() + "."


def with_derived(frame: pl.DataFrame, name: str, expression: pl.Expr, table: str) -> pl.DataFrame:
    """Add a column. A CSV file has only text, so an expression that fails is tried on typed columns."""
    inputs = [plain_text(frame[column]) for column in set(expression.meta.root_names())]
    wider, expression = with_typed_operands(frame.with_columns(inputs), expression, table)

    def derived(rows: pl.DataFrame) -> pl.Series:
        return rows.with_columns(expression.alias(name))[name]

    failures = []
    for convert in (lambda column: column, lambda column: typed(column, table), as_text):
        try:
            return frame.with_columns(derived(wider.with_columns(map(convert, inputs))))
        except (pl.exceptions.PolarsError, ValueError) as error:
            if isinstance(error, InputError):
                raise
            failures.append(error)

    def fails(rows: int) -> bool:
        try:
            derived(wider.head(rows))
        except (pl.exceptions.PolarsError, ValueError):
            return True
        return False

    row = bisect.bisect(range(frame.height), False, key=fails)
    where = f"{table}, data row {row}" if row else table
    columns = ", ".join(sorted(repr(column.name) for column in inputs))
    raise SpecError(
        f"Column {name!r} cannot be derived from {columns} in {where}: {without_values(failures[0])}"
    )
