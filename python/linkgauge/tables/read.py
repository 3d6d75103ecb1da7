"""Read the wanted columns of a file or an in-memory table into polars."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import polars as pl

from linkgauge.base.errors import InputError, nearest
from linkgauge.base.storage import home_expanded
from linkgauge.tables.delimited import read_delimited
from linkgauge.tables.headers import Wanted
from linkgauge.tables.statistical import STATISTICAL_READERS, read_statistical
from linkgauge.tables.workbooks import WORKBOOK_SUFFIXES, read_workbook


class ArrowStream(Protocol):
    """A table that speaks the Arrow stream protocol, as those of pandas and pyarrow do."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Source: TypeAlias = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | ArrowStream


def describe(source: Source, name: str) -> str:
    """What messages call a table: a file by its file name, anything else by `name`."""
    return Path(source).name if isinstance(source, str | os.PathLike) else name


def held(source: Source, name: str) -> Source:
    """A stream of Arrow batches can be read only once, so it is read into a table."""
    if hasattr(source, "read_next_batch"):
        return read_table(source, name=name, columns=None)
    return source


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
    try:
        if isinstance(source, str | os.PathLike):
            return _read_file(home_expanded(source), wanted, encoding)
        return _read_memory(source, wanted)
    except (OSError, pl.exceptions.PolarsError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"{wanted.table} cannot be read: {reason}") from error


def _read_file(path: Path, wanted: Wanted, encoding: str | None) -> pl.DataFrame:
    book, _, sheet = path.name.rpartition("#")
    if Path(book).suffix.lower() in WORKBOOK_SUFFIXES and path.with_name(book).exists():
        return read_workbook(path.with_name(book), wanted, sheet)
    if not path.exists():
        siblings = (sibling.name for sibling in path.parent.glob("*"))
        raise InputError(f"There is no file {str(path)!r}.{nearest(path.name, siblings)}")
    reader = FILE_READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(f"{wanted.table} is not a known kind of file. Use one of {', '.join(FILE_READERS)}.")
    return reader(path, wanted, encoding)


def _scanning(scan: Callable[..., pl.LazyFrame]) -> Callable[[Path, Wanted, str | None], pl.DataFrame]:
    return lambda path, wanted, _encoding: _read_polars(scan(path, glob=False), wanted)


FILE_READERS: dict[str, Callable[[Path, Wanted, str | None], pl.DataFrame]] = {
    **dict.fromkeys([".csv", ".tsv", ".txt"], read_delimited),
    **dict.fromkeys([".parquet", ".pq"], _scanning(pl.scan_parquet)),
    **dict.fromkeys([".arrow", ".feather", ".ipc"], _scanning(pl.scan_ipc)),
    **dict.fromkeys(WORKBOOK_SUFFIXES, lambda path, wanted, _: read_workbook(path, wanted, None)),
    **dict.fromkeys(STATISTICAL_READERS, read_statistical),
}


def _read_memory(source: Any, wanted: Wanted) -> pl.DataFrame:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return _read_polars(source.lazy(), wanted)
    # Whoever holds a pandas frame has imported pandas already.
    if (pandas := sys.modules.get("pandas")) and isinstance(source, pandas.DataFrame):
        return _read_pandas(source, wanted)
    if hasattr(source, "__arrow_c_stream__"):
        return _read_arrow(source, wanted)
    raise InputError(
        f"{wanted.table} is of type {type(source).__name__}. Give a path, or a pandas, polars or Arrow table."
    )


def _read_polars(frame: pl.LazyFrame, wanted: Wanted) -> pl.DataFrame:
    positions = wanted.locate(frame.collect_schema().names())
    return frame.select(pl.nth(at).alias(name) for name, at in positions.items()).collect()


def _read_arrow(source: ArrowStream, wanted: Wanted) -> pl.DataFrame:
    import pyarrow as pa

    try:
        table = pa.table(source)
    except pa.ArrowException as error:
        raise InputError(f"{wanted.table} is not a table. Give one with named columns.") from error
    positions = wanted.locate(table.column_names)
    return pl.DataFrame({name: pl.Series(table.column(at)) for name, at in positions.items()})


def _read_pandas(frame: Any, wanted: Wanted) -> pl.DataFrame:
    labels = list(frame.columns)
    levels = [at for at, label in enumerate(frame.index.names) if label is not None and label not in labels]
    headers = [frame.index.names[at] for at in levels] + labels

    def column(at: int) -> Any:
        return (
            frame.index.get_level_values(levels[at]) if at < len(levels) else frame.iloc[:, at - len(levels)]
        )

    positions = wanted.locate([str(header) for header in headers])
    return pl.DataFrame({name: _from_pandas(column(at)) for name, at in positions.items()})


def _from_pandas(column: Any) -> pl.Series:
    import pyarrow as pa

    try:
        values = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        values = None
    if values is not None and not isinstance(values.type, pa.BaseExtensionType):
        return pl.Series(values)
    # Mixed objects and periods have no plain Arrow type, so they come as the text that they print as.
    cells = zip(column, column.isna(), strict=True)
    return pl.Series([None if missing else str(value) for value, missing in cells], dtype=pl.String)
