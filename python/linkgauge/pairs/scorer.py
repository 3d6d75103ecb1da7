"""Weights for the kernel, and the pairs that it keeps."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from linkgauge.base import _core
from linkgauge.base.arrays import (
    Codes,
    ComparedArrays,
    Floats,
    Integers,
    Mask,
    Patterns,
    Rows,
    WeightArguments,
)
from linkgauge.base.limits import KEPT_PAIRS
from linkgauge.pairs.chance import RandomPairs, chance_of_equality, measure_u, rarity
from linkgauge.records.records import Records
from linkgauge.spec.chances import Chances, given_presence


@dataclass(frozen=True)
class Compared:
    """Pairs of rows with their comparison patterns."""

    a: Rows
    b: Rows
    pattern: Codes
    """A row of `patterns`."""
    rarity: Floats
    """What the frequencies of the shared values add to the pattern's weight."""
    patterns: Patterns
    scanned: Integers
    """Per pattern, how many pairs the scan found, before any were left out."""

    def __len__(self) -> int:
        return len(self.a)

    def __getitem__(self, chosen: Mask | Integers | slice) -> "Compared":
        return Compared(
            self.a[chosen],
            self.b[chosen],
            self.pattern[chosen],
            self.rarity[chosen],
            self.patterns,
            self.scanned,
        )


@dataclass(frozen=True)
class Scorer:
    """Fellegi-Sunter weights of every field of a job."""

    records: Records
    chances: tuple[Chances, ...]
    rarities: tuple[Floats, ...]
    """Per field and code."""

    def level_weights(self) -> list[Floats]:
        """Per field and level of a pattern, where "missing" is two levels."""
        return [np.append(weights := each.weights, weights[-1]) for each in self.chances]

    def pattern_weights(self, patterns: Patterns) -> Floats:
        return np.sum([weights[patterns[:, f]] for f, weights in enumerate(self.level_weights())], axis=0)

    def log_u(self, patterns: Patterns) -> Floats:
        """The log chance of each pattern's levels for independent fields, given which are missing."""
        by_level = [np.append(np.log(given_presence(chances.u)), [0, 0]) for chances in self.chances]
        return np.sum([logs[patterns[:, f]] for f, logs in enumerate(by_level)], axis=0)

    def weights(self, kept: Compared) -> Floats:
        return self.pattern_weights(kept.patterns)[kept.pattern] + kept.rarity

    def only(self, fields: Sequence[int], *, frequencies: bool = True) -> "Scorer":
        """The scorer in which all other fields weigh nothing."""
        chances = [x if f in fields else Chances(x.u, x.u) for f, x in enumerate(self.chances)]
        rarities = [
            x if f in fields and frequencies else np.zeros_like(x) for f, x in enumerate(self.rarities)
        ]
        return Scorer(self.records, tuple(chances), tuple(rarities))

    def with_m(self, m: Sequence[Floats]) -> "Scorer":
        chances = [Chances(tuple(new.tolist()), old.u) for old, new in zip(self.chances, m, strict=True)]
        return Scorer(self.records, tuple(chances), self.rarities)

    def published(self, m: Sequence[Floats]) -> "Scorer":
        """The weights that users see and passes cut on: this fitted `m`, unless a comparison pins its own."""
        chances, rarities = [], []
        for field, start, fitted, added in zip(
            self.records.fields, self.chances, m, self.rarities, strict=True
        ):
            own = field.comparison
            if own.m and own.u:
                chances.append(Chances(tuple(own.m), tuple(own.u)))
            else:
                u = given_presence(own.u) if own.u else np.array(start.u)
                best = given_presence(own.m) if own.m else fitted if field.informative else u
                chances.append(Chances(tuple(best.tolist()), tuple(u.tolist())))
            # A pinned u sets the average weight, and frequencies only spread it.
            spread = rarity(field, chance_of_equality(field)) if own.u else added
            rarities.append(spread if own.frequencies else np.zeros_like(spread))
        return Scorer(self.records, tuple(chances), tuple(rarities))

    def for_kernel(self) -> WeightArguments:
        return [(levels.tolist(), x) for levels, x in zip(self.level_weights(), self.rarities, strict=True)]

    def keep(
        self,
        blocking: _core.Blocking,
        threshold: float,
        report: Callable[[int], None] = lambda _done: None,
        exclusive: tuple[bool, bool] = (False, False),
    ) -> Compared:
        """The blocked pairs whose weight reaches the threshold, in order of `a`.

        Where a side's records are `exclusive`, pairs that have a plainly better rival are left out.
        """
        return self._kept(
            self.records.comparer.keep(blocking, self.for_kernel(), threshold, exclusive, KEPT_PAIRS, report)
        )

    def compare(self, a: Rows, b: Rows) -> Compared:
        return self._kept(self.records.comparer.compare(a, b, self.for_kernel()))

    def _kept(self, arrays: ComparedArrays) -> Compared:
        return Compared(*arrays[:4], arrays[4].reshape(-1, len(self.chances)), arrays[5])


def starting_scorer(
    records: Records, sample: RandomPairs, fitted: Mapping[str, Chances], hand_written: bool
) -> Scorer:
    """The weights that decide which pairs are kept: measured u, and an m that is lenient with errors.

    Of chances that were `fitted` before only u counts, so the same pairs are kept again. `hand_written`
    comparisons are taken at their word.
    """
    chances, rarities = [], []
    for f, field in enumerate(records.fields):
        saved = fitted.get(field.label)
        u = np.array(saved.u) if saved else measure_u(field, sample.patterns[:, f], sample.counts)
        pinned = field.comparison.m
        m = u if not field.informative else given_presence(pinned) if pinned else _starting_m(u)
        added = rarity(field, u[0] if len(field.columns) == 1 else chance_of_equality(field))
        if hand_written and f >= records.compared:
            # Only blocked on, so it weighs nothing. Its m still says how many matches the rules lose.
            u, added = m, np.zeros_like(added)
        chances.append(Chances(tuple(m.tolist()), tuple(u.tolist())))
        rarities.append(added)
    scorer = Scorer(records, tuple(chances), tuple(rarities))
    return scorer.published([np.array(x.m) for x in chances]) if hand_written else scorer


def _starting_m(u: Floats) -> Floats:
    """About .85 equal, .10 near and .05 different; nearer to certain where chance agreement is common."""
    near = len(u) - 2
    erring = np.array([*[0.1 / max(near, 1)] * near, 0.05 if near else 0.1]) * (1 - u[0])
    return np.append(1 - erring.sum(), erring)
