"""The values that reviewers see, and the spreadsheet that holds them."""

import os
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from linkgauge.base.errors import OutputError
from linkgauge.base.storage import Place, home_expanded, write_file
from linkgauge.linkage.linkage import Linkage
from linkgauge.records.dictionary import clean_column
from linkgauge.records.files import File, code_text
from linkgauge.spec.comparisons import Comparison
from linkgauge.tables.spreadsheet import marked, to_csv
from linkgauge.tables.values import as_text, is_list

OPINION = ("stratum", "design_weight")
"""The columns of a sample that show what the model thinks."""


def shown_values(linkage: Linkage) -> list[pl.DataFrame]:
    """The compared columns as text, of the records at each end of a pair."""
    columns = {x: each for label, each in linkage.model.comparisons.items() for x in each.columns or [label]}
    frames = []
    for side, file in enumerate(linkage.files):
        frame = file.read([], list(columns))
        absent = pl.repeat(None, len(file), dtype=pl.String, eager=True)
        frames.append(
            pl.DataFrame(
                [
                    (_shown(frame[x], y, file, side) if x in frame else absent).alias(x)
                    for x, y in columns.items()
                ]
            )
        )
    return [pl.concat(frames)] * 2 if linkage.one_file else frames


def _shown(column: pl.Series, comparison: Comparison, file: File, side: int) -> pl.Series:
    """As given, but for dates, which every file writes in its own way."""
    if is_list(column):
        return column.cast(pl.List(pl.String)).list.join("; ")
    if comparison.reads != "date":
        return as_text(column)
    format, habit = file.spec.format or comparison.format_of(side), file.spec.habits.get(column.name, ())
    dates = clean_column(
        column, comparison, format=format, missing=code_text(()), where=file.name, habit=habit
    )
    written = dates.values.str.replace(r"^(.{4})(..)(..)$", "$1-$2-$3")
    return written.clear(1).append(written).gather(dates.codes).fill_null(as_text(column))


def side_by_side(linkage: Linkage, pairs: pl.DataFrame) -> pl.DataFrame:
    """The ids, the values, an empty `decision`, and the other columns of `pairs`."""
    ids, frames = linkage.named(pairs.select("a", "b")), shown_values(linkage)
    values = {
        f"{name}_{end}": frame[name].gather(pairs[end])
        for name in frames[0].columns
        for end, frame in zip("ab", frames, strict=True)
    }
    # A compared column that is called id must not replace the ids.
    columns: Sequence[pl.Series] = [y.alias(f"compared_{x}" if x in ids else x) for x, y in values.items()]
    return (
        ids.hstack(list(columns)).with_columns(decision=pl.lit(None, pl.String)).hstack(pairs.drop("a", "b"))
    )


def check_unused(path: Path) -> None:
    if os.path.lexists(path):
        raise OutputError(f"{path} exists, and may hold decisions. Move it away first.")


def write_for_review(table: pl.DataFrame, where: Place) -> None:
    """Write CSV with a mark before each value that a spreadsheet might change."""
    path = home_expanded(where)
    if path.suffix.lower() != ".csv":
        raise OutputError(f"Pairs to review are written as CSV, so {path.name} must end in .csv.")
    check_unused(path)
    write_file(path, sheet_of(table), private=True)


def sheet_of(table: pl.DataFrame) -> bytes:
    blind = table.drop(OPINION, strict=False)
    return to_csv(pl.DataFrame([marked(as_text(column)).alias(column.name) for column in blind]))
