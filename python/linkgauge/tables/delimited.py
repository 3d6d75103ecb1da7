"""Read CSV and its relatives. Every cell is text, and no row is ever padded or shifted."""

import csv
import io
import re
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import polars as pl

from linkgauge.base.errors import InputError, SpecError
from linkgauge.tables.headers import HEADER_SEARCH_LINES, Wanted
from linkgauge.tables.parts import Part
from linkgauge.tables.values import without_blank_rows, without_totals

LONGEST_ROW = 2**24
DELIMITED_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".psv")
SEPARATORS = ",;\t|"
NOT_WESTERN = re.compile(
    r"[ÂÃÄÅÐÑ][\xa0-\xbf\u0152-\u0192\u02c6-\u2122]|â€|ï»¿|[^\x00-\x7f\xa0]{4}|[\u0192\u02c6\u02dc\u0178]\w"
    r"|[A-Za-z][³¹¿º¾][a-z]|[a-z]{2}[³¹]|[£¯ª][a-z]{2}|\bÈ(?!ve)[a-zá]|[ìù][a-zèøšž]|ø[áí]|iæ\b|õ(?![ei])"
    r"|[a-z][\u201a\u201e\u2021ŠŽŸ¤¢]|[a-z]\u201d[a-z]"
)
"""How UTF-8, DOS, Mac, Central European and non-Latin text look when they are taken for Windows-1252."""


class Header(NamedTuple):
    cells: list[str]
    separator: str
    line: int
    end: int  # Where the rows begin, in bytes.


def read_delimited(part: Part, wanted: Wanted, encoding: str | None) -> pl.DataFrame:
    data = decoded(part, encoding).rstrip("\x1a").encode()
    if not data or data.isspace():
        return pl.DataFrame(schema=dict.fromkeys(wanted.required, pl.String))
    header = _find_header(data, wanted)
    positions = wanted.locate(header.cells, guessed=True)
    rows = _read_rows(data, header, wanted.table)
    wanted.check_header(header.cells, rows)
    rows = _without_headers(rows, header.cells, wanted.table)
    return pl.DataFrame({name: rows.to_series(at) for name, at in positions.items()})


def decoded(part: Part, encoding: str | None) -> str:
    from charset_normalizer import from_bytes

    data, name = part.content(), part.place.name
    if encoding is not None:
        # Accents that are valid UTF-8 are no accident, so an encoding that was meant for another file yields.
        for each in ["utf-8"] * (not data.isascii()) + [encoding]:
            try:
                with suppress(UnicodeError):
                    return data.decode(each).removeprefix("\ufeff")
            except LookupError:
                raise SpecError(
                    f"Unknown encoding {each!r}. Use a name such as 'utf-8' or 'cp1250'."
                ) from None
        raise InputError(f"{name} is not {encoding} text. Check `encoding`, which takes one for each file.")
    # Its test of how much a sample looks like prose misjudges tables of codes and garbles their few accents.
    # With no sample to speak of, only whether the whole file decodes counts.
    match = from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        preemptive_behaviour=False,
    ).best()
    if match is None or (match.encoding == "cp1252" and NOT_WESTERN.search(str(match))):
        raise InputError(
            f"{name} is not plainly UTF-8, UTF-16 or Windows-1252 text. Give its `encoding`, such as "
            "'cp1250' or 'cp1252'. If it mixes two, export it again."
        )
    return str(match).removeprefix("\ufeff")


def _without_headers(rows: pl.DataFrame, cells: list[str], table: str) -> pl.DataFrame:
    """Files that were joined end to end repeat their header, and some databases rule a line under it."""
    if rows.width < 2 or not rows.height:
        return rows
    repeats = [0] * all(cell and not cell.strip("- ") for cell in rows.row(0))
    for at in rows.to_series(1).is_in(cells).arg_true().to_list():
        row = [(cell or "").removeprefix("\ufeff") for cell in rows.row(at)]
        if row != cells and sorted(row) == sorted(cells):
            raise InputError(
                f"{table}, data row {at + 1}: the header comes again in another order. Split the file."
            )
        repeats += [at] * (row == cells)
    return rows.filter(~pl.int_range(pl.len()).is_in(repeats)) if repeats else rows


def _lines(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")


def _find_header(data: bytes, wanted: Wanted) -> Header:
    lines = list(islice(_lines(data), HEADER_SEARCH_LINES))
    readings = []
    for separator in SEPARATORS:
        rows, lengths = zip(*(_record(lines[at:], separator) for at in range(len(lines))), strict=True)
        at, score = wanted.find_header(rows)
        last = at + lengths[at]
        readings.append((score, Header(rows[at], separator, last, len("".join(lines[:last]).encode()))))
    return max(readings, key=lambda reading: reading[0])[1]


def _record(lines: list[str], separator: str) -> tuple[list[str], int]:
    """The cells that start on the first line, and how many lines they take."""
    for some, strict in ((lines, True), (lines[:1], False)):
        with suppress(csv.Error):
            return next(reader := csv.reader(some, delimiter=separator, strict=strict)), reader.line_num
    return [], 1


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
            pyarrow.csv.ReadOptions(column_names=names, block_size=LONGEST_ROW),
            pyarrow.csv.ParseOptions(
                delimiter=header.separator,
                newlines_in_values=quoted,
                invalid_row_handler=lambda row: "error" if row.text.strip(padding) else "skip",
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
            ),
        )
    except pa.ArrowInvalid:
        _check_rows(data, header, table)
        raise InputError(f"{table} cannot be read as CSV. A row may be over {LONGEST_ROW:,} bytes.") from None
    rows = pl.DataFrame(arrow)
    # A quote that is never closed would swallow the rows after it without complaint.
    if quoted and rows.select(pl.any_horizontal(pl.all().str.contains(r"[\r\n]").any())).item():
        _check_rows(data, header, table)
    return without_totals(without_blank_rows(rows))


def _check_rows(data: bytes, header: Header, table: str) -> None:
    """Raise at the first malformed row. Slow, but unlike the fast reader it knows line numbers."""
    reader = csv.reader(_lines(data[header.end :]), delimiter=header.separator, strict=True)
    line, limit, width = header.line + 1, csv.field_size_limit(2**31 - 1), len(header.cells)
    several_lines: dict[int, bool] = {}
    try:
        for cells in reader:
            if len(cells) != width and any(cell.strip() for cell in cells):
                raise InputError(
                    f"{table}, line {line}: the header has {width} cells but this row has "
                    f"{len(cells)}. Mend the row, and quote any value that holds {header.separator!r}."
                )
            if len(lines := re.split(r"\r\n?|\n", header.separator.join(cells))) > 1:
                # Two stray quotes make one value of all that lies between them: lines that are whole rows.
                whole = all(each.count(header.separator) == width - 1 for each in lines if each.strip())
                several_lines[line] = whole and width > 1
                if several_lines[line] and len(lines) > 3:
                    raise csv.Error
            line = header.line + reader.line_num + 1
        if several_lines and all(several_lines.values()):
            line = min(several_lines)
            raise csv.Error
    except csv.Error:
        raise InputError(
            f"{table}, line {line}: a quoted value does not end where its cell does. "
            "Close the quote, and double any quote inside a value."
        ) from None
    finally:
        csv.field_size_limit(limit)
