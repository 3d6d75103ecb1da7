"""How the fields of a true match agree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linkgauge.base.arrays import Floats, Mask, Patterns
from linkgauge.model.levels import Levels


@dataclass(frozen=True, eq=False)
class Agreement:
    """Matches fall into classes. In each, some fields are unrelated, and the rest agree apart from slips."""

    levels: Levels
    shared: Floats
    """The chance of each level where a field is shared."""
    u: Floats
    """The same where it is unrelated."""
    unrelated: Mask
    """Per class and field."""
    shares: Floats
    """Per class."""

    @cached_property
    def by_class(self) -> Floats:
        return np.where(self.unrelated[:, self.levels.field], self.u, self.shared)

    @property
    def m(self) -> list[Floats]:
        return self.levels.split(self.shares @ self.by_class)

    def chance(self, patterns: Patterns) -> Floats:
        """Of each pattern's levels, given which fields are missing."""
        return self.in_class(self.levels.shown(patterns)) @ self.shares

    def in_class(self, shown: Floats) -> Floats:
        """Per pattern and class, the chance of its levels."""
        return np.exp(shown @ np.log(self.by_class).T)
