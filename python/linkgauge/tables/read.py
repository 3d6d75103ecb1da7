"""Reads the wanted columns of any table into polars."""

import base64
import dataclasses
import itertools
import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, Protocol, TypeAlias

import polars as pl

from linkgauge.base.errors import InputError
from linkgauge.base.memory import check_memory
from linkgauge.base.storage import home_expanded
from linkgauge.base.threads import check_not_stuck
from linkgauge.tables.databases import database_file, read_database
from linkgauge.tables.delimited import DELIMITED_SUFFIXES, decoded, read_delimited
from linkgauge.tables.headers import Wanted, header_key
from linkgauge.tables.memory import from_values, read_arrow, read_memory, read_polars, stacked
from linkgauge.tables.parts import Part, files_at, parts_of
from linkgauge.tables.statistical import STATISTICAL_READERS, read_statistical
from linkgauge.tables.workbooks import WORKBOOK_SUFFIXES, read_workbook

BYTES_PER_CELL = 40


class ArrowStream(Protocol):
    """A table that speaks the Arrow stream protocol, as those of pandas and pyarrow do."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Source: TypeAlias = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | ArrowStream | Mapping[str, Any]


def describe(source: Source, name: str) -> str:
    """What messages call a table: a file by its file name, anything else by `name`."""
    return home_expanded(source).name if isinstance(source, str | os.PathLike) else name


def held(source: Source, name: str) -> Source:
    """A stream can be read only once, and a database may answer differently again, so they are read whole."""
    if isinstance(source, Mapping) or hasattr(source, "read_next_batch") or hasattr(source, "scan_batches"):
        return read_table(source, name=name, columns=None)
    return source


def paths_of(source: Any) -> list[Path]:
    """The files that a table is read from, and their folder if that was given."""
    if isinstance(source, Mapping):
        return list(filter(None, [database_file(source)]))
    if not isinstance(source, str | os.PathLike):
        return [Path(name) for name in getattr(source, "files", ())] if hasattr(source, "to_batches") else []
    path = _without_sheet(home_expanded(source))[0]
    return [*files_at(path), *[path] * path.is_dir()]


def is_table(path: Path) -> bool:
    part = Part(path, PurePosixPath(_without_sheet(path)[0].name))
    return part.suffix in (*FILE_READERS, ".zip") or path.is_dir()


def read_table(
    source: Source,
    *,
    name: str,
    columns: Sequence[str] | None,
    optional: Sequence[str] = (),
    everything: bool = False,
    encoding: str | None = None,
) -> pl.DataFrame:
    """Read `columns` and those of `optional` that exist, under the spelling that was asked for.

    Headers match whatever their case and surrounding spaces. With `everything`, or without `columns`,
    all other columns are read too.
    """
    wanted = Wanted(describe(source, name), columns or (), optional, everything or columns is None)
    check_not_stuck()
    try:
        if isinstance(source, str | os.PathLike):
            return _read_path(home_expanded(source), wanted, encoding)
        return read_memory(read_database(source, name) if isinstance(source, Mapping) else source, wanted)
    except OSError as error:
        raise InputError(f"{wanted.table} cannot be read: {error.strerror or 'it is damaged'}.") from None
    except pl.exceptions.PolarsError as error:
        # Its own words may quote a value.
        problem = f"it is damaged, or not what its name says ({type(error).__name__})"
        raise InputError(f"{wanted.table} cannot be read: {problem}.") from None


def _without_sheet(path: Path) -> tuple[Path, str | None]:
    book, _, sheet = path.name.rpartition("#")
    named = Path(book).suffix.lower() in WORKBOOK_SUFFIXES and not path.exists()
    return (path.with_name(book), sheet) if named else (path, None)


def _read_path(given: Path, wanted: Wanted, encoding: str | None) -> pl.DataFrame:
    path, sheet = _without_sheet(given)
    parts, frames, spellings = parts_of(path), list[pl.DataFrame](), dict[str, str]()
    for part in parts:
        table = wanted.table if part.path == path and len(parts) == 1 else f"{part.place} in {path.name}"
        if part.suffix not in FILE_READERS:
            raise InputError(f"{table} is not a known kind of file. Use one of {', '.join(FILE_READERS)}.")
        if FILE_READERS[part.suffix] is not FILE_READERS[parts[0].suffix]:
            raise InputError(
                f"{path.name} holds several kinds of file. Give a pattern, such as '*{part.suffix}'."
            )
        constants = {header_key(key): (key, value) for key, value in part.partitions.items()}
        required = [name for name in wanted.required if header_key(name) not in constants]
        own = dataclasses.replace(wanted, table=table, required=required, optional=wanted.names)
        frame = FILE_READERS[part.suffix](part, own, sheet if part.suffix in WORKBOOK_SUFFIXES else encoding)
        if constants:
            names = [key for key, _ in constants.values()]
            found = dataclasses.replace(own, required=()).locate(names)
            added = {name: part.partitions[names[at]] for name, at in found.items() if name not in frame}
            frame = frame.with_columns(pl.lit(value, pl.String).alias(name) for name, value in added.items())
        if frames:
            frame = frame.rename({name: spellings.get(header_key(name), name) for name in frame.columns})
        spellings = {header_key(name): name for name in frame.columns} | spellings
        frames.append(frame)
    return frames[0] if len(frames) == 1 else stacked(frames)


def _read_columnar(part: Part, wanted: Wanted, _encoding: str | None) -> pl.DataFrame:
    parquet, source = part.suffix in (".parquet", ".pq"), part.source()
    about = pl.read_parquet_metadata(source).get("ARROW:schema", "") if parquet else ""
    if not parquet or re.search(rb"[+-]\d\d:\d\d", base64.b64decode(about)):
        # polars panics on a time zone such as +09:30, even in a column that is not read.
        import pyarrow as pa
        from pyarrow import feather
        from pyarrow import parquet as arrow_parquet

        try:
            table = arrow_parquet.ParquetFile(source).read() if parquet else feather.read_table(source)
        except pa.ArrowException:
            raise OSError from None
        return read_arrow(table, wanted)
    scan = pl.scan_parquet(part.source(), glob=False)
    cells = scan.select(pl.len()).collect().item() * len(wanted.locate(scan.collect_schema().names()))
    check_memory(BYTES_PER_CELL * cells, f"Reading {wanted.table}", "Split it.")
    return read_polars(scan, wanted)


def _read_json(part: Part, wanted: Wanted, encoding: str | None) -> pl.DataFrame:
    """An object on each line, or one array of them."""
    text, rows = decoded(part, encoding), list[Any]()
    for number, line in enumerate([text] if text.lstrip().startswith("[") else text.split("\n"), start=1):
        try:
            found = json.loads(line) if line.strip() else []
        except json.JSONDecodeError as error:
            raise InputError(f"{wanted.table}, line {number + error.lineno - 1}, is not JSON.") from None
        rows += found if isinstance(found, list) else [found]
    if not all(isinstance(row, dict) for row in rows):
        raise InputError(f"Each record of {wanted.table} must be a JSON object.")
    keys = list(dict.fromkeys(itertools.chain(*rows) if rows else wanted.required))
    positions = wanted.locate(keys)
    return pl.DataFrame(
        {name: from_values([row.get(keys[at]) for row in rows]) for name, at in positions.items()}
    )


FILE_READERS: dict[str, Callable[[Part, Wanted, str | None], pl.DataFrame]] = {
    **dict.fromkeys(DELIMITED_SUFFIXES, read_delimited),
    **dict.fromkeys([".parquet", ".pq", ".arrow", ".feather", ".ipc"], _read_columnar),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], _read_json),
    **dict.fromkeys(WORKBOOK_SUFFIXES, read_workbook),
    **dict.fromkeys(STATISTICAL_READERS, read_statistical),
}
"""The last argument is a workbook's sheet, or another file's encoding."""
