"""The classical EM of section 2.1 of the precision paper: two classes of independent pairs and fields."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from linkgauge.base import validate
from linkgauge.base.arrays import Floats, Patterns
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

    def shares(weights: Floats) -> Floats:
        return np.bincount(cells.ravel(), weights.repeat(len(sizes)), starts[-1]) / max(weights.sum(), TINY)

    def log_joint(chances: Floats, share: float) -> Floats:
        return np.log(np.maximum(chances, TINY))[cells].sum(axis=1) + math.log(max(share, TINY))

    u = shares(counts)
    m = np.concatenate([_starting_m(each) for each in np.split(u, starts[1:-1])])
    found, rounds, converged = start, 0, False
    while rounds < max_rounds and not converged:
        as_match, as_other = log_joint(m, found / pairs), log_joint(u, 1 - found / pairs)
        total = np.logaddexp(as_match, as_other)
        matching, before = counts * np.exp(as_match - total), (m, u, found)
        m, u, found = shares(matching), shares(counts * np.exp(as_other - total)), float(matching.sum())
        moved = max(np.abs(m - before[0]).max(), np.abs(u - before[1]).max(), abs(found - before[2]) / start)
        rounds, converged = rounds + 1, bool(moved < TOLERANCE)
    likelihood = counts @ np.logaddexp(log_joint(m, found / pairs), log_joint(u, 1 - found / pairs))
    by_field = (tuple(x[:-1] for x in np.split(each, starts[1:-1])) for each in (m, u))
    return PairwiseFit(next(by_field), next(by_field), found, pairs, float(likelihood), rounds, converged)


def _starting_m(u: Floats) -> Floats:
    """As often missing as any pair, and otherwise a tenth as likely to miss the first level."""
    erring = np.full(len(u) - 2, 0.1 * u[1:-1].sum() / (len(u) - 2))
    return np.array([1 - u[-1] - erring.sum(), *erring, u[-1]])
