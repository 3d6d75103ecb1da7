"""A log-linear model of the matches in each pattern, and the priors on its coefficients.

The coefficients are the log of the matches; one for whether errors come together; per field, the log odds of
each level against the first, and the effects of one and of both values missing; and the dependencies.
"""

import itertools

import numpy as np

from linkgauge.base.arrays import Floats
from linkgauge.model.agreement import Agreement
from linkgauge.model.unseen import PatternSpace
from linkgauge.pairs.pairs import Pairs
from linkgauge.spec.chances import given_presence

# Prior standard deviations, on the log scale.
LEVEL_SD, SHARED_SD, TOGETHER_SD, GAP_SD, DEPENDENCY_SD, NESTED_SD = 1.0, 1.2, 1.5, 0.7, 1.0, 2.0
PINNED_DOUBT = 0.05
PER_NESTED = 5
"""Both fields disagree; or either does, while the other has one or both values missing."""


class LogLinear:
    def __init__(self, pairs: Pairs, matches: float) -> None:
        self.m = [given_presence(chances.m) for chances in pairs.scorer.chances]
        self.nested = [each[:2] for each in pairs.nested if each.part_of_one and not pairs.hand_written]
        self.dependencies: list[tuple[int, int]] = []
        # 1 for a field whose m is a guess, and 0 for one whose m is certain.
        implied = {coarser for _, coarser in self.nested}
        self.doubt = [
            (PINNED_DOUBT if field.comparison.m and f not in implied else 1)
            * (field.informative and not pairs.hand_written)
            for f, field in enumerate(pairs.records.fields)
        ]
        ends = np.cumsum([2, *(len(m) + 1 for m in self.m)]).tolist()
        self.levels = [slice(start, end - 2) for start, end in itertools.pairwise(ends)]
        self.first_nested, self.first_dependency = ends[-1], ends[-1] + PER_NESTED * len(self.nested)
        self.coefficients = np.zeros(self.first_dependency)
        self.coefficients[0] = np.log(max(matches, 1))
        self.space: PatternSpace | None = None

    def prepare(self, space: PatternSpace, agreement: Agreement) -> None:
        """Lay out the terms of these patterns. Fields that depend on each other may disagree together."""
        known = [set(dependency) for dependency in self.nested + self.dependencies]
        new = [(x.parent, x.child) for x in agreement.dependencies if self.doubt[x.parent] == 1]
        new = [dependency for dependency in new if set(dependency) not in known]
        if space is self.space and not new:
            return
        self.dependencies += new
        self.coefficients = np.append(self.coefficients, np.zeros(len(new)))
        levels, sizes = np.ascontiguousarray(space.patterns.T), np.array([len(m) for m in self.m])
        errors = ((levels > 0) & (levels < sizes[:, None])).sum(axis=0)
        terms = [np.ones(len(errors)), errors * (errors - 1) / 2 / len(sizes)]
        terms += [
            own == level for own, size in zip(levels, sizes, strict=True) for level in range(1, size + 2)
        ]
        # Near levels hardly count as disagreeing. A missing value counts half, until the data say more.
        apart = [
            np.append(np.linspace(0, 1, size) ** 3, [0.5, 0.5])[own]
            for own, size in zip(levels, sizes, strict=True)
        ]
        for f, g in self.nested:
            terms.append(apart[f] * apart[g])
            terms += [apart[x] * (levels[y] == sizes[y] + gap) for x, y in ((f, g), (g, f)) for gap in (0, 1)]
        self.terms = np.array(terms + [apart[f] * apart[g] for f, g in self.dependencies])
        self.space, self.base = space, space.base

    def predict(self) -> tuple[Floats, Floats]:
        """The matches in each pattern, and the matrix that turns `terms` into the slopes of their logs."""
        effects, slopes = self.coefficients.copy(), np.eye(len(self.coefficients))
        for start, span in zip(self.m, self.levels, strict=True):
            m = start * np.exp(np.append(0, self.coefficients[span]))
            m /= m.sum()
            # A field's chances add up to 1 where it is present, which is where neither gap is.
            gaps = slice(span.stop, span.stop + 2)
            effects[span] = np.log(m[1:] / m[0])
            effects[0] += np.log(m[0])
            effects[gaps] -= np.log(m[0])
            slopes[span, 0], slopes[span, gaps] = -m[1:], m[1:, None]
        for number, (_, g) in enumerate(self.nested):
            effects[self.first_nested + PER_NESTED * number] += np.log(self.m[g][0] / self.m[g][-1])
        return self.base * np.exp(np.minimum(effects @ self.terms, 30)), slopes

    def prior_precision(self) -> Floats:
        # Most dependencies and gaps are nothing and a few are large, so their priors widen with them; slowly
        # for fields that are not nested, since relatives would pass for matches with such a dependency.
        place = np.arange(len(self.coefficients))
        sd, widening = (
            np.where(place < self.first_nested, GAP_SD, DEPENDENCY_SD),
            np.where(place < self.first_dependency, 0.5, 0.1),
        )
        precision = np.diag(1 / (sd**2 + widening * self.coefficients**2))
        precision[0, 0], precision[1, 1] = 1e-6, 1 / (TOGETHER_SD * max(self.doubt) + 1e-3) ** 2
        # Data that are dirty in one field tend to be dirty in all.
        levels = np.concatenate([place[span] for span in self.levels])
        doubt = np.repeat(self.doubt, [len(m) - 1 for m in self.m])
        covariance = np.diag((LEVEL_SD * doubt) ** 2 + 1e-6) + SHARED_SD**2 * np.outer(doubt, doubt)
        precision[np.ix_(levels, levels)] = np.linalg.inv(covariance)
        for number, (_, g) in enumerate(self.nested):
            # Where a field disagrees, one that it implies is as likely to as not.
            both = [self.first_nested + PER_NESTED * number, self.levels[g].stop - 1]
            precision[both[0], both[0]] = 0
            precision[np.ix_(both, both)] += 1 / NESTED_SD**2
        return precision
