"""Finds the keys that link two files at a target precision."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from linkgauge.base import validate
from linkgauge.base.errors import SpecError
from linkgauge.base.threads import using_threads
from linkgauge.estimators.key_ranking import rank_keys
from linkgauge.linkage.choosing import by_other_passes
from linkgauge.linkage.key_parts import KeyParts
from linkgauge.linkage.linkage import Linkage
from linkgauge.spec.passes import KeyPass


@dataclass(frozen=True, eq=False, repr=False)
class KeySearch:
    table: pl.DataFrame
    """Every key in ranked order: `key`, `chosen`, and the columns of `Result.passes`."""
    nested: tuple[tuple[str, str], ...]
    """Pairs of a field and a coarser one that it implies. No key holds both."""

    @property
    def passes(self) -> list[KeyPass]:
        """The chosen keys in order, ready for `passes=`."""
        return [KeyPass(key) for key in self.table.filter("chosen")["key"].to_list()]

    def __repr__(self) -> str:
        chosen = self.table.filter("chosen")
        if not (links := chosen["links"].sum()):
            return f"None of {self.table.height:,} keys makes links at that precision."
        return (
            f"{chosen.height:,} of {self.table.height:,} keys make {links:,} links "
            f"at an estimated precision of {chosen['cumulative_precision'][-1]:.1%}."
        )


def search_keys_of(
    linkage: Linkage, fields: Sequence[str] | None, sizes: Sequence[int], target: float
) -> KeySearch:
    job, spec, target = linkage.job, linkage.job.spec, validate.share("min_precision", target)
    if not all(spec.exclusive):
        raise SpecError("Keys link two files one to one, so a search needs such a job.")
    names = validate.names("fields", list(job.records.compare) if fields is None else fields)
    with using_threads(spec.threads):
        files = KeyParts(job, names)
    chances, (rows_a, rows_b) = {name: part.chances for name, part in files.parts.items()}, files.rows
    keys = rank_keys(chances, rows_a=rows_a, rows_b=rows_b, d=files.d, sizes=sizes, nested=files.nested)
    if keys.is_empty():
        raise SpecError("Every key of these sizes holds a field that another implies. Allow smaller keys.")
    passes = by_other_passes(job, [KeyPass(key) for key in keys["key"].to_list()]).tables["passes"]
    fallen = (pl.col("cumulative_precision") < target).fill_null(False).cum_sum() > 0
    return KeySearch(
        keys.select("key").hstack(passes.select(~fallen.alias("chosen"), pl.all())), tuple(files.nested)
    )
