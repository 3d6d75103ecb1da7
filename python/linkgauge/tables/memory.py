"""Reads the wanted columns of a table in memory, or of an Arrow dataset."""

import sys
from collections.abc import Iterable, Sequence
from numbers import Number
from typing import Any

import polars as pl

from linkgauge.base.errors import InputError
from linkgauge.tables.headers import Wanted
from linkgauge.tables.values import MIXED_CELLS, as_text


def read_memory(source: Any, wanted: Wanted) -> pl.DataFrame:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return read_polars(source.lazy(), wanted)
    # Whoever holds a pandas frame has imported pandas already.
    if (pandas := sys.modules.get("pandas")) and isinstance(source, pandas.DataFrame):
        return _read_pandas(source, wanted)
    if (datasets := sys.modules.get("pyarrow.dataset")) and isinstance(source, datasets.Dataset):
        names = source.schema.names
        return read_arrow(source.to_table([names[at] for at in {*wanted.locate(names).values()}]), wanted)
    if hasattr(source, "to_reader") or hasattr(source, "__arrow_c_stream__"):
        return read_arrow(source.to_reader() if hasattr(source, "to_reader") else source, wanted)
    raise InputError(
        f"{wanted.table} is of type {type(source).__name__}. Give a path, or a pandas, polars or Arrow table."
    )


def read_polars(frame: pl.LazyFrame, wanted: Wanted) -> pl.DataFrame:
    positions = wanted.locate(frame.collect_schema().names())
    return frame.select(pl.nth(at).alias(name) for name, at in positions.items()).collect()


def read_arrow(source: Any, wanted: Wanted) -> pl.DataFrame:
    import pyarrow as pa

    try:
        table = pa.table(source)
    except pa.ArrowException:
        raise InputError(f"{wanted.table} is not a table. Give one with named columns.") from None
    positions = wanted.locate(table.column_names)
    return pl.DataFrame({name: _from_arrow(table.column(at)) for name, at in positions.items()})


def from_values(values: Iterable[Any]) -> pl.Series:
    """Python objects of one type keep it. Others come as the text that they print as."""
    import pyarrow as pa

    types = {type(value) for value in values if value is not None}
    try:
        if len(types) < 2 or all(hasattr(each, "__iter__") and each is not str for each in types):
            array = pa.array(values)
            if not isinstance(array.type, pa.BaseExtensionType):
                return _from_arrow(array)
    except (pa.ArrowException, OverflowError, TypeError):
        pass
    text = pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)
    text = text.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$|^(-?\d+)\.0$", "${1}${2}")
    return text.cast(MIXED_CELLS) if any(issubclass(each, Number) for each in types) else text


def stacked(parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """A column that the parts hold as different sorts of value becomes text."""

    def is_mixed(name: str) -> bool:
        types = {part[name].dtype for part in parts if name in part and part[name].dtype != pl.Null}
        return len(types) > 1 and not all(each.is_integer() or each.is_nested() for each in types)

    mixed = set(filter(is_mixed, {name for part in parts for name in part.columns}))
    alike = (part.with_columns(as_text(x).alias(x.name) for x in part if x.name in mixed) for part in parts)
    numeric = {x.name for part in parts for x in part if x.dtype.is_numeric() or x.dtype == MIXED_CELLS}
    table = pl.concat(alike, how="diagonal_relaxed")
    return table.with_columns(table[name].cast(MIXED_CELLS) for name in mixed & numeric)


def _from_arrow(values: Any) -> pl.Series:
    # polars knows no zone such as +09:30, so those times are taken as the clock there showed them.
    if (getattr(values.type, "tz", None) or " ")[0] in "+-":
        import pyarrow.compute

        values = pyarrow.compute.local_timestamp(values)
    return pl.Series(values)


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

    # Arrow would take a year among dates for so many microseconds.
    if (
        not sys.modules["pandas"].api.types.infer_dtype(column).startswith(("mixed", "date"))
        or column.dtype.kind == "M"
    ):
        try:
            if not isinstance((values := pa.array(column, from_pandas=True)).type, pa.BaseExtensionType):
                return _from_arrow(values)
        except (pa.ArrowException, OverflowError, TypeError):
            pass
    return from_values(
        [None if missing else value for value, missing in zip(column, column.isna(), strict=True)]
    )
