"""CSV in which text stays text in a spreadsheet, and from which values come back as they were."""

import polars as pl

TEXT_MARK = "'"
FORMULA = r"'*\s*[=+\-@\t\r\uff1d\uff0b\uff0d\uff20]"
"""With any marks before it, so that marking can always be undone."""
KEPT_AS_TYPED = r"^(?:[1-9]\d{0,10}|0|\d{4}-\d\d-\d\d)$"
DATE_WORD = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*|e|am|pm|t"
CONVERTED = (
    rf"(?i)^(?:{FORMULA}|'|#|\s*(?:true|false)\s*$|(?:{DATE_WORD})?\P{{L}}*\d(?:\P{{L}}|{DATE_WORD})*$)"
)
"""Text with letters that a spreadsheet would still take for a formula, a truth value, a number or a date."""


def defused(column: pl.Series) -> pl.Series:
    """With a mark before each value that a spreadsheet would run."""
    if column.dtype.is_float() or column.dtype.is_integer() or column.dtype == pl.Boolean:
        return column
    text = to_text(column)
    runs = text.str.contains(f"^{FORMULA}") & ~text.str.contains(r"^[-+]?[\d.]+$")
    return text.zip_with(~runs.fill_null(False), TEXT_MARK + text).alias(text.name)


def unmarked(text: pl.Series) -> pl.Series:
    return text.str.replace(f"^{TEXT_MARK}({FORMULA})", "${1}")


def marked(text: pl.Series) -> pl.Series:
    """With a mark before each value that a spreadsheet might change, for a file that is saved from one."""
    is_safe = text.str.contains(KEPT_AS_TYPED) | (text.str.contains(r"\p{L}") & ~text.str.contains(CONVERTED))
    return text.zip_with(is_safe.fill_null(True), TEXT_MARK + text).alias(text.name)


def to_csv(table: pl.DataFrame) -> bytes:
    """For a table whose text is already marked."""
    headers = defused(pl.Series(table.columns, dtype=pl.String))
    return table.rename(dict(zip(table.columns, headers, strict=True))).write_csv(include_bom=True).encode()


def to_text(column: pl.Series) -> pl.Series:
    """Text that loses nothing, so that `from_text` undoes it."""
    if column.dtype == pl.Duration:
        return column.to_physical().cast(pl.String)
    return column.dt.to_string("%H:%M:%S%.f") if column.dtype == pl.Time else column.cast(pl.String)


def from_text(text: pl.Series, dtype: pl.DataType) -> pl.Series:
    if isinstance(dtype, pl.Datetime):
        pattern = "%Y-%m-%d %H:%M:%S%.f" + ("%:z" if dtype.time_zone else "")
        return text.str.to_datetime(pattern, time_unit=dtype.time_unit, time_zone=dtype.time_zone)
    if isinstance(dtype, pl.Date | pl.Time):
        return text.str.strptime(dtype, "%Y-%m-%d" if dtype == pl.Date else "%H:%M:%S%.f")
    if dtype == pl.Duration:
        return text.cast(pl.Int64).cast(dtype)
    return text == "true" if dtype == pl.Boolean else text.cast(dtype)
