"""Read the sheet of a workbook that holds the wanted columns."""

from typing import Any

import polars as pl

from linkgauge.base.errors import InputError, nearest
from linkgauge.tables.extras import import_extra
from linkgauge.tables.headers import HEADER_SEARCH_LINES, Wanted, looks_like_a_row
from linkgauge.tables.parts import Part
from linkgauge.tables.values import MIXED_CELLS, whole_if_possible, without_blank_rows, without_totals

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_workbook(part: Part, wanted: Wanted, sheet: str | None) -> pl.DataFrame:
    fastexcel = import_extra("fastexcel", "excel", wanted.table)
    try:
        book = fastexcel.read_excel(part.content())
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"{part.place.name} has no sheet {sheet!r}.{nearest(sheet, book.sheet_names)}")
        return _read_best_sheet(book, book.sheet_names if sheet is None else [sheet], wanted)
    except fastexcel.FastExcelError:
        raise InputError(
            f"{wanted.table} cannot be read: it is damaged, has a password, or is no workbook."
        ) from None


def _read_best_sheet(book: Any, names: list[str], wanted: Wanted) -> pl.DataFrame:
    sheets, ranks = {}, {}
    for name in names:
        # As text, since a guessed type would blank the cells that do not fit it, and the surname Null.
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        if sheet.width and sheet.height:
            cells = sheet.to_polars()
            top = [[cell or "" for cell in row] for row in cells.head(HEADER_SEARCH_LINES).rows()]
            at, (named, filled) = wanted.find_header(top)
            sheets[name] = cells, at, top[at]
            ranks[name] = named, sheet.visible == "visible", cells.height > at + 1, filled
    if not sheets:
        return pl.DataFrame(schema=dict.fromkeys(wanted.required, pl.String))
    best = max(ranks, key=ranks.__getitem__)
    cells, at, headers = sheets[best]
    positions = wanted.locate(headers, guessed=True)
    if len(tied := [name for name in ranks if ranks[name] == ranks[best]]) > 1:
        raise InputError(
            f"{wanted.table} has the columns on more than one sheet ({', '.join(map(repr, tied))}). "
            f"Add the sheet to the path, as in {f'{wanted.table}#{best}'!r}."
        )
    rows = without_blank_rows(cells.slice(at + 1))
    wanted.check_header(headers, rows)
    for name, (other, _, _) in sheets.items():
        first = [cell or "" for row in without_blank_rows(other).head(1).rows() for cell in row]
        if name != best and ranks[name][1] and 2 * len(first) > rows.width and looks_like_a_row(first, rows):
            raise InputError(
                f"{wanted.table} seems to go on in the sheet {name!r}, which has no header. Put all rows "
                f"in one CSV file, or read one sheet alone as {f'{wanted.table}#{best}'!r}."
            )
    columns = {x: rows.to_series(x).str.strip_suffix(" 00:00:00") for x in positions.values()}
    columns |= _number_columns(book, best, at + 1, columns)
    table = pl.DataFrame({name: _if_mixed(columns[position]) for name, position in positions.items()})
    return table.head(without_totals(rows).height)


def _if_mixed(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String:
        return column
    lengths = column.filter(column.str.contains(r"^\d+$")).str.len_bytes()
    return (
        column.cast(MIXED_CELLS) if 2 * len(lengths) > column.count() and lengths.n_unique() > 1 else column
    )


def _number_columns(
    book: Any, sheet: str, first_row: int, text: dict[int, pl.Series]
) -> dict[int, pl.Series]:
    """Those whose cells are all numbers. They may have lost leading zeros, which text cells keep."""
    numbers = {at: column.cast(pl.Float64, strict=False) for at, column in text.items()}
    likely = [at for at in text if numbers[at].count() == text[at].count() > 0]
    if not likely:
        return {}
    typed = book.load_sheet(
        sheet,
        header_row=None,
        skip_rows=first_row,
        schema_sample_rows=None,
        use_columns=lambda column: column.index in likely,
    )
    found = {}
    for about, exact in zip(typed.selected_columns, typed.to_polars(), strict=True):
        if exact.dtype.is_numeric():
            # As text, a number has only nine decimals.
            rounded = numbers[about.index]
            filled = rounded.is_not_null().arg_true()
            found[about.index] = whole_if_possible(rounded.scatter(filled, exact.drop_nulls()))
    return found
