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
from linkgauge.pairs.chance import RandomPairs, measure_u, rarity, usual_rarity
from linkgauge.records.field import Field
from linkgauge.records.kernel import check_readable
from linkgauge.records.records import Records
from linkgauge.spec.chances import LEAST_CHANCE, Chances, given_presence
from linkgauge.spec.kinds import SWAPPED, Conditions, Identifier
from linkgauge.spec.levels import KindLevel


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
    usual_rarities: tuple[tuple[float | None, ...], ...]
    """Per field, as in `Chances`."""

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
        return Scorer(self.records, tuple(chances), tuple(rarities), self.usual_rarities)

    def with_m(self, m: Sequence[Floats]) -> "Scorer":
        chances = [Chances(tuple(new.tolist()), old.u) for old, new in zip(self.chances, m, strict=True)]
        return Scorer(self.records, tuple(chances), self.rarities, self.usual_rarities)

    def published(self, m: Sequence[Floats]) -> "Scorer":
        """The weights that users see and passes cut on: this fitted `m`, unless a comparison pins its own."""
        chances, rarities, usual = [], [], list(self.usual_rarities)
        for f, (field, start, fitted, added) in enumerate(
            zip(self.records.fields, self.chances, m, self.rarities, strict=True)
        ):
            own = field.comparison
            if own.m and own.u:
                chances.append(Chances(tuple(own.m), tuple(own.u)))
            else:
                u = given_presence(own.u) if own.u else np.array(start.u)
                best = given_presence(own.m) if own.m else fitted if field.informative else u
                chances.append(Chances(tuple(best.tolist()), tuple(u.tolist())))
            if isinstance(own, Conditions):
                spread, usual[f] = _stated_rarities(field, own, self.records.codes)
            else:
                # A pinned u sets the average weight, and frequencies only spread it.
                spread = rarity(field, field.chance_of_equality) if own.u else added
            rarities.append(spread if own.frequencies else np.zeros_like(spread))
        return Scorer(self.records, tuple(chances), tuple(rarities), tuple(usual))

    def for_kernel(self) -> WeightArguments:
        fields = zip(self.level_weights(), self.rarities, self.usual_rarities, strict=True)
        return [(levels.tolist(), x, usual if x.any() else ()) for levels, x, usual in fields]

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
    chances, rarities, usual = [], [], []
    for f, field in enumerate(records.fields):
        if isinstance(field.comparison, Conditions):
            check_readable(field, field.comparison, records.codes)
        saved = fitted.get(field.label)
        u = np.array(saved.u) if saved else measure_u(field, sample.patterns[:, f], sample.counts)
        pinned = field.comparison.m
        m = u if not field.informative else given_presence(pinned) if pinned else _starting_m(field, u)
        added = rarity(field, u[0] if len(field.columns) == 1 else field.chance_of_equality)
        if hand_written and f >= records.compared:
            # Only blocked on, so it weighs nothing. Its m still says how many matches the rules lose.
            u, added = m, np.zeros_like(added)
        chances.append(Chances(tuple(m.tolist()), tuple(u.tolist())))
        rarities.append(added)
        usual.append(saved.usual_rarity if saved else usual_rarity(records, f, chances[-1], added, sample))
    scorer = Scorer(records, tuple(chances), tuple(rarities), tuple(usual))
    return scorer.published([np.array(x.m) for x in chances]) if hand_written else scorer


def _stated_rarities(field: Field, own: Conditions, codes: Codes) -> tuple[Floats, tuple[float, ...]]:
    """What each code adds as the field's own value, and then at each level in turn.

    The usual rarities only bound the scan, which expects no level to add more than a rarity less its own.
    """
    tables = np.zeros((len(own.levels) + 1, field.counts.shape[1]), np.float32)
    for table, level in zip(tables[1:], own.levels, strict=True):
        if given := level.frequency:
            held = np.bincount(codes[:, field.columns[given.column]], minlength=len(table))[1:]
            share = np.maximum(np.maximum(held, 1) / max(held.sum(), 1), given.least_share)
            table[1:] = given.power * np.log(max(given.u, LEAST_CHANCE) / share)
    if (first := own.levels[0].frequency) and first.column == 0:
        tables[0] = tables[1]
    return tables.ravel(), tuple((tables[0].min() - tables[1:].max(axis=1)).tolist())


def _starting_m(field: Field, u: Floats) -> Floats:
    """About .85 equal, .10 near and .05 different; nearer to certain where chance agreement is common.

    A level that needs a special value, such as an initial, is as common as those values allow.
    """
    comparison, most, partial = field.comparison, np.ones(len(u) - 2), np.zeros(len(u) - 2)
    for at, level in enumerate(comparison.tests[1:]):
        if isinstance(level, KindLevel) and level.tags:
            a, b = field.share_seeking(level.tags)[[0, -1]]
            most[at], partial[at] = (0, a + b - 2 * a * b) if level.partial else (a + b, 0)
        elif level == SWAPPED:
            most[at] = 0.01
    shares = np.minimum(most, 0.1 / max(int((most > 0.01).sum()), 1))
    different = 0.02 if isinstance(comparison, Identifier) else 0.05
    if not len(shares) or comparison.role == "context":
        shares, different = shares / 2, 0.1
    erring = np.append(shares, different) * (1 - u[0])
    if comparison.placeholders:
        # Where most strangers come near, as births of one year do, few errors fall beyond.
        erring[-1] *= min(2 * u[-1] / max(1 - u[0], LEAST_CHANCE), 1)
    # Partial values take their share from the equal ones. No level starts as evidence against.
    erring[:-1] = np.where(
        most < 1, np.maximum(erring[:-1] + partial * (1 - erring.sum()), u[1:-1] * (most == 0)), erring[:-1]
    )
    m = np.append(max(1 - erring.sum(), 0.05), np.maximum(erring, LEAST_CHANCE))
    return m if abs(m.sum() - 1) < 1e-9 else m / m.sum()
