"""Which fields say who a unit is, and which may change under it."""

import math
from dataclasses import dataclass

import numpy as np

from linkgauge.base.arrays import Mask
from linkgauge.pairs.pairs import Pairs

SINGLES_OUT = 4.0
"""How far, as a log, evidence may fall short of singling out one record and still be a witness."""
LEAST_CROWD = 100_000
"""Where no rival partner can show that a son is not his father, a witness must hold among this many."""


@dataclass(frozen=True, eq=False)
class Roles:
    own: Mask
    context: Mask
    guessed: Mask
    """Of unknown role, and taken to be lasting."""
    witness: float
    """The log chance of agreeing below which own fields are a witness."""


def roles_of(pairs: Pairs) -> Roles:
    """A field of unknown role is context if the known ones can do without it. Else a spelt one is own."""
    roles, reads = np.array([[x.comparison.role, x.comparison.reads] for x in pairs.records.fields]).T
    equal, count = np.log([x.u[0] + 1e-300 for x in pairs.scorer.chances]), pairs.records.largest
    unknown, own = roles == "unknown", roles == "own"
    spare = own.any() and equal @ (own | (roles == "family")) < SINGLES_OUT / 2 - math.log(count)
    guessed = unknown & (not spare)
    return Roles(
        own | (guessed & np.isin(reads, ["name", "words", "date"])),
        (roles == "context") | (unknown & ~guessed),
        guessed,
        SINGLES_OUT - math.log(count if any(pairs.exclusive) else max(count, LEAST_CROWD)),
    )
