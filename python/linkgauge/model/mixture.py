"""Each pair is a match, a related non-match or a coincidence. docs/methods.md explains the model."""

from dataclasses import dataclass

import numpy as np

from linkgauge.base.arrays import Floats, Mask, Patterns
from linkgauge.model.agreement import Agreement
from linkgauge.model.classes import Classes
from linkgauge.model.constants import TINY
from linkgauge.model.evidence import Densities, Evidence


@dataclass(frozen=True)
class Misfit:
    """Per pattern, how its pairs depart from what the classes give."""

    matches: Floats | float = 1.0
    others: Floats | float = 1.0
    lookalikes: Floats | float = 0.0


@dataclass(frozen=True, eq=False)
class Prediction:
    """What the classes give for any pattern."""

    agreement: Agreement
    matches: float
    related: Floats
    """Per class."""
    coincides: Mask
    """Per class and field, whether related pairs agree in it as often as its value is common."""
    pairs: float

    def densities(self, shown: Floats, in_class: Floats | None = None) -> Densities:
        in_class = self.agreement.in_class(shown) if in_class is None else in_class
        return Densities(
            in_class @ (self.agreement.shares * self.matches),
            in_class @ self.related,
            self.pairs * np.exp(shown @ np.log(self.agreement.u)),
            np.zeros(len(shown)),
            self.coinciding(in_class),
        )

    def coinciding(self, in_class: Floats) -> Floats:
        related = in_class @ self.related + TINY
        return in_class @ (self.related[:, None] * self.coincides) / related[:, None]


class Mixture:
    """The parameters, and the table that they predict. Arrays are replaced and never changed in place."""

    def __init__(self, evidence: Evidence, classes: Classes, start: Agreement) -> None:
        self.evidence, self.table, self.classes, self.start = evidence, evidence.table, classes, start
        self.levels, self.u = start.levels, start.u
        self.matches: Floats = np.ones(len(classes.unrelated))
        self.related: Floats = np.ones(len(classes.unrelated))
        self.gaps: Floats = np.ones(len(self.table.patterns))
        """Per pattern, how much likelier its missing fields are in a match."""
        self.misfit = Misfit()
        # The pairs of a household or a street are as many as its address is common.
        rarest = (self.u[self.levels.first] + ~classes.roles.context + 2 * classes.unrelated).argmin(axis=1)
        self._coincides = classes.unrelated | (np.arange(len(classes.roles.own)) == rarest[:, None])
        self.share(start.shared)
        self.refresh()

    def share(self, shared: Floats) -> None:
        """Sets the chances of the levels of shared fields."""
        self.shared = shared
        self.in_class = self.agreement().in_class(self.table.shown)

    def refresh(self) -> None:
        """Works out how many related pairs are kept, which depends on their classes."""
        coinciding = self.prediction().coinciding(self.in_class)
        self.related_seen = self.evidence.seen(coinciding * (self.table.patterns == 0))

    def agreement(self) -> Agreement:
        shares = self.matches / self.matches.sum()
        return Agreement(self.levels, self.shared, self.u, self.classes.unrelated, shares)

    def prediction(self) -> Prediction:
        pairs = self.evidence.pair_count
        return Prediction(self.agreement(), float(self.matches.sum()), self.related, self._coincides, pairs)

    def densities(self, patterns: Patterns | None = None) -> Densities:
        """Of the table's patterns, or of any others."""
        if patterns is not None:
            return self.prediction().densities(self.levels.shown(patterns))
        plain, misfit = self.prediction().densities(self.table.shown, self.in_class), self.misfit
        return Densities(
            plain.matches * self.gaps * misfit.matches,
            plain.related * misfit.others,
            plain.chance * misfit.others,
            plain.lookalikes + misfit.lookalikes,
            plain.coincides,
        )

    @property
    def match_seen(self) -> Floats:
        return self.table.base * self.gaps * self.table.visibility

    def expected(self) -> tuple[Floats, Floats, Floats]:
        """Per pattern, the kept matches, related pairs and coincidences."""
        matches, related = np.stack([self.matches, self.related]) @ self.in_class.T
        return self.match_seen * matches, self.related_seen * related, self.evidence.coincidences

    @property
    def unseen(self) -> float:
        """The share of the matches that the search misses."""
        seen = self.match_seen @ self.in_class / ((self.table.base * self.gaps) @ self.in_class + TINY)
        return float(1 - self.matches @ np.minimum(seen, 1) / self.matches.sum())
