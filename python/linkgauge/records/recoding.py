"""Translates the codes of a field that two files write differently, such as 1 and 2 for M and F."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from linkgauge.base.arrays import Codes
from linkgauge.records.likely import FEWEST, agreement_beyond_chance

MOST_CODES = 100
FEWEST_TO_DOUBT = 3
LEAST_AGREEMENT = 0.6
"""Beyond chance. With less, the two columns may not mean the same."""


def translation(x: Codes, y: Codes) -> dict[int, int]:
    """From the codes in `y` to those that likely matches have in `x`. Empty if none is needed or found."""
    table = pl.DataFrame({"x": x, "y": y}).filter(pl.min_horizontal("x", "y") > 0)
    if max(table["x"].n_unique(), table["y"].n_unique()) > min(MOST_CODES, table.height / 5):
        return {}
    cells, count = table.group_by("x", "y").len(), pl.col("len")
    # Each is the other's usual partner, so that a finer coding is not folded into a coarser one.
    usual = cells.filter(count > 1, *(2 * count > count.sum().over(side) for side in "xy"))
    found: dict[int, int] = dict(usual.select("y", "x").rows())
    before = agreement_beyond_chance(x, y) or 0
    after = agreement_beyond_chance(x, translated(y, found)) or 0
    translates = usual["len"].sum() > LEAST_AGREEMENT * table.height and after > max(
        LEAST_AGREEMENT, before + 0.2
    )
    return found if translates else {}


def contradict(x: Codes, y: Codes) -> bool:
    """Whether likely matches, though too few to translate a field, nearly all differ in it."""
    differ = (x != y)[(x > 0) & (y > 0)]
    return bool(FEWEST_TO_DOUBT <= len(differ) < FEWEST and differ.mean() > LEAST_AGREEMENT)


def translated(codes: Codes, found: Mapping[int, int]) -> Codes:
    """A code that has no translation means nothing in the other file, so it becomes missing."""
    size = max([int(codes.max(initial=0)), *found]) + 1
    mapping = np.zeros(size, np.uint32)
    mapping[list(found)] = list(found.values())
    return mapping[codes]
