"""Says whether an extract is worse than its source was at the last fit."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import TypeAlias

import numpy as np

from linkgauge.base.arrays import Floats, Integers, Mask
from linkgauge.base.warnings import QualityWarning
from linkgauge.register.coded import Coded
from linkgauge.spec.comparisons import Comparison

Share: TypeAlias = tuple[float, int]
"""A share, and how many it is a share of."""
LINKED, HELD, LASTING, CONTEXT = 0.1, 0.1, 0.05, 0.25
"""How far each share must fall, beyond chance. Context agrees less as people move."""
FALSE_ALARM = 0.001
"""The chance of one for a sound extract, over all its shares."""


@dataclass(frozen=True)
class Shares:
    """Of some records of one source."""

    linked: Share
    held: Mapping[str, Share]
    """Per field, of the records that have a value."""
    equal: Mapping[str, Share]
    """Per field, of their links that agree in it. The links of one unit err together, so they count once."""


def shares_of(records: Coded, linked: Mask, ends: tuple[Coded, Coded], unit: Integers) -> Shares:
    """`linked` is per record that could have a partner. `ends` and `unit` are per link."""
    held, equal = {}, {}
    for label in records.widths:
        x, y = (end.of(label)[:, 0] for end in ends)
        both = (x > 0) & (y > 0)
        links, agreeing = np.bincount(unit[both]), np.bincount(unit[both], x[both] == y[both])
        held[label], equal[label] = (
            _share(records.of(label)[:, 0] > 0),
            _share(agreeing[links > 0] / links[links > 0]),
        )
    return Shares(_share(linked), held, equal)


def _share(values: Mask | Floats) -> Share:
    return float(values.sum() / max(len(values), 1)), len(values)


def drift(
    name: str, now: Shares, before: Sequence[Shares], comparisons: Mapping[str, Comparison], *, own: bool
) -> Iterator[QualityWarning]:
    """A source that has no shares of its `own` must agree as well as the worst of the others."""
    tests = [("were linked", now.linked, [x.linked for x in before], LINKED)] * own
    for label, comparison in comparisons.items():
        tests += [(f"have {label!r}", now.held[label], [x.held[label] for x in before], HELD)] * own
        margin = LASTING if comparison.role in ("own", "family") else CONTEXT
        tests.append(
            (
                f"agree with their links in {label!r}",
                now.equal[label],
                [x.equal[label] for x in before],
                margin,
            )
        )
    by_chance = NormalDist().inv_cdf(1 - FALSE_ALARM / len(tests))
    for what, (share, count), usual, margin in tests:
        was, of = min((x for x in usual if x[1]), default=(0, 0))
        if count and of:
            both = (was * of + share * count) / (of + count)
            error = math.sqrt(both * (1 - both) * (1 / count + 1 / of))
            if was - share > margin + by_chance * error:
                text = f"In an extract of {name!r}, {share:.0%} of the records {what}, against {was:.0%}"
                yield QualityWarning("drift", f"{text} at the last fit. Mend it if it is wrong, and refit.")
