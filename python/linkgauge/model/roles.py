"""Which fields say who a unit is, and which may change under it."""

import math
from dataclasses import dataclass

import numpy as np

from linkgauge.base.arrays import Mask
from linkgauge.model.constants import LEAST_CROWD, SINGLES_OUT, TINY
from linkgauge.pairs.pairs import Pairs


@dataclass(frozen=True, eq=False)
class Roles:
    own: Mask
    context: Mask
    guessed: Mask
    """Of unknown role, and taken to be lasting."""
    spare: Mask
    """Of unknown role, and taken to be context."""
    witness: float
    """The log chance of agreeing below which own fields are a witness."""


def roles_of(pairs: Pairs) -> Roles:
    """A field of unknown role is context if the known ones can do without it. Else a spelt one is own."""
    roles, reads = np.array([[x.comparison.role, x.comparison.reads] for x in pairs.records.fields]).T
    equal, count = np.log([x.u[0] + TINY for x in pairs.scorer.chances]), pairs.records.largest
    unknown, own = roles == "unknown", roles == "own"
    spare = own.any() and equal @ (own | (roles == "family")) < SINGLES_OUT / 2 - math.log(count)
    guessed = unknown & (not spare)
    return Roles(
        own | (guessed & np.isin(reads, ["name", "words", "date"])),
        (roles == "context") | (unknown & ~guessed),
        guessed,
        unknown & ~guessed,
        SINGLES_OUT - math.log(count if any(pairs.exclusive) else max(count, LEAST_CROWD)),
    )
