"""Splink's predictions and clusters as pairs of input rows."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from linkgauge.base import validate
from linkgauge.base.errors import InputError, SpecError
from linkgauge.records.files import File
from linkgauge.splink.settings import DEFAULT_ID
from linkgauge.tables.links import known_rows, pairs_of, rows_of
from linkgauge.tables.values import as_text

SOURCE, CLUSTER = "source_dataset", "cluster_id"
EVIDENCE_ROWS = 1000
"""How many records of a source are checked against a file's values."""


def splink_id(table: pl.DataFrame, own: str | None) -> str | None:
    """The id column that a table of Splink's names, or None for any other table."""
    if any({*ours} <= {*table.columns} for ours in (("id_a", "id_b"), ("id", "cluster"))):
        return None
    for name in (own, DEFAULT_ID):
        if (f"{name}_l" in table and f"{name}_r" in table) or (CLUSTER in table and str(name) in table):
            return name
    if CLUSTER in table or "match_weight" in table:
        raise InputError(f"The links look like Splink's, but lack the id {own or DEFAULT_ID!r}. Give id.")
    return None


def splink_pairs(
    table: pl.DataFrame, where: str, files: Sequence[File], names: Sequence[str] | None
) -> pl.DataFrame:
    """The rows `a` and `b` of each pair. With two files, pairs inside one of them are left out."""
    id = str(splink_id(table, files[0].spec.id))
    clustered = f"{id}_l" not in table
    if clustered and (len(files) == 1 or SOURCE not in table):
        return pairs_of(table.select(id=id, cluster=CLUSTER), where, [file.ids for file in files])
    if len(files) == 1:
        a, b = (known_rows(table[f"{id}_{end}"], files[0].ids, where) for end in "lr")
        return pl.DataFrame({"a": a, "b": b})
    # One row for each mention of a record. Mentions in one group are linked.
    if clustered:
        members, groups = table, table[CLUSTER]
    else:
        members = pl.concat([_end(table, end) for end in "lr"], how="diagonal_relaxed")
        groups = pl.int_range(members.height, eager=True) % max(table.height, 1)
    members = members.with_columns(as_text(members[SOURCE]).fill_null(""), groups.alias(CLUSTER))
    sides = []
    for side, file, name in zip("ab", files, _sources(members, id, where, files, names), strict=True):
        own = members.filter(pl.col(SOURCE) == name)
        sides.append(own.select(group=CLUSTER).with_columns(known_rows(own[id], file.ids, where).alias(side)))
    return sides[0].join(sides[1], on="group", maintain_order="left_right")


def _end(predictions: pl.DataFrame, end: str) -> pl.DataFrame:
    """The left or the right record of each pair. Without a source, the two ends are taken for the files."""
    records = predictions.select(pl.col(f"^.*_{end}$").name.map(lambda name: name[:-2]))
    return records if SOURCE in records else records.with_columns(pl.lit(end).alias(SOURCE))


def _sources(
    members: pl.DataFrame, id: str, where: str, files: Sequence[File], given: Sequence[str] | None
) -> Sequence[str]:
    """Splink's names for file A and file B: by the ids, then by the values it kept, then by file names."""
    found = sorted(members[SOURCE].unique())
    if given is not None:
        given = validate.names("source_datasets", given)
        if len(given) != 2 or given[0] == given[1] or (found and not set(given) <= set(found)):
            raise SpecError(f"source_datasets must name the sources of a and b, two of {found}.")
        return given
    if not found:
        return "a", "b"
    if len(found) != 2:
        raise InputError(f"{where} has the sources {found}, not two. Name two in source_datasets.")
    mentions = {name: members.filter(pl.col(SOURCE) == name) for name in found}
    orders = [list(zip(order, files, strict=True)) for order in itertools.permutations(found)]
    orders = [x for x in orders if not any(rows_of(mentions[n][id], file.ids).has_nulls() for n, file in x)]
    if not orders:
        raise InputError(f"{where} names ids that the files lack, whichever of {found} is file a. Check id.")
    if len(orders) == 2:
        scores = [
            (
                sum(_agreeing(mentions[name].head(EVIDENCE_ROWS), id, file) for name, file in order),
                all(name == Path(file.name).stem != file.name for name, file in order),
            )
            for order in orders
        ]
        if scores[0] == scores[1]:
            raise InputError(
                f"{where} does not show which source is which file, as both have its ids. "
                f"Give source_datasets={found} or the reverse, with the source of a first."
            )
        orders = [orders[scores.index(max(scores))]]
    return [name for name, _ in orders[0]]


def _agreeing(mentions: pl.DataFrame, id: str, file: File) -> int:
    """How many of the values that Splink kept beside these ids are those that the file has for them."""
    kept = [name for name, dtype in mentions.schema.items() if name != id and not dtype.is_nested()]
    own = file.read_as_given(kept)
    rows = rows_of(mentions[id], file.ids)
    plain = (column for column in own if not column.dtype.is_nested())
    return sum(int((as_text(x.gather(rows)) == as_text(mentions[x.name])).sum()) for x in plain)
