"""Puts the user's own columns beside the links."""

from collections.abc import Collection

import polars as pl

from linkgauge.linkage.linkage import Linkage
from linkgauge.linkage.many import ManyLinkage
from linkgauge.tables.memory import stacked


def joined(linkage: Linkage) -> pl.DataFrame:
    if isinstance(linkage, ManyLinkage):
        return _stacked(linkage)
    files = linkage.job.records.files
    frames = [file.read_as_given() for file in files]
    if linkage.one_file:
        table = linkage.clusters.select("cluster")
        return _beside(table, frames[0], "_record", ())
    table, shared = linkage.links, set(frames[0].columns) & set(frames[1].columns)
    for side, file, frame in zip("ab", files, frames, strict=True):
        # A column that is called id is already there, as id_a or id_b.
        own = (
            frame.drop("id", strict=False) if file.spec.id == "id" and "id" not in file.spec.derive else frame
        )
        if own.width:
            table = _beside(table, own[linkage.linked[side]], f"_{side}", shared)
    return table


def _stacked(linkage: ManyLinkage) -> pl.DataFrame:
    records = stacked([file.read_as_given() for file in linkage.files])
    return _beside(linkage.clusters.drop("id"), records, "_record", ())


def _beside(table: pl.DataFrame, records: pl.DataFrame, suffix: str, shared: Collection[str]) -> pl.DataFrame:
    taken, names = {*table.columns, *records.columns}, {}
    for name in records.columns:
        if name in shared or name in table.columns:
            names[name] = name
            while names[name] in taken:
                names[name] += suffix
            taken.add(names[name])
    return table.hstack(records.rename(names))
