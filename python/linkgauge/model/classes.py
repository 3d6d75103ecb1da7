"""Sorts alike pairs by the fields in which they are unrelated, and says how many of each can be matches."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linkgauge.base.arrays import Floats, Integers, Mask, row_numbers
from linkgauge.model.units import SINGLES_OUT
from linkgauge.pairs.pairs import Pairs
from linkgauge.spec.assumptions import Assumptions

MOST_CLASSES = 128
FREE = 10.0
"""The limit on a difference that is no sign of another unit."""


@dataclass(frozen=True, eq=False)
class Classes:
    unrelated: Mask
    """Per class and field. The first class shares every field."""
    own: Mask
    context: Mask
    unknown: Mask
    """Per field, whether its role is only a guess."""
    witness: float
    """The log chance of agreeing below which own fields nearly single out a record."""
    witnessed: Mask
    """Per class, whether the own fields that it shares nearly single out a record."""

    @cached_property
    def differences(self) -> Integers:
        """How many lasting fields each class leaves unrelated."""
        return (self.unrelated & ~self.context).sum(axis=1)

    @cached_property
    def single(self) -> Integers:
        """Per field, the class in which it alone is unrelated, or else 0."""
        return self.find(np.eye(len(self.own), dtype=bool))

    @cached_property
    def _moved(self) -> Integers:
        return self.find(self.unrelated & self.context)

    @cached_property
    def _known(self) -> Integers:
        return self.find(self.unrelated & ~self.context & (self.own | ~self.unknown))

    def find(self, unrelated: Mask) -> Integers:
        return (unrelated[:, None] == self.unrelated).all(axis=2).argmax(axis=1)

    def field_limits(self, assumed: Assumptions) -> Floats:
        """Per field, the most matches that differ in it alone, for each that differs in nothing."""
        lasting = np.where(self.own, assumed.unwitnessed, math.sqrt(assumed.unwitnessed * assumed.witnessed))
        return np.where(
            self.witnessed[self.single], assumed.witnessed * np.where(self.unknown, FREE, 1), lasting
        )

    def expected(
        self, matches: Floats, tails: Floats, checked: float, assumed: Assumptions
    ) -> tuple[Floats, Floats]:
        """Per class: the matches that those of simpler classes foretell, and the most that there can be.

        `checked` says how far other partners would show up a class of non-matches.
        """
        moved, plain = (self.unrelated & self.context).any(axis=1), matches[0]
        odds = np.log(matches[self.single] / plain)
        usual = matches[self._moved] * np.exp((self.unrelated & ~self.context) @ odds)
        most = usual * assumed.together ** (self.differences + moved - 0.5)
        errors = np.maximum(assumed.errors, np.minimum(tails * assumed.together / 2, assumed.witnessed))
        usual[self.single], most[self.single] = (
            plain * errors,
            plain * np.maximum(self.field_limits(assumed), 2 * errors),
        )
        # Half of those who move change all their context.
        moves = moved & (self.differences == 0)
        wholly = (self.unrelated[moves] == self.context).all(axis=1)
        usual[moves] = plain * assumed.moves * (wholly + 1 / max(moves.sum(), 1)) / 2
        most[moves] = plain * assumed.moves * FREE * np.where(self.witnessed[moves], FREE, 1)
        # A code of unknown role may be context, or may only repeat another field.
        vague = (self.unrelated & self.unknown & ~self.own).any(axis=1) & self.witnessed
        known = np.maximum(matches, usual)[self._known] * assumed.witnessed * assumed.together
        most = np.maximum(
            most, np.maximum(known * vague, plain * assumed.witnessed * checked * self.witnessed)
        )
        usual[0], most[0] = plain, math.inf
        return usual, most


def classes_for(pairs: Pairs, equal: Floats, needed: Mask) -> Classes:
    """Every set of fields, or with many fields the simplest and the commonest. `equal` is each field's u."""
    fields, kept = pairs.records.fields, pairs.kept
    roles, spelt = np.array([[x.comparison.role, x.comparison.reads] for x in fields]).T
    unknown, context = roles == "unknown", roles == "context"
    own = (roles == "own") | (unknown & np.isin(spelt, ["name", "words", "date"]))
    free = np.array([field.informative for field in fields])
    singles = np.eye(len(fields), dtype=bool)
    if 2 ** int(free.sum()) <= MOST_CLASSES:
        rest = np.array([*itertools.product(*([False, True][: 1 + x] for x in free.tolist()))])
    else:
        common, different = (
            kept.patterns[np.argsort(-kept.scanned, kind="stable")],
            [x.different for x in fields],
        )
        rest = np.stack([common == different, common >= different], axis=1).reshape(-1, len(fields))
    sets = np.vstack([singles[:1] & False, singles, context, singles | context, needed, rest]) & free
    sets = sets[(sets != free).any(axis=1) | ~sets.any(axis=1)]
    first = np.sort(np.unique(row_numbers(sets.astype(np.uint8)), return_index=True)[1])
    unrelated = sets[first[: 2 * MOST_CLASSES]]
    witness = SINGLES_OUT - math.log(max(map(len, pairs.records.files)))
    return Classes(unrelated, own, context, unknown, witness, (own & ~unrelated) @ np.log(equal) < witness)
