"""The classical EM of section 2.1 of the precision paper: two classes of independent pairs and fields."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from linkgauge.base import validate
from linkgauge.base.arrays import Floats, Integers, Patterns
from linkgauge.base.errors import SpecError
from linkgauge.estimators.outcome_tables import read_outcomes

TINY = 1e-300
TOLERANCE = 1e-8


@dataclass(frozen=True, eq=False)
class PairwiseFit:
    m: tuple[Floats, ...]
    """Per field, the chance of agreeing and of disagreeing for a match. The rest is missing."""
    u: tuple[Floats, ...]
    matches: float
    pairs: float
    log_likelihood: float
    rounds: int
    converged: bool


def classical_em(
    outcomes: npt.ArrayLike,
    counts: npt.ArrayLike | None = None,
    *,
    matches: float | None = None,
    max_rounds: int = 1000,
) -> PairwiseFit:
    """Estimate m, u and the number of matches from the outcomes of pairs: 1 agree, 0 disagree, -1 missing.

    `counts` says how many pairs each row stands for. `matches` is a starting guess; left out, it is the
    square root of the number of pairs. Telling the two classes apart takes three fields or more.
    """
    levels, totals = read_outcomes(outcomes, counts, "counts")
    return fit_levels(levels, totals, [3] * levels.shape[1], matches, max_rounds)


def fit_levels(
    levels: Patterns, counts: Floats, sizes: Sequence[int], matches: float | None, max_rounds: int
) -> PairwiseFit:
    """The same for fields with `sizes` levels each, strictest first and "missing" last."""
    max_rounds, pairs = validate.whole("max_rounds", max_rounds, 1), float(counts.sum())
    if len(sizes) < 3 or pairs <= 1:
        raise SpecError(
            "The classical EM needs at least two pairs, and three fields that are not blocked on."
        )
    start = min(math.sqrt(pairs), pairs / 2) if matches is None else validate.number("matches", matches)
    if not 0 < start < pairs:
        raise SpecError(f"matches must be above 0 and below the {pairs:,.0f} pairs, not {start:g}.")
    starts = np.cumsum([0, *sizes])
    cells = levels + starts[:-1]

    def expect(chances: Floats, found: float) -> tuple[Floats, Floats]:
        prior = np.array([1 - found / pairs, found / pairs])
        return e_step(cells, np.log(np.maximum(prior, TINY)), np.log(np.maximum(chances, TINY)))

    (u,) = m_step(cells, counts[None], starts[-1])[1]
    chances = np.array([u, np.concatenate([_starting_m(each) for each in np.split(u, starts[1:-1])])])
    found, rounds, converged = start, 0, False
    while rounds < max_rounds and not converged:
        (_, expected), updated = m_step(cells, counts * expect(chances, found)[0], starts[-1])
        converged = bool(max(np.abs(updated - chances).max(), abs(expected - found) / start) < TOLERANCE)
        chances, found, rounds = updated, float(expected), rounds + 1
    likelihood = float(counts @ expect(chances, found)[1])
    u_fields, m_fields = (tuple(x[:-1] for x in np.split(each, starts[1:-1])) for each in chances)
    return PairwiseFit(m_fields, u_fields, found, pairs, likelihood, rounds, converged)


def e_step(cells: Integers, log_prior: Floats, log_chances: Floats) -> tuple[Floats, Floats]:
    """The probability of each class given each pattern, and each pattern's log likelihood.

    `log_chances` has a row for non-matches and one for matches, and a column for each level of each field.
    `cells` holds each pattern's columns. A pattern that neither class can give keeps the prior.
    """
    given_class = log_chances.take(cells, axis=1).sum(axis=2)
    given_class[:, np.isneginf(given_class).all(axis=0)] = 0
    joint = given_class + log_prior[:, None]
    total = np.logaddexp(*joint)
    return np.exp(joint - total), total


def m_step(cells: Integers, by_class: Floats, columns: int) -> tuple[Floats, Floats]:
    """From each class's pairs of each pattern: its number of pairs, and its chance of each level."""
    sizes = by_class.sum(axis=1)
    return sizes, level_counts(cells, by_class, columns) / np.maximum(sizes, TINY)[:, None]


def level_counts(cells: Integers, by_class: Floats, columns: int) -> Floats:
    """Each class's pairs at each level of each field."""
    return np.array([np.bincount(cells.ravel(), row.repeat(cells.shape[1]), columns) for row in by_class])


def _starting_m(u: Floats) -> Floats:
    """As often missing as any pair, and otherwise a tenth as likely to miss the first level."""
    erring = np.full(len(u) - 2, 0.1 * u[1:-1].sum() / (len(u) - 2))
    return np.array([1 - u[-1] - erring.sum(), *erring, u[-1]])
