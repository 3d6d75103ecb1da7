"""Reads tables of pairs or of clusters, and finds the input rows that their ids name."""

import sys
from collections.abc import Sequence
from typing import Any, TypeAlias

import polars as pl

from linkgauge.base.errors import InputError
from linkgauge.tables.read import Source, describe, paths_of, read_table
from linkgauge.tables.spreadsheet import TEXT_MARK, unmarked
from linkgauge.tables.values import as_text

GROUP_COLUMNS = ("cluster", "entity")
INDEX_ID = "index label"
Links: TypeAlias = Source | Any
"""A table, a SplinkDataFrame, or a pandas MultiIndex of pairs, alone or as an index."""


def is_pair_index(links: Any) -> bool:
    """Whether the pairs are in a pandas MultiIndex, as recordlinkage's are, and not in columns."""
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(getattr(links, "index", links), pandas.MultiIndex):
        return False
    index = getattr(links, "index", links)
    in_columns = {"id_a", "id_b"} <= {*getattr(links, "columns", ()), *index.names}
    return index.nlevels == 2 and (index is links or links.ndim == 1 or not in_columns)


def with_index_as_id(source: Source) -> tuple[Source, str | None]:
    """A pandas frame with its index named, and that name. Other tables have only row numbers."""
    frame: Any = source
    if not isinstance(frame, sys.modules["pandas"].DataFrame):
        return source, None
    if frame.index.nlevels > 1:
        raise InputError("A frame with a MultiIndex has no single id. Give it an index of one level.")
    return frame.rename_axis(INDEX_ID), INDEX_ID


def read_links(links: Any, name: str) -> pl.DataFrame:
    """Any form of pairs or clusters as a table."""
    if is_pair_index(links):
        links = getattr(links, "index", links).to_frame(index=False, name=["id_a", "id_b"])
    elif hasattr(links, "as_pyarrow_table"):
        links = links.as_pyarrow_table()
    elif hasattr(links, "as_pandas_dataframe"):
        links = links.as_pandas_dataframe()
    table = read_table(links, name=name, columns=None, optional=["id_a", "id_b", "id", *GROUP_COLUMNS])
    if any(suffix.lower() == ".csv" for path in paths_of(links) for suffix in path.suffixes):
        return table.with_columns(unmarked(column) for column in table if column.dtype == pl.String)
    return table


def rows_of(wanted: pl.Series, ids: pl.Series) -> pl.Series:
    """The row of each wanted id, or null. A CSV file's "7" finds the id 7."""
    if wanted.dtype != ids.dtype:
        wanted, ids = as_text(wanted), as_text(ids)
    known = ids.to_frame("id").with_row_index("row")
    rows = wanted.to_frame("id").join(known, on="id", how="left", maintain_order="left")["row"]
    if rows.has_nulls() and wanted.dtype == pl.String and wanted.str.starts_with(TEXT_MARK).any():
        # The CSV files of format 1 mark most ids as text.
        bare = wanted.str.strip_prefix(TEXT_MARK).to_frame("id")
        return rows.fill_null(bare.join(known, on="id", how="left", maintain_order="left")["row"])
    return rows


def read_pairs(source: Links, name: str, ids: Sequence[pl.Series]) -> pl.DataFrame:
    return pairs_of(read_links(source, name), describe(source, name), ids)


def pairs_of(table: pl.DataFrame, where: str, ids: Sequence[pl.Series]) -> pl.DataFrame:
    """The distinct pairs `a`, `b` of a table of pairs, or those inside the groups of a table of clusters.

    Pairs keep any `pass_number`, and get the `group` that they came from. Within one file, `a` is below `b`.
    """
    group = next((column for column in GROUP_COLUMNS if column in table), None)
    if {"id_a", "id_b"} <= set(table.columns):
        pairs = table.select(
            pl.col("^pass_number$").cast(pl.Int32, strict=False),
            a=known_rows(table["id_a"], ids[0], where),
            b=known_rows(table["id_b"], ids[-1], where),
        )
    elif group and "id" in table:
        pairs = _pairs_in_groups(table.select("id", group=group).drop_nulls("group"), ids, where)
    else:
        raise InputError(
            f"{where} must have the columns id_a and id_b, or id and {' or '.join(GROUP_COLUMNS)}."
        )
    return distinct(pairs, len(ids))


def distinct(pairs: pl.DataFrame, files: int) -> pl.DataFrame:
    if files == 1:
        pairs = undirected(pairs).filter(pl.col("a") < pl.col("b"))
    return pairs.unique(["a", "b"], keep="first", maintain_order=True)


def undirected(pairs: pl.DataFrame) -> pl.DataFrame:
    """Pairs within one file, with the lower row first."""
    return pairs.with_columns(a=pl.min_horizontal("a", "b"), b=pl.max_horizontal("a", "b"))


def known_rows(wanted: pl.Series, ids: pl.Series, where: str) -> pl.Series:
    rows = rows_of(wanted, ids)
    if rows.has_nulls():
        raise InputError(
            f"{where}, column {wanted.name!r}: {rows.null_count():,} of the ids are not in the input, "
            f"the first in data row {rows.is_null().arg_true()[0] + 1}."
        )
    return rows


def _pairs_in_groups(members: pl.DataFrame, ids: Sequence[pl.Series], where: str) -> pl.DataFrame:
    a, b = rows_of(members["id"], ids[0]), rows_of(members["id"], ids[-1])
    if len(ids) == 2 and (a.is_not_null() & b.is_not_null()).any():
        raise InputError(f"{where} names ids that both files have. Give pairs, as id_a and id_b.")
    known_rows(members["id"].filter(a.is_null()), ids[-1], where)
    sides = [
        members.select("group").hstack([rows.alias(side)]).drop_nulls() for side, rows in (("a", a), ("b", b))
    ]
    return sides[0].join(sides[1], on="group", maintain_order="left_right")


def member_rows(sources: pl.Series, ids: pl.Series, members: pl.DataFrame) -> pl.Series:
    """The row of each record in a table of `source` and `id`, or null."""
    rows, sources = pl.repeat(None, len(ids), dtype=pl.UInt32, eager=True), as_text(sources)
    for (name,), own in members.with_row_index().group_by("source"):
        if len(asked := (sources == name).arg_true()):
            rows.scatter(asked, own["index"].gather(rows_of(ids.gather(asked), own["id"])))
    return rows


def rows_named(table: pl.DataFrame, end: str, members: pl.DataFrame, where: str) -> pl.Series:
    """The row among `members` of each record that a table names in the columns with this ending, or null."""
    ids = table[f"id{end}"]
    if "source" in members and f"source{end}" in table:
        return member_rows(table[f"source{end}"], ids, members)
    if "source" in members and members["id"].is_duplicated().any():
        raise InputError(f"The sources share ids, so {where} must have the column source{end} too.")
    return rows_of(ids, members["id"])


def with_names(pairs: pl.DataFrame, *members: pl.DataFrame) -> pl.DataFrame:
    """With what names the records at each end, in place of the rows `a` and `b`."""
    ends = (names[pairs[end]].rename(f"{{}}_{end}".format) for end, names in zip("ab", members, strict=True))
    return pl.DataFrame([column for table in (*ends, pairs.drop("a", "b")) for column in table])
