"""Each pair is a match, a related non-match or a coincidence. docs/methods.md explains the model."""

from dataclasses import dataclass

import numpy as np

from linkgauge.base.arrays import Floats, Mask, Patterns
from linkgauge.model.agreement import Agreement
from linkgauge.model.classes import Classes
from linkgauge.model.evidence import Densities, Evidence


@dataclass(frozen=True)
class Misfit:
    """Per pattern, how its pairs depart from what the classes give."""

    matches: Floats | float = 1.0
    others: Floats | float = 1.0
    lookalikes: Floats | float = 0.0


class Mixture:
    """The parameters, and the table that they predict. Arrays are replaced and never changed in place."""

    def __init__(self, evidence: Evidence, classes: Classes, start: Agreement) -> None:
        self.evidence, self.table, self.classes, self.start = evidence, evidence.table, classes, start
        self.levels, self.u, self.shared = start.levels, start.u, start.shared
        self.unrelated: Mask = classes.unrelated[:, self.levels.field]
        self.shapes = np.where(self.unrelated, self.u, self.shared)
        """Per class, the chances of the levels among its related non-matches."""
        self.matches: Floats = np.ones(len(self.shapes))
        self.related: Floats = np.ones(len(self.shapes))
        self.chance = 1.0
        self.gaps: Floats = np.ones(len(self.table.patterns))
        """Per pattern, how much likelier its missing fields are in a match."""
        self.misfit = Misfit()
        # The pairs of a household or a street are as many as its address is common.
        rarest = (self.u[self.levels.first] + ~classes.roles.context + 2 * classes.unrelated).argmin(axis=1)
        self._coincides = classes.unrelated | (np.arange(len(classes.roles.own)) == rarest[:, None])
        self.refresh()

    def refresh(self) -> None:
        """Works out what follows from the chances of the levels."""
        self.in_match, self.in_related = self._by_class(self.table.shown)
        self.in_match_squared = self.in_match**2
        equal = self.table.patterns == 0
        self.related_seen = self.evidence.seen(self._coinciding(self.in_related) * equal)

    def agreement(self) -> Agreement:
        return Agreement(
            self.levels, self.shared, self.u, self.classes.unrelated, self.matches / self.matches.sum()
        )

    def densities(self, patterns: Patterns | None = None) -> Densities:
        """Of the table's patterns, or of any others."""
        shown = self.table.shown if patterns is None else self.levels.shown(patterns)
        in_match, in_related = (self.in_match, self.in_related) if patterns is None else self._by_class(shown)
        misfit, gaps = (self.misfit, self.gaps) if patterns is None else (Misfit(), 1.0)
        return Densities(
            in_match @ self.matches * gaps * misfit.matches,
            in_related @ self.related * misfit.others,
            self.evidence.pair_count * self.chance * np.exp(shown @ np.log(self.u)) * misfit.others,
            np.broadcast_to(misfit.lookalikes, len(shown)),
            self._coinciding(in_related),
        )

    @property
    def match_seen(self) -> Floats:
        return self.table.base * self.gaps * self.table.visibility

    def expected(self) -> tuple[Floats, Floats, Floats]:
        """Per pattern, the kept matches, related pairs and coincidences."""
        return (
            self.match_seen * (self.in_match @ self.matches),
            self.related_seen * (self.in_related @ self.related),
            self.evidence.coincidences * self.chance,
        )

    @property
    def unseen(self) -> float:
        """The share of the matches that the search misses."""
        seen = self.match_seen @ self.in_match / ((self.table.base * self.gaps) @ self.in_match + 1e-300)
        return float(1 - self.matches @ np.minimum(seen, 1) / self.matches.sum())

    def _coinciding(self, in_related: Floats) -> Floats:
        related = in_related @ self.related + 1e-300
        return in_related @ (self.related[:, None] * self._coincides) / related[:, None]

    def _by_class(self, shown: Floats) -> tuple[Floats, Floats]:
        return np.exp(shown @ np.log(self.agreement().by_class).T), np.exp(shown @ np.log(self.shapes).T)
