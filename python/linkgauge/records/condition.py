"""The `where` condition that every link must meet."""

import polars as pl

from linkgauge.base.arrays import Mask, Rows
from linkgauge.base.errors import SpecError
from linkgauge.records.encode import Encoded
from linkgauge.records.files import read_columns
from linkgauge.spec.comparisons import Formatted
from linkgauge.spec.options import Spec
from linkgauge.tables.derive import first_line, typed


class Condition:
    def __init__(self, where: pl.Expr, encoded: Encoded, spec: Spec) -> None:
        names = dict.fromkeys(where.meta.root_names())
        if unsided := [name for name in names if name[:2] not in ("a_", "b_")]:
            raise SpecError(f"where must say which record it means: write a_{unsided[0]} or b_{unsided[0]}.")
        self.where = where
        self.columns = {name[2:] for name in names}
        self.first_b = len(encoded.files[0]) if len(encoded.files) == 2 else 0
        self.sides = [
            _typed_columns([name for name in names if name.startswith(prefix)], side, encoded, spec)
            for prefix, side in (("a_", 0), ("b_", len(encoded.files) - 1))
        ]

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
            raise SpecError(f"where cannot be evaluated: {first_line(error)}") from error
        if met.dtype != pl.Boolean:
            raise SpecError(f"where must be true or false for a pair, but it gives {met.dtype} values.")
        return met.fill_null(False).to_numpy()


def _typed_columns(names: list[str], side: int, encoded: Encoded, spec: Spec) -> list[pl.Series]:
    if not names:
        return []
    file = encoded.files[side]
    frame = read_columns(file.source, file.spec, spec, [name[2:] for name in names])
    formats = {
        field.name: field.comparison.format_of(side)
        for field in encoded.fields
        if isinstance(field.comparison, Formatted)
    }
    return [
        typed(frame[name[2:]], file.name, formats.get(name[2:])).gather(file.order).alias(name)
        for name in names
    ]
