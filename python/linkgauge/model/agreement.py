"""How the fields of a true match agree: m-probabilities, joined in a Chow-Liu tree.

Fields of a match do not err independently: a move changes every part of an address at once. Each field
therefore depends on at most one other, its parent, and the tree keeps the strongest such dependencies.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from linkgauge.base.arrays import Floats, Patterns
from linkgauge.pairs.chance import draw_levels

PSEUDO_PAIRS = 10.0
"""How many matches the starting m is worth, so that a level that no match shows keeps a finite weight."""


@dataclass(frozen=True)
class Dependency:
    parent: int
    child: int
    table: Floats
    """A row per level of the parent: the chance of each level of the child."""


@dataclass(frozen=True)
class Agreement:
    m: tuple[Floats, ...]
    """Per field, the chance of each level and of "different", given that both values are present."""
    dependencies: tuple[Dependency, ...] = ()
    """Parents before their children."""

    def log_chance(self, patterns: Patterns) -> Floats:
        """Of each pattern's levels, summing over those of its missing fields."""
        dependent = {f for dependency in self.dependencies for f in (dependency.parent, dependency.child)}
        below = {f: _indicators(patterns[:, f], len(self.m[f]), missing=1.0) for f in dependent}
        for dependency in reversed(self.dependencies):
            below[dependency.parent] *= below.pop(dependency.child) @ dependency.table.T
        roots = [np.log(np.maximum(below[f] @ self.m[f], 1e-300)) for f in sorted(below)]
        alone = [
            np.log(np.append(m, [1, 1]))[patterns[:, f]] for f, m in enumerate(self.m) if f not in dependent
        ]
        return np.sum(roots + alone, axis=0)

    def draw(self, count: int, rng: np.random.Generator) -> Patterns:
        levels = draw_levels(self.m, count, rng)
        for dependency in self.dependencies:
            bounds = dependency.table.cumsum(axis=1)[levels[:, dependency.parent], :-1]
            levels[:, dependency.child] = (rng.random((count, 1)) > bounds).sum(axis=1)
        return levels


def fit_agreement(patterns: Patterns, matches: Floats, start: Agreement, pinned: Sequence[bool]) -> Agreement:
    """From the expected number of matches in each pattern. Pinned fields keep their m, and stand alone."""
    shown = np.hstack([_indicators(patterns[:, f], len(m), missing=0.0) for f, m in enumerate(start.m)])
    together = (shown * matches[:, None]).T @ shown
    spans = [slice(*ends) for ends in itertools.pairwise(np.cumsum([0, *map(len, start.m)]))]
    m = tuple(
        prior if fixed else _shares(together.diagonal()[span] + PSEUDO_PAIRS * prior)
        for prior, fixed, span in zip(start.m, pinned, spans, strict=True)
    )
    free = [f for f, fixed in enumerate(pinned) if not fixed]
    gains = np.zeros((len(m), len(m)))
    for f, g in itertools.combinations(free, 2):
        gains[f, g] = gains[g, f] = _gain(together[spans[f], spans[g]])
    dependencies = [
        Dependency(f, g, _shares(together[spans[f], spans[g]] + PSEUDO_PAIRS * m[g]))
        for f, g in _heaviest_forest(gains)
    ]
    return Agreement(m, tuple(dependencies))


def _indicators(levels: Patterns, count: int, *, missing: float) -> Floats:
    return np.vstack([np.eye(count), np.full((2, count), missing)]).take(levels, axis=0)


def _shares(counts: Floats) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)


def _gain(counts: Floats) -> float:
    """The log-likelihood that a dependency gains, less Akaike's penalty for its parameters."""
    counts = counts + 1e-9
    independent = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return float((counts * np.log(counts / independent)).sum()) - (len(counts) - 1) * (counts.shape[1] - 1)


def _heaviest_forest(gains: Floats) -> list[tuple[int, int]]:
    """Prim's algorithm, keeping only the edges that gain something."""
    inside, edges = [0], []
    outside = list(range(1, len(gains)))
    while outside:
        reach = gains[np.ix_(inside, outside)]
        row, column = np.unravel_index(reach.argmax(), reach.shape)
        if reach[row, column] > 0:
            edges.append((inside[row], outside[column]))
        inside.append(outside.pop(column))
    return edges
