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
MOST_SOURCES = 100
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
    names = None if names is None else validate.names("source_datasets", names)
    clustered = f"{id}_l" not in table
    # One row for each mention of a record. Mentions in one group are linked.
    if clustered:
        members, groups = table, table[CLUSTER]
    else:
        members = pl.concat([_end(table, end) for end in "lr"], how="diagonal_relaxed")
        groups = pl.int_range(members.height, eager=True) % max(table.height, 1)
    if source := _source_column(members, id, files, names, clustered):
        sources = as_text(members[source]).fill_null("")
    elif len(files) == 1 or clustered:
        sources = pl.repeat("", members.height, eager=True)
    else:
        sources = _unnamed_sources(members[id], files)
    members = members.with_columns(sources.alias(SOURCE), groups.alias(CLUSTER))
    if len(files) == 1:
        members = _of_one_file(members, id, where, files[0], names)
    if len(files) == 1 or (clustered and not source):
        known = [file.ids for file in files]
        if not clustered and members.height == 2 * table.height:
            a, b = (known_rows(table[f"{id}_{end}"], known[0], where) for end in "lr")
            return pl.DataFrame({"a": a, "b": b})
        return pairs_of(members.select(members[id].alias("id"), cluster=CLUSTER), where, known)
    sides = []
    for side, file, name in zip("ab", files, _sources(members, id, where, files, names), strict=True):
        own = members.filter(pl.col(SOURCE) == name)
        sides.append(own.select(group=CLUSTER).with_columns(known_rows(own[id], file.ids, where).alias(side)))
    return sides[0].join(sides[1], on="group", maintain_order="left_right")


def _end(predictions: pl.DataFrame, end: str) -> pl.DataFrame:
    """The left or the right record of each pair."""
    return predictions.select(pl.col(f"^.*_{end}$").name.map(lambda name: name[:-2]))


def _source_column(
    members: pl.DataFrame, id: str, files: Sequence[File], names: Sequence[str] | None, clustered: bool
) -> str | None:
    """The column that Splink was given as `source_dataset_column_name`."""
    if SOURCE in members:
        return SOURCE
    plain = [x for x, dtype in members.schema.items() if x not in (id, CLUSTER) and not dtype.is_nested()]
    for column in (as_text(members[x]) for x in plain if members[x].n_unique() <= MOST_SOURCES):
        if names:
            fits = set(names) <= set(column.unique())
        elif clustered:
            # A cluster is named after the source and the id of one of its records.
            fits = (column + "-__-" + as_text(members[id]) == as_text(members[CLUSTER])).any()
        else:
            fits = False
        if fits or (len(files) == 2 and _parts_files(column, files)):
            return column.name
    # In predictions, Splink writes the source just before the id.
    before = members.columns[: members.columns.index(id)]
    return before[-1] if before and not clustered and not _varies(before[-1], files) else None


def _held(name: str, files: Sequence[File]) -> list[set[str | None]]:
    """The values of a column in each file. A file that lacks it has none."""
    frames = [file.read_as_given([name]) for file in files]
    return [set(as_text(x[name]).unique()) if name in x else set() for x in frames]


def _parts_files(column: pl.Series, files: Sequence[File]) -> bool:
    if column.n_unique() < 2:
        return False
    a, b = _held(column.name, files)
    return len(a) == len(b) == 1 and a != b and None not in a | b


def _varies(name: str, files: Sequence[File]) -> bool:
    return any(len(values) > 1 for values in _held(name, files))


def _unnamed_sources(ids: pl.Series, files: Sequence[File]) -> pl.Series:
    """By the file that holds each id. If both hold some, the two ends of a pair are taken for the files."""
    a, b = (rows_of(ids, file.ids).is_not_null() for file in files)
    left = a if (a ^ b).all() else pl.int_range(len(ids), eager=True) < len(ids) // 2
    return left.replace_strict({True: "l", False: "r"}, return_dtype=pl.String)


def _of_one_file(
    members: pl.DataFrame, id: str, where: str, file: File, names: Sequence[str] | None
) -> pl.DataFrame:
    """The mentions of the file's own records. It may hold several sources, if they share no id."""
    if names is not None:
        if members.height and not set(names) <= set(members[SOURCE]):
            raise SpecError(f"source_datasets names a source that {where} does not have.")
        members = members.filter(pl.col(SOURCE).is_in(list(names)))
    if members.select(id, SOURCE).n_unique() > members[id].n_unique():
        raise InputError(
            f"{where} has the same ids in several sources. Give both files, or name the source of "
            f"{file.name} in source_datasets."
        )
    return members


def _sources(
    members: pl.DataFrame, id: str, where: str, files: Sequence[File], given: Sequence[str] | None
) -> Sequence[str]:
    """Splink's names for file A and file B: by the ids, then by the values it kept, then by file names."""
    found = sorted(members[SOURCE].unique())
    if given is not None:
        if len(given) != 2 or (found and not set(given) <= set(found)):
            raise SpecError(f"source_datasets must name the sources of a and b, as {where} spells them.")
        return given
    if not found:
        return "a", "b"
    if len(found) != 2:
        raise InputError(
            f"{where} has records of {len(found)} source(s), not two. Name two in source_datasets."
        )
    mentions = {name: members.filter(pl.col(SOURCE) == name) for name in found}
    orders = [list(zip(order, files, strict=True)) for order in itertools.permutations(found)]
    orders = [x for x in orders if not any(rows_of(mentions[n][id], file.ids).has_nulls() for n, file in x)]
    if not orders:
        raise InputError(f"{where} names ids that the files lack, whichever source is file a. Check id.")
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
                "Give their names in source_datasets, with the source of a first."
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
