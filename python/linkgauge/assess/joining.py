"""Puts the user's own columns beside the links."""

from collections.abc import Collection

import numpy as np
import polars as pl

from linkgauge.api.result import Result
from linkgauge.base.errors import InputError
from linkgauge.pairs.search import Job, stamp
from linkgauge.records.encode import encode
from linkgauge.tables.read import read_table


def joined(result: Result) -> pl.DataFrame:
    job = result.fit.job
    _check_unchanged(job)
    files = job.encoded.files
    frames = [read_table(x.source, name=x.spec.name, columns=None, encoding=job.spec.encoding) for x in files]
    if len(files) == 1:
        table = result.clusters.select("cluster")
        return _beside(table, frames[0], "_record", ())
    table, shared = result.links, set(frames[0].columns) & set(frames[1].columns)
    for side, file, frame in zip("ab", files, frames, strict=True):
        # A column that is called id is already there, as id_a or id_b.
        own = (
            frame.drop("id", strict=False) if file.spec.id == "id" and "id" not in file.spec.derive else frame
        )
        if own.width:
            table = _beside(table, own[result.linked_pairs[side]], f"_{side}", shared)
    return table


def _beside(table: pl.DataFrame, records: pl.DataFrame, suffix: str, shared: Collection[str]) -> pl.DataFrame:
    taken, names = {*table.columns, *records.columns}, {}
    for name in records.columns:
        if name in shared or name in table.columns:
            names[name] = name
            while names[name] in taken:
                names[name] += suffix
            taken.add(names[name])
    return table.hstack(records.rename(names))


def _check_unchanged(job: Job) -> None:
    """A file is known by its size and time. A table in memory has neither, so it is encoded again."""
    before = job.encoded
    changed = [file for file, was in zip(before.files, job.stamps, strict=True) if stamp(file.source) != was]
    if not changed and None in job.stamps:
        now = encode([file.source for file in before.files], job.spec)
        changed = [
            old
            for side, (old, new) in enumerate(zip(before.files, now.files, strict=True))
            if not old.ids.equals(new.ids)
            or not np.array_equal(before.codes[before.rows(side)], now.codes[now.rows(side)])
        ]
        fields = zip(before.fields, now.fields, strict=True)
        if not changed and not all(
            old.dictionary.values.equals(new.dictionary.values) for old, new in fields
        ):
            changed = list(before.files)
    if changed:
        names = " or ".join(file.name for file in changed)
        raise InputError(f"{names} has changed since the job read it. Run the job again.")
