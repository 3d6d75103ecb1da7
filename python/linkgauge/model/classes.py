"""Sorts alike pairs by the fields in which they are unrelated, and says how many of each can be matches."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linkgauge.base.arrays import Floats, Integers, Mask, row_numbers
from linkgauge.model.constants import FREE, MOST_CLASSES
from linkgauge.model.roles import Roles, roles_of
from linkgauge.pairs.pairs import Pairs
from linkgauge.spec.assumptions import Assumptions


@dataclass(frozen=True, eq=False)
class Classes:
    unrelated: Mask
    """Per class and field. The first class shares every field."""
    roles: Roles
    named: bool
    """Whether the lasting fields single out a record with no help from context."""
    witnessed: Mask
    """Per class, whether the own fields that it shares nearly single out a record."""

    @cached_property
    def differences(self) -> Integers:
        """How many lasting fields each class leaves unrelated."""
        return (self.unrelated & ~self.roles.context).sum(axis=1)

    @cached_property
    def single(self) -> Integers:
        """Per field, the class in which it alone is unrelated, or else 0."""
        return self.find(np.eye(len(self.roles.own), dtype=bool))

    @cached_property
    def _moved(self) -> Integers:
        return self.find(self.unrelated & self.roles.context)

    @cached_property
    def _without_spare(self) -> Integers:
        return self.find(self.unrelated & ~self.roles.spare)

    def find(self, unrelated: Mask) -> Integers:
        """The class of each set of fields, or else 0."""
        numbers = row_numbers(np.vstack([self.unrelated, unrelated]).astype(np.uint8))
        classes = np.zeros(len(numbers), int)
        classes[numbers[: len(self.unrelated)]] = np.arange(len(self.unrelated))
        return classes[numbers[len(self.unrelated) :]]

    def anchor(self, matches: Floats) -> int:
        """The largest class that shares every lasting field. A field of context may seldom agree."""
        return int((matches * (self.differences == 0)).argmax()) if self.named else 0

    def field_limits(self, assumed: Assumptions) -> Floats:
        """Per field, the most matches that differ in it alone, for each that differs in nothing."""
        family = math.sqrt(assumed.unwitnessed * assumed.witnessed)
        alone = np.select(
            [self.roles.own, self.roles.guessed], [assumed.unwitnessed, assumed.unknown], family
        )
        witnessed = assumed.witnessed * np.where(self.roles.guessed, FREE, 1)
        return np.where(self.witnessed[self.single], witnessed, alone)

    def expected(self, matches: Floats, assumed: Assumptions) -> tuple[Floats, Floats]:
        """Per class: the matches that those of simpler classes foretell, and the most that there can be."""
        anchor, lasting = self.anchor(matches), self.unrelated & ~self.roles.context
        plain, nearest = matches[anchor], (self._moved == anchor) & (self.differences == 1)
        odds, field = np.full(lasting.shape[1], assumed.errors), lasting[nearest].argmax(axis=1)
        odds[field] = matches[nearest] / plain
        usual = matches[self._moved] * np.exp(lasting @ np.log(odds))
        most = usual * assumed.together ** (self.differences + (self._moved != anchor) - 1 / 2)
        usual[nearest] = plain * assumed.errors
        most[nearest] = plain * np.maximum(self.field_limits(assumed), 2 * assumed.errors)[field]
        # Half of those who move change all their context.
        moves = self.differences == 0
        wholly = (self.unrelated[moves] == self.roles.context).all(axis=1)
        usual[moves] = plain * assumed.moves * (wholly + 1 / max(moves.sum() - 1, 1)) / 2
        most[moves] = np.inf if self.named else plain * assumed.moves * FREE ** (1 + self.witnessed[moves])
        usual[anchor], usual[0], most[0] = plain, matches[0], math.inf
        # A spare field may only repeat another, as a phonetic code does.
        return usual, np.maximum(most, np.where(self._without_spare > 0, most[self._without_spare], 0))


def classes_for(pairs: Pairs, equal: Floats, needed: Mask) -> Classes:
    """Every set of fields, or with many fields the simplest and the commonest. `equal` is each field's u."""
    fields, kept = pairs.records.fields, pairs.kept
    roles = roles_of(pairs)
    own, context = roles.own, roles.context
    free = np.array([field.informative for field in fields])
    singles = np.eye(len(fields), dtype=bool)
    if 2 ** int(free.sum()) <= MOST_CLASSES:
        rest = np.array([*itertools.product(*([False, True][: 1 + x] for x in free.tolist()))])
    else:
        common = kept.patterns[np.argsort(-kept.scanned, kind="stable")]
        different = [field.different for field in fields]
        rest = np.stack([common == different, common >= different], axis=1).reshape(-1, len(fields))
    sets = np.vstack([singles[:1] & False, singles, context, singles | context, needed, rest]) & free
    sets = sets[(sets != free).any(axis=1) | ~sets.any(axis=1)]
    first = np.sort(np.unique(row_numbers(sets.astype(np.uint8)), return_index=True)[1])
    unrelated = sets[first[: 2 * MOST_CLASSES]]
    named = own.any() and ~context @ np.log(equal) < -math.log(pairs.records.largest)
    witnessed = (own & ~unrelated) @ np.log(equal) < roles.witness
    return Classes(unrelated, roles, bool(named), witnessed)
