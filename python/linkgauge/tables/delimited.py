"""Read CSV and its relatives. Every cell is text, and no row is ever padded or shifted."""

import csv
import io
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import polars as pl

from linkgauge.base.errors import InputError, SpecError
from linkgauge.tables.headers import HEADER_SEARCH_LINES, Wanted
from linkgauge.tables.values import without_blank_rows

SEPARATORS = ",;\t|"


class Header(NamedTuple):
    cells: list[str]
    separator: str
    line: int
    end: int  # Where the rows begin, in bytes.


def read_delimited(path: Path, wanted: Wanted, encoding: str | None) -> pl.DataFrame:
    data = _decode(path, encoding).removeprefix("\ufeff").encode()
    if not data or data.isspace():
        return pl.DataFrame(schema=dict.fromkeys(wanted.required, pl.String))
    header = _find_header(data, wanted)
    positions = wanted.locate(header.cells)
    rows = _read_rows(data, header, wanted.table)
    return pl.DataFrame({name: rows.to_series(at) for name, at in positions.items()})


def _decode(path: Path, encoding: str | None) -> str:
    if encoding is not None:
        try:
            return path.read_bytes().decode(encoding)
        except LookupError as error:
            raise SpecError(
                f"Unknown encoding {encoding!r}. Use a name such as 'utf-8' or 'cp1250'."
            ) from error
        except UnicodeError as error:
            raise InputError(f"{path.name} is not {encoding} text ({error}). Check `encoding`.") from error

    from charset_normalizer import from_path

    # Its test of how much a sample looks like prose misjudges tables of codes and garbles their few accents.
    # With no sample to speak of, only whether the whole file decodes counts.
    match = from_path(
        path,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(f"{path.name} is not UTF-8, UTF-16 or Windows-1252 text. Give its `encoding`.")
    return str(match)


def _lines(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")


def _find_header(data: bytes, wanted: Wanted) -> Header:
    lines = list(islice(_lines(data), HEADER_SEARCH_LINES))
    readings = []
    for separator in SEPARATORS:
        rows = [_cells(line, separator) for line in lines]
        at, score = wanted.find_header(rows)
        end = len("".join(lines[: at + 1]).encode())
        readings.append((score, Header(rows[at], separator, at + 1, end)))
    return max(readings, key=lambda reading: reading[0])[1]


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator))
    except csv.Error:
        return []


def _read_rows(data: bytes, header: Header, table: str) -> pl.DataFrame:
    # pyarrow refuses a short row, where polars would pad it.
    import pyarrow as pa
    import pyarrow.csv

    names = [str(at) for at in range(len(header.cells))]
    if header.end == len(data):
        return pl.DataFrame(schema=dict.fromkeys(names, pl.String))
    quoted = b'"' in data
    padding = header.separator + " \t"
    try:
        arrow = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[header.end :]),
            pyarrow.csv.ReadOptions(column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=header.separator,
                newlines_in_values=quoted,
                invalid_row_handler=lambda row: "error" if row.text.strip(padding) else "skip",
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
            ),
        )
    except pa.ArrowInvalid as error:
        _check_rows(data, header, table)
        raise InputError(f"{table} cannot be read as CSV: {str(error).splitlines()[0]}") from error
    rows = pl.DataFrame(arrow)
    # A quote that is never closed would swallow the rows after it without complaint.
    if quoted and rows.select(pl.any_horizontal(pl.all().str.contains(r"[\r\n]").any())).item():
        _check_rows(data, header, table)
    return without_blank_rows(rows)


def _check_rows(data: bytes, header: Header, table: str) -> None:
    """Raise at the first malformed row. Slow, but unlike the fast reader it knows line numbers."""
    reader = csv.reader(_lines(data[header.end :]), delimiter=header.separator, strict=True)
    line = header.line + 1
    try:
        for cells in reader:
            if len(cells) != len(header.cells) and any(cell.strip() for cell in cells):
                raise InputError(
                    f"{table}, line {line}: the header has {len(header.cells)} cells but this row has "
                    f"{len(cells)}. Mend the row, and quote any value that holds {header.separator!r}."
                )
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{table}, line {line}: a quoted value does not end where its cell does. "
            "Close the quote, and double any quote inside a value."
        ) from error
