"""CSV in which text stays text in a spreadsheet, and from which values come back as they were."""

import polars as pl

TEXT_MARK = "'"
SPREADSHEET_DIGITS = 15
"""A spreadsheet rounds longer numbers."""


def marked(text: pl.Series) -> pl.Series:
    """With a mark before each value that a spreadsheet might take for anything but text."""
    words = text.str.contains(r"^\p{L}[\p{L} '.-]*$") & ~text.str.contains(r"(?i)^(true|false) *$")
    return text.zip_with(words.fill_null(True), TEXT_MARK + text).alias(text.name)


def to_csv(table: pl.DataFrame) -> bytes:
    """For a table whose text is already marked."""
    headers = {name: TEXT_MARK + name for name in table.columns if not name[:1].isalnum()}
    return table.rename(headers).write_csv(include_bom=True).encode()


def for_spreadsheet(column: pl.Series) -> pl.Series:
    if column.dtype.is_float() or column.dtype == pl.Boolean:
        return column
    text = to_text(column)
    if column.dtype.is_integer():
        return text.zip_with((text.str.len_bytes() <= SPREADSHEET_DIGITS).fill_null(True), marked(text))
    return marked(text)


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
