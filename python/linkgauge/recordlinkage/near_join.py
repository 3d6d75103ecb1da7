"""Pairs of rows that are near in enough columns, found without holding the pairs that are not.

In each column a pair is near, far or missing. The search tries these cases column by column. It carries
rows and a key that paired rows share, so pairs are only made at the end, and each under one set of cases.
"""

from collections.abc import Iterator

import numpy as np

from linkgauge.base.arrays import Integers, Mask
from linkgauge.recordlinkage.joins import combined, join_in_parts

Cases = tuple[bool | None, ...]
"""For each column so far: True if near, False if far and None if missing."""


class NearJoin:
    """`ranks` has, per column, the rank of A's `split` rows and then of B's rows; -1 is missing."""

    def __init__(self, ranks: list[Integers], reaches: list[int], split: int, earlier_only: bool) -> None:
        # The columns that tell most rows apart go first, and leave few rows for the others.
        self.columns = sorted(
            zip(ranks, reaches, strict=True), key=lambda c: -c[0].max(initial=0) / (2 * c[1] + 1)
        )
        self.split, self.size = split, len(ranks[0])
        rows = np.arange(self.size)
        # A row of A pairs only with rows of B that have a lower turn.
        self.turn = np.where(rows < split, rows, rows - split) if earlier_only else -rows

    def pairs(self, nulls: int, misses: int) -> tuple[Integers, Integers]:
        """The rows of A and B, in order, that fail in at most `misses` columns once `nulls` are excused."""
        none = np.zeros(0, np.int64)
        found = np.concatenate(
            [none, *self._search(np.arange(self.size), np.zeros(self.size, np.int64), (), nulls, misses)]
        )
        found.sort()
        return np.divmod(found, self.size)

    def _search(
        self, rows: Integers, keys: Integers, cases: Cases, nulls: int, misses: int
    ) -> Iterator[Integers]:
        kept = self._has_partner(rows, keys)
        rows, keys = rows[kept], keys[kept]
        if not len(rows):
            return
        if len(self.columns) - len(cases) <= misses:  # The other columns cannot rule a pair out.
            yield from self._checked(rows, keys, cases)
            return
        ranks, reach = self.columns[len(cases)]
        rank, in_b = ranks[rows], rows >= self.split
        missing = rank < 0
        # However wide a window is, it lies across two cells of this width: one at each of its ends.
        for end in {0, 2 * reach}:
            cells = np.where(missing, -1, (rank + np.where(in_b, reach, end)) // max(2 * reach, 1))
            yield from self._search(rows, combined(keys, cells), (*cases, True), nulls, misses)
        if misses:
            yield from self._search(rows, np.where(missing, -1, keys), (*cases, False), nulls, misses - 1)
        if nulls or misses:
            spare = (nulls - 1, misses) if nulls else (0, misses - 1)
            for usable in in_b | missing, in_b == missing:  # Missing in A; then in B alone.
                yield from self._search(rows, np.where(usable, keys, -1), (*cases, None), *spare)

    def _has_partner(self, rows: Integers, keys: Integers) -> Mask:
        turn, in_b = self.turn[rows], rows >= self.split
        slots = keys.max(initial=0) + 2  # The last is for the key -1.
        last_a, first_b = np.full(slots, -self.size), np.full(slots, self.size)
        np.maximum.at(last_a, keys[~in_b], turn[~in_b])
        np.minimum.at(first_b, keys[in_b], turn[in_b])
        return (keys >= 0) & np.where(in_b, turn < last_a[keys], turn > first_b[keys])

    def _checked(self, rows: Integers, keys: Integers, cases: Cases) -> Iterator[Integers]:
        """Keys only narrow the search. This keeps the pairs that truly fit `cases`, each as one number."""
        count = np.searchsorted(rows, self.split)
        for i, j in join_in_parts(keys[:count], keys[count:]):
            a, b = rows[i], rows[count:][j]
            fits = self.turn[a] > self.turn[b]
            for (ranks, reach), near in zip(self.columns, cases, strict=False):
                if near is not None:
                    fits &= (abs(ranks[a] - ranks[b]) <= reach) == near
            yield a[fits] * self.size + b[fits] - self.split
