"""Likely matches, found without a model: pairs that alone share a key of several telling fields.

They show how two files code a field, and how far apart a unit's numbers lie. Some are wrong, so whatever
reads them sets them against random pairs.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from linkgauge.base.arrays import Codes, Rows

FEWEST = 20
"""Fewer likely matches show nothing."""
SAMPLED_RECORDS = 20_000
KEY_FIELDS, CHANCE_PARTNERS = 3, 0.02
"""A key has this many fields, and more until a record expects so few partners by chance."""


def likely_matches(columns: Sequence[Codes], sizes: Sequence[int]) -> tuple[Rows, Rows]:
    """From the codes of some fields, in files of these sizes. The second rows are in the last file."""
    last = sum(sizes[:-1])
    usable = {at: x for at, column in enumerate(columns) if (x := _chance(column, last)) is not None}
    order = sorted(usable, key=usable.__getitem__)
    partners = max(sizes) * np.cumprod([usable[at] for at in order])
    key = order[: max(KEY_FIELDS, int((partners > CHANCE_PARTNERS).sum()) + 1)]
    if not key:
        return np.zeros(0, np.uint32), np.zeros(0, np.uint32)
    rows = np.flatnonzero(columns[key[0]] % (min(sizes) // SAMPLED_RECORDS + 1) == 0).astype(np.uint32)
    table = pl.DataFrame({str(at): columns[at][rows] for at in key})
    pairs = (
        table.with_columns(row=rows)
        .filter(pl.min_horizontal(table.columns) > 0)
        .group_by(table.columns)
        .agg(pl.len(), a=pl.min("row"), b=pl.max("row"))
        .filter(pl.col("len") == 2, (pl.col("a") < last) | (not last), pl.col("b") >= last)
        .sort("a")
    )
    return pairs["a"].to_numpy(), pairs["b"].to_numpy()


def _chance(column: Codes, last: int) -> float | None:
    """That two records agree on it. None if it is mostly missing, or its values seldom recur."""
    a, b = (
        np.bincount(x, minlength=int(column.max(initial=0)) + 1)[1:]
        for x in (column[: last or None], column[last:])
    )
    if 2 * min(a.sum() / max(last or len(column), 1), b.sum() / max(len(column) - last, 1)) < 1:
        return None
    others = b - (not last)
    recurring = max(a[others > 0].sum() / a.sum(), b[a > (not last)].sum() / b.sum())
    return float(a.astype(float) @ others / a.sum() / b.sum()) if recurring > 0.05 else None


def agreement_beyond_chance(x: Codes, y: Codes) -> float | None:
    """Cohen's kappa of the two values of likely matches. None if too few have both."""
    x, y = x[(x > 0) & (y > 0)], y[(x > 0) & (y > 0)]
    if len(x) < FEWEST:
        return None
    size = int(max(x.max(), y.max())) + 1
    chance = float(np.bincount(x, minlength=size) @ np.bincount(y, minlength=size)) / len(x) ** 2
    return (float((x == y).mean()) - chance) / max(1 - chance, 1e-9)
