"""The `where` condition that every link must meet."""

import re
from dataclasses import dataclass

import polars as pl

from linkgauge.base.arrays import Mask, Rows
from linkgauge.base.errors import SpecError
from linkgauge.records.records import Records
from linkgauge.tables.derive import without_values
from linkgauge.tables.operands import typed
from linkgauge.tables.values import plain_text


@dataclass(frozen=True, eq=False)
class Condition:
    where: pl.Expr
    sides: tuple[list[pl.Series], ...]
    """The columns that it reads of a pair's `a`, and of its `b`."""
    first_b: int

    @property
    def columns(self) -> set[str]:
        return {name[2:] for name in self.where.meta.root_names()}

    def holds(self, a: Rows, b: Rows) -> Mask:
        """Within one file a pair has no direction, so either way round will do."""
        met = self._holds(a, b - self.first_b)
        return met if self.first_b else met | self._holds(b, a)

    def _holds(self, a: Rows, b: Rows) -> Mask:
        columns = [
            column.gather(rows) for side, rows in zip(self.sides, (a, b), strict=True) for column in side
        ]
        try:
            met = pl.DataFrame([pl.Series("pair", a), *columns]).with_columns(met=self.where)["met"]
        except pl.exceptions.PolarsError as error:
            raise SpecError(f"where cannot be evaluated: {without_values(error)}") from None
        if met.dtype != pl.Boolean:
            raise SpecError(f"where must be true or false for a pair, but it gives {met.dtype} values.")
        return met.fill_null(False).to_numpy()


def read_condition(where: pl.Expr, records: Records) -> Condition:
    names = dict.fromkeys(where.meta.root_names())
    if unsided := [name for name in names if name[:2] not in ("a_", "b_")]:
        raise SpecError(f"where must say which record it means: write a_{unsided[0]} or b_{unsided[0]}.")
    sides = [
        _columns([name for name in names if name.startswith(prefix)], side, records)
        for prefix, side in zip(("a_", "b_"), records.ends, strict=True)
    ]
    # A column that is text in one file is text in both, unless it is to be ordered or added up as such.
    only_equality = not set("<>+-*/") & set(str(where))
    text = {x.name[2:] for side in sides for _, x in side if x.dtype == pl.String and only_equality}
    if re.search(r'(?i)"(true|false)"', str(where)):
        text |= {x.name[2:] for side in sides for _, x in side if x.dtype == pl.Boolean}
    read = (
        [given if given.dtype == pl.String and x.name[2:] in text else x for given, x in side]
        for side in sides
    )
    return Condition(where, tuple(read), records.starts[-2])


def _columns(names: list[str], side: int, records: Records) -> list[tuple[pl.Series, pl.Series]]:
    """Each as it is given, and as the numbers or dates that it holds."""
    file = records.files[side]
    frame = file.read([name[2:] for name in names]) if names else pl.DataFrame()
    formats = {field.name: x for field in records.fields if (x := field.comparison.format_of(side))}
    given = {name: plain_text(frame[name[2:]]).gather(file.order) for name in names}
    return [
        (x.alias(name), typed(x, file.name, formats.get(x.name)).alias(name)) for name, x in given.items()
    ]
