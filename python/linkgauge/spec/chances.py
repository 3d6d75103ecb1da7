"""The m and u probabilities of a comparison."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from linkgauge.base.arrays import Floats

LEAST_CHANCE = 1e-12


@dataclass(frozen=True)
class Chances:
    """Of each level of one field and of "different", for a match and for a non-match. The rest is missing."""

    m: tuple[float, ...]
    u: tuple[float, ...]
    usual_rarity: tuple[float | None, ...] = ()
    """Per near level at which a rare value weighs more: the rarity that earns the level's own weight."""

    @property
    def weights(self) -> Floats:
        """ln(m / u) of each level, of "different", and of "missing", which is 0 unless both leave room."""
        rest = (1 - sum(self.m), 1 - sum(self.u))
        missing = rest if min(rest) > 1e-6 else (1.0, 1.0)
        chances = np.array([[*self.m, missing[0]], [*self.u, missing[1]]])
        m, u = np.where(chances > 0, chances, LEAST_CHANCE)
        return np.log(m) - np.log(u)


def given_presence(chances: Sequence[float]) -> Floats:
    """Chances of the levels, given that both values are present."""
    positive = np.maximum(chances, LEAST_CHANCE)
    return positive / positive.sum()
