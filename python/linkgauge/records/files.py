"""One input file, ready to encode: missing codes blanked, derived columns added and ids checked."""

import dataclasses
import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from linkgauge.base import _core
from linkgauge.base.arrays import Rows
from linkgauge.base.errors import InputError
from linkgauge.spec.options import FileSpec
from linkgauge.tables.derive import with_derived
from linkgauge.tables.headers import MissingColumnError
from linkgauge.tables.read import Source, describe, paths_of, read_table
from linkgauge.tables.values import as_text, clean_exact, is_list, is_pattern, plain_text


@dataclass(frozen=True, eq=False)
class File:
    source: Source
    spec: FileSpec
    ids: pl.Series
    """As the user gave them, in the user's order."""
    order: Rows
    """The input row of each record. Records are sorted by a hash of the seed and the id, so nothing after
    this depends on the order of the input, and the first records are a random sample."""
    used: tuple[str, ...]
    """The columns that were read."""
    fingerprint: tuple[int, ...]

    @property
    def name(self) -> str:
        return describe(self.source, self.spec.name)

    def __len__(self) -> int:
        return len(self.ids)

    def read(self, columns: Collection[str], optional: Collection[str] = ()) -> pl.DataFrame:
        """More columns of the same records, with the spec's derived columns and missing codes."""
        self._check_unchanged()
        return read_columns(self.source, self.spec, columns, optional)

    def read_as_given(self, only: Sequence[str] | None = None) -> pl.DataFrame:
        self._check_unchanged()
        name, encoding, columns = self.spec.name, self.spec.encoding, None if only is None else ()
        table = read_table(self.source, name=name, columns=columns, optional=only or (), encoding=encoding)
        return pl.DataFrame([plain_text(column) for column in table]) if table.width else table

    def _check_unchanged(self) -> None:
        now = stamp(self.source) or _digest(read_columns(self.source, self.spec, self.used), self.used)
        if now != self.fingerprint:
            raise InputError(f"{self.name} has changed since the job read it. Run the job again.")


def numbered_file(rows: int) -> File:
    """For records that are in no one file."""
    spec, order = FileSpec("the sources", None, {}, {}, None), np.arange(rows, dtype=np.uint32)
    return File(pl.DataFrame(), spec, pl.Series(order), order, (), ())


def stamp(source: Source) -> tuple[int, ...]:
    """Files are known by their sizes and their times of last change. A table in memory has neither."""
    files = [path.stat() for path in paths_of(source) if path.is_file()]
    return tuple(value for status in files for value in (status.st_size, status.st_mtime_ns))


def _digest(frame: pl.DataFrame, names: Sequence[str]) -> tuple[int, ...]:
    columns = (as_text(x) if x.dtype == pl.Object else x for x in map(frame.get_column, names))
    return tuple(zlib.crc32(column.alias("").hash().to_numpy().data) for column in columns)


def read_columns(
    source: Source, file: FileSpec, columns: Collection[str], optional: Collection[str] = ()
) -> pl.DataFrame:
    """The id and these columns of one file, in the user's order."""
    needed, derived = dict.fromkeys([file.id, *columns] if file.id else columns), {}
    for name, expression in reversed(file.derive.items()):
        if name in needed or name in optional:
            needed.pop(name, None)
            needed |= dict.fromkeys(expression.meta.root_names())
            derived[name] = expression
    required = list(needed) or None  # With no column at all, the number of rows would be lost.
    extra = [name for name in optional if name not in needed and name not in derived]
    try:
        frame = read_table(source, name=file.name, columns=required, optional=extra, encoding=file.encoding)
    except MissingColumnError:
        held = read_table(
            source, name=file.name, columns=(), optional=[*needed, *derived], encoding=file.encoding
        )
        lacking = (
            name for name, x in derived.items() if not {*x.meta.root_names()} <= {*held.columns, *derived}
        )
        if not (
            ready := {name for name in lacking if name in file.inherited and (name in held or file.partial)}
        ):
            raise
        derive = {name: expression for name, expression in file.derive.items() if name not in ready}
        return read_columns(source, dataclasses.replace(file, derive=derive), columns, optional)
    frame = _without_codes(frame, file.missing, frame.columns)
    for name, expression in reversed(derived.items()):
        frame = with_derived(frame, name, expression, describe(source, file.name))
        frame = _without_codes(frame, file.missing, [name])
    return frame


def code_text(codes: Sequence[Any]) -> pl.Series:
    """Declared missing codes, spelt as cleaned values are."""
    return clean_exact(pl.Series([as_text(pl.Series([code]))[0] for code in codes], dtype=pl.String))


def _without_codes(
    frame: pl.DataFrame, missing: Mapping[str, Sequence[Any]], names: list[str]
) -> pl.DataFrame:
    for name in set(names) & missing.keys():
        listed = is_list(frame[name])
        text = as_text(frame[name].explode() if listed else frame[name])
        distinct = text.unique()
        absent = distinct.filter(clean_exact(distinct).is_in(code_text(missing[name]).implode()))
        kept: pl.Expr = pl.when(~text.is_in(absent.implode())).then(pl.lit(frame[name].alias("kept")))
        if listed:
            present = ~pl.element().cast(pl.String).is_in(absent.implode())
            kept = pl.lit(frame[name].alias("kept")).list.filter(present)
        frame = frame.with_columns(pl.select(kept).to_series().alias(name))
    return frame


def salted(seed: int, file: int) -> int:
    """Equal ids in two files must not sort alike, or ties would be settled by what ids reveal."""
    return (seed ^ file >> 1) + (file % 2 << 63)


def identify(
    source: Source,
    file: FileSpec,
    frame: pl.DataFrame,
    used: Sequence[str],
    stamped: tuple[int, ...],
    seed: int,
) -> File:
    """Check a file's ids, or number its rows if it has none."""
    ids = frame[file.id] if file.id else pl.int_range(frame.height, eager=True)
    ids = plain_text(ids)
    if is_pattern(ids.name):
        ids = ids.alias("id")
    text, where = as_text(ids), f"{describe(source, file.name)}: the id column {file.id!r}"
    if len(blank := (text.str.strip_chars() == "").fill_null(True).arg_true()):
        rows = ", ".join(str(row + 1) for row in blank.head(5))
        raise InputError(f"{where} is empty in {len(blank):,} of the rows, first in data row {rows}.")
    order, repeated = _core.order_ids(text.to_frame(), seed)
    if repeated:
        first, second = sorted(row + 1 for row in repeated)
        raise InputError(
            f"{where} repeats an id, in data rows {first} and {second}. "
            f"Make the ids unique{'' if file.partial else ', or leave id out to use row numbers'}."
        )
    return File(source, file, ids, order, tuple(used), stamped or _digest(frame, used))
