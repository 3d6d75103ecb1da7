"""Links as a graph: at most one link per record, and connected groups."""

from itertools import pairwise

import numpy as np
import pandas as pd

from linkgauge.base import _core, validate
from linkgauge.recordlinkage.pair_codes import from_codes, require_pairs, select, shared_numbers

__all__ = ["ConnectedComponents", "OneToManyLinking", "OneToOneLinking"]


class OneToOneLinking:
    """Takes links in their order, skipping those that would use a record of either file again."""

    def __init__(self, method: str = "greedy") -> None:
        self.method = method

    def _compute_greedy(self, links: pd.MultiIndex) -> pd.MultiIndex:
        a, b = (codes.astype(np.uint32) + np.uint32(1) for codes in links.codes)
        kept = _core.assign_greedy(a, b, np.arange(len(links), 0, -1, dtype=float), (True, True), 0)
        return from_codes(links.levels, links.codes[0][kept], links.codes[1][kept])

    def compute(self, links: pd.MultiIndex) -> pd.MultiIndex:
        require_pairs("links", links, TypeError)
        validate.choice("method", self.method, ["greedy"])
        return self._compute_greedy(links)


class OneToManyLinking(OneToOneLinking):
    """Keeps the first link of each record of one file: A if `level` is 0, and B if it is 1."""

    def __init__(self, level: int = 0, method: str = "greedy") -> None:
        super().__init__(method)
        self.level = level

    def _compute_greedy(self, links: pd.MultiIndex) -> pd.MultiIndex:
        level = links.names.index(self.level) if isinstance(self.level, str) else self.level
        return select(links, ~pd.Index(links.codes[level], copy=False).duplicated())


class ConnectedComponents:
    """Splits links into groups that share no record. A label means one record, on whichever side it is."""

    def compute(self, links: pd.MultiIndex) -> list[pd.MultiIndex]:
        """The links of each group, in their order. A link that repeats, either way round, is given once."""
        *numbers, count = shared_numbers(*require_pairs("links", links, TypeError).levels)
        a, b = (number[codes] for number, codes in zip(numbers, links.codes, strict=True))
        distinct = np.flatnonzero(~pd.Index(np.minimum(a, b) * count + np.maximum(a, b)).duplicated())
        component = _core.components(count, a.astype(np.uint32), b.astype(np.uint32))
        groups = pd.factorize(component[a[distinct]])[0]
        ordered = links[distinct[np.argsort(groups, kind="stable")]].set_names([None, None])
        return [ordered[start:end] for start, end in pairwise([0, *np.cumsum(np.bincount(groups))])]
