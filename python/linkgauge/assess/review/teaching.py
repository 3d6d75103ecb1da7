"""Learns from decided pairs how the model's probabilities err, by a Bayesian logistic regression.

Its terms are the levels of the fields, the weight, and bands of probability, so that a lesson reaches the
pairs that are like the decided ones. A rival set of assumptions is kept as far as the decisions allow it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from linkgauge.base import _core
from linkgauge.base.arrays import Floats, Integers, Mask
from linkgauge.linkage.linkage import Linkage
from linkgauge.model.constants import NONE

BANDS = np.arange(-10.0, 11, 2)
"""The log odds at which a correction has a term."""
BAND, BAND_WIDTH, LEVEL, WEIGHT, SIZE = 0.6, 3.0, 0.3, 0.5, 0.3
"""Prior standard deviations in log odds: of a band, with how far bands go together; of a level; of a usual
difference in weight; and of the log of how many pairs a merge makes."""
CHECKED_BANDS = (-3.0, 0.0, 3.0, 6.0)
"""Decisions rule out a rival only between the same two of these log odds."""
RULED_OUT, DOUBT = 3.0, 1.0
"""By how much log likelihood they must; and how many times its own size a lesson may be off by."""
MOST_LESSONS, STEPS = 20_000, 25


def log_odds(probability: Floats) -> Floats:
    chance = np.clip(probability, NONE, 1 - NONE)
    return np.log(chance / (1 - chance))


def chance(log_odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -log_odds))


@dataclass(frozen=True, eq=False)
class Candidates:
    """A linkage's ranked pairs, as a lesson sees them."""

    linkage: Linkage

    @cached_property
    def probability(self) -> Floats:
        return self.linkage.ranked["probability"].to_numpy()

    @cached_property
    def views(self) -> Floats:
        """A row of probabilities for the model, and one for each of its rivals."""
        assigned, rivals = (
            self.probability[: int(self.linkage.ranked["assigned"].sum())],
            self.linkage.gauge.rivals,
        )
        if not len(assigned):
            return np.array([self.probability] * (1 + len(rivals)))
        own = log_odds(self.probability)
        band = np.floor(own[: len(assigned)].clip(BANDS[0], BANDS[-1]))
        links = np.flatnonzero(np.diff(band, append=-np.inf)) + 1
        right, sizes = assigned.cumsum()[links - 1], np.diff(links, prepend=0)
        usual, views = log_odds(np.diff(right, prepend=0) / sizes), [self.probability]
        for rival in rivals:
            theirs = np.diff([0, *map(rival.right, links.tolist(), right.tolist())]) / sizes
            shifts = log_odds(theirs.clip(1 / (sizes + 100) ** 2, None)) - usual
            views.append(chance(own + np.interp(own, usual[::-1], shifts[::-1])))
        return np.array(views)

    @cached_property
    def merge(self) -> Integers:
        """Per pair. Within one file, the pairs between two groups stand or fall together."""
        ranked = self.linkage.ranked
        if not self.linkage.one_file:
            return np.arange(ranked.height)
        a, b, assigned = (ranked[name].to_numpy() for name in ("a", "b", "assigned"))
        widest, unit = (
            _core.components(len(self.linkage.ids[0]), a[assigned], b[assigned]),
            self.linkage.units,
        )
        keys = {
            "first": np.where(assigned, widest[a], np.minimum(unit[a], unit[b])),
            "second": np.where(assigned, -self.probability - 1, np.maximum(unit[a], unit[b])),
        }
        return pl.DataFrame(keys).to_struct().rank("dense").to_numpy() - 1

    @cached_property
    def size(self) -> Integers:
        """Per pair, how many its merge has."""
        return np.bincount(self.merge)[self.merge]

    def terms(self, rows: Integers) -> Floats:
        """Scaled so that their coefficients are standard normal beforehand."""
        own = log_odds(self.probability[rows]).clip(BANDS[0], BANDS[-1])
        bands = np.exp(-(((own[:, None] - BANDS) / BAND_WIDTH) ** 2))
        centre, scale = self._usual
        return np.hstack(
            [BAND * bands / np.linalg.norm(bands, axis=1, keepdims=True), (self._raw(rows) - centre) * scale]
        )

    def _raw(self, rows: Integers) -> Floats:
        ranked = self.linkage.ranked
        columns = [ranked["weight"].to_numpy()[rows, None], np.log(self.size[rows, None])]
        if "pattern" in ranked:
            levels = ranked["pattern"].gather(rows).to_numpy().T
            columns += [
                x[:, None] == np.arange(len(y.outcomes) + 2)
                for x, y in zip(levels, self.linkage.model.comparisons.values(), strict=True)
            ]
        return np.hstack(columns, dtype=float)

    @cached_property
    def _usual(self) -> tuple[Floats, Floats]:
        """Each term counts from its mean among the doubtful pairs."""
        rows = self.some
        raw, doubt = self._raw(rows), self.probability[rows] * (1 - self.probability[rows]) + NONE
        centre = np.average(raw, axis=0, weights=doubt)
        spread = np.sqrt(np.average((raw[:, 0] - centre[0]) ** 2, weights=doubt)) + 1
        return centre, np.append([WEIGHT / spread, SIZE], np.full(len(centre) - 2, LEVEL))

    @cached_property
    def some(self) -> Integers:
        return np.arange(0, len(self.probability), len(self.probability) // MOST_LESSONS + 1)


def taught(candidates: Candidates, rows: Integers, match: Mask) -> Floats:
    """What the decisions on these `rows` add to each pair's log odds, and then each rival's gap to that."""
    views, step = log_odds(candidates.views), len(rows) // MOST_LESSONS + 1
    if not len(rows):
        return views - views[0]
    rows, match = rows[::step], match[::step]
    weights = 1 / np.bincount(candidates.merge[rows])[candidates.merge[rows]]
    lesson = _fit(candidates.terms(rows), views[0, rows], match, weights)
    pieces = np.array_split(np.arange(views.shape[1]), views.shape[1] // MOST_LESSONS + 1)
    added = np.concatenate([candidates.terms(piece) @ lesson for piece in pieces])
    added = np.bincount(candidates.merge, added)[candidates.merge] / candidates.size
    learnt, band, shifts = views[0] + added, np.digitize(views[0], CHECKED_BANDS), [added]
    for rival, view in zip(candidates.views[1:], views[1:], strict=True):
        # The lesson itself may not carry over to the other pairs.
        gap = view - views[0] + np.sign(rival.sum() - candidates.probability.sum()) * DOUBT * np.abs(added)
        own = (band[rows] == at for at in range(len(CHECKED_BANDS) + 1))
        allowed = np.array([_allowed(learnt[rows[x]], gap[rows[x]], match[x], weights[x]) for x in own])
        shifts.append(allowed[band] * gap)
    return np.array(shifts)


def _fit(terms: Floats, offsets: Floats, match: Mask, weights: Floats) -> Floats:
    """By Newton's method."""
    offsets, lesson = offsets.clip(BANDS[0], BANDS[-1]), np.zeros(terms.shape[1])
    for _ in range(STEPS):
        fitted = chance(offsets + terms @ lesson)
        information = (terms.T * (weights * fitted * (1 - fitted))) @ terms + np.eye(len(lesson))
        step = np.linalg.solve(information, terms.T @ (weights * (match - fitted)) - lesson)
        lesson += step / max(np.abs(terms @ step).max() / 2, 1)
    return lesson


def _allowed(learnt: Floats, gap: Floats, match: Mask, weights: Floats) -> float:
    """The most of a rival's gap that a likelihood ratio test on these decisions does not rule out."""
    shares = np.linspace(0, 1, STEPS)
    likelihood = -np.logaddexp(0, (learnt + np.outer(shares, gap)) * np.where(match, -1, 1)) @ weights
    return float(shares[likelihood >= likelihood.max() - RULED_OUT].max())
