"""Refuses decisions that cannot all be true, and names them."""

from collections.abc import Callable

import numpy as np
import polars as pl

from linkgauge.base import _core
from linkgauge.base.arrays import Bits
from linkgauge.base.errors import InputError

MOST_NAMED = 6
Naming = Callable[[pl.DataFrame], pl.DataFrame]


def check_pairs(verdicts: pl.DataFrame, exclusive: tuple[bool, bool], named: Naming) -> None:
    if (conflicts := verdicts.filter("conflict")).height:
        raise InputError(
            f"Reviewers disagree on {conflicts.height:,} of the pairs: {_listed(conflicts, named)}. "
            "Settle the conflicts of the review first."
        )
    accepted = verdicts.filter("match")
    for end in (end for end, one in zip("ab", exclusive, strict=True) if one):
        if (twice := accepted.filter(pl.col(end).is_duplicated())).height:
            raise InputError(
                "These accepted pairs share a record, which can have only one partner: "
                f"{_listed(twice.filter(pl.col(end) == twice[end][0]), named)}. "
                "Keep one, or change cardinality."
            )


def check_units(verdicts: pl.DataFrame, places: Bits, named: Naming) -> None:
    """`places` has, per record, a bit for its source if that is unique."""
    accepted = verdicts.filter("match")
    unit = _core.components(len(places), accepted["a"].to_numpy(), accepted["b"].to_numpy())
    of_a, of_b = (pl.Series(unit[verdicts[end].to_numpy()]) for end in "ab")
    if (rejected := verdicts.filter(~pl.col("match") & (of_a == of_b))).height:
        a, b = rejected.row(0)[:2]
        raise InputError(
            f"The pair {_listed(rejected.head(1), named)} is rejected, but these accepted pairs join its "
            f"records: {_listed(_chain(accepted, a, b), named)}. Change one of the decisions."
        )
    rows = np.union1d(accepted["a"], accepted["b"])
    held = pl.DataFrame({"row": rows, "unit": unit[rows], "place": places[rows]}).filter(pl.col("place") > 0)
    if (twice := held.filter(pl.struct("unit", "place").is_duplicated()).sort("unit", "place")).height:
        raise InputError(
            "These accepted pairs join two records of a unique source: "
            f"{_listed(_chain(accepted, *twice['row'][:2]), named)}. Change one of the decisions."
        )


def _chain(accepted: pl.DataFrame, first: int, last: int) -> pl.DataFrame:
    """The fewest accepted pairs that lead from one record to another."""
    from scipy.sparse import coo_array, csgraph

    a, b = (accepted[end].to_numpy().astype(np.int32) for end in "ab")
    graph = coo_array((np.ones(len(a)), (a, b)), shape=(b.max() + 1,) * 2)
    before, steps = csgraph.breadth_first_order(graph, first, directed=False)[1], []
    while last != first:
        steps.append(sorted((last, last := int(before[last]))))
    return pl.DataFrame(steps[::-1], {"a": pl.UInt32, "b": pl.UInt32}, orient="row")


def _listed(pairs: pl.DataFrame, named: Naming) -> str:
    names = named(pairs.select("a", "b").head(MOST_NAMED))
    half = names.width // 2
    listed = [f"({' '.join(map(str, row[:half]))}, {' '.join(map(str, row[half:]))})" for row in names.rows()]
    return ", ".join(listed) + ", and more" * (pairs.height > MOST_NAMED)
