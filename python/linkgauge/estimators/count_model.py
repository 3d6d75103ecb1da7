"""The distribution of a record's number of links (Dasylva and Goussanou), and its composite likelihood."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from linkgauge.base import validate
from linkgauge.base.arrays import Floats, Integers
from linkgauge.base.errors import SpecError

LARGEST_COUNT = 10_000_000
TINY = 1e-300
LOG_RANGE = 14.0
"""How far apart, in logs, the components' weights and rates may lie."""


def whole_numbers(name: str, given: npt.ArrayLike, most: float) -> Integers:
    values = validate.array(name, given, float)
    if not ((values >= 0) & (values <= most) & (values == np.floor(values))).all():
        raise SpecError(f"{name} must hold whole numbers from 0 to {most:,.0f}.")
    return values.astype(np.int64)


def link_count_pmf(t: npt.ArrayLike, p: float, nu1: float, nu2: float) -> Any:
    """Equation 6: the chance that a record has `t` links, for one `t` or an array of them.

    A record is linked to its own duplicate with chance `p`, and falsely to one record of `nu1` other units
    and to both records of `nu2`, on average. The count is Bernoulli(p) + Poisson(nu1) + 2 Poisson(nu2).

    >>> round(link_count_pmf(2, 0.5, 1, 0.5), 6)
    0.22313
    """
    counts = whole_numbers("t", t, LARGEST_COUNT)
    rates = [np.array(validate.number(name, x, 0, 1e300)) for name, x in (("nu1", nu1), ("nu2", nu2))]
    chances = pmf_table(int(counts.max(initial=0)) + 1, np.array(validate.share("p", p)), *rates)[counts]
    return chances if counts.ndim else float(chances)


def pmf_table(size: int, p: Floats, nu1: Floats, nu2: Floats) -> Floats:
    """Equation 6 for each count below `size`, along a new first axis."""
    # t g(t) = nu1 g(t-1) + 2 nu2 g(t-2) for the false links, in logs so that large rates do not underflow.
    logs = np.full((size + 1, *np.broadcast(p, nu1, nu2).shape), -np.inf)
    logs[1] = -nu1 - nu2
    with np.errstate(divide="ignore"):
        single, double = np.log(nu1), np.log(2 * nu2)
    for t in range(1, size):
        logs[t + 1] = np.logaddexp(single + logs[t], double + logs[t - 1]) - np.log(t)
    false = np.exp(logs)
    chances: Floats = (1 - p) * false[1:] + p * false[:-1]
    return chances


@dataclass(frozen=True)
class Mixture:
    """The mixtures of some number of components whose mean is the observed one, as every maximum's is.

    A point has five parts: p-bar as a share of its largest value; the log weights, and the log rates of false
    links, of the components after the first; each one's share of false links that come in twos, in one file;
    and their relative p, if that is not shared.
    """

    observed: Floats
    """Records by number of links."""
    components: int
    two_files: bool
    shared_p: bool

    @property
    def mean(self) -> float:
        return float(self.observed @ np.arange(len(self.observed)) / self.observed.sum())

    @property
    def most_p(self) -> float:
        return min(self.mean, 1.0)

    @property
    def sizes(self) -> list[int]:
        g = self.components
        return [1, g - 1, g - 1, 0 if self.two_files else g, 0 if self.shared_p or g == 1 else g]

    @property
    def free_parameters(self) -> int:
        """The mean is one, and the relative p have one to spare."""
        return sum(self.sizes) + (self.sizes[-1] == 0)

    def parameters(self, points: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Weight, p, nu1 and nu2, with a row per point and a column per component."""
        share, weights, rates, twos, relative = np.split(points, np.cumsum(self.sizes)[:-1], axis=1)
        weights, rates = (np.exp(np.hstack([np.zeros_like(share), logs])) for logs in (weights, rates))
        weights /= weights.sum(axis=1, keepdims=True)
        p = share * self.most_p
        rates *= (self.mean - p) / (weights * rates).sum(axis=1, keepdims=True)
        if relative.size:
            level = (weights * relative).sum(axis=1, keepdims=True).clip(1e-12, 1 - 1e-12)
            p = np.where(p < level, relative * p / level, 1 - (1 - relative) * (1 - p) / (1 - level))
        twos = twos if twos.size else np.zeros_like(rates)
        return weights, np.broadcast_to(p, rates.shape), rates * (1 - twos), rates * twos / 2

    def expected(self, points: Floats) -> Floats:
        """Records by number of links, a column per point. A last row holds all counts above the observed."""
        weights, p, nu1, nu2 = self.parameters(points)
        chances = (pmf_table(len(self.observed), p, nu1, nu2) * weights).sum(axis=2)
        expected: Floats = np.vstack([chances, 1 - chances.sum(axis=0)]).clip(TINY) * self.observed.sum()
        return expected

    def residuals(self, points: Floats) -> Floats:
        """Their squares add up to the deviance, so least squares maximises the likelihood."""
        seen, expected = np.append(self.observed, 0)[:, None], self.expected(points)
        terms = seen * (np.log(seen.clip(TINY)) - np.log(expected)) - seen + expected
        residuals: Floats = np.sign(seen - expected) * np.sqrt(2 * terms.clip(0))
        return residuals

    def deviance(self, point: Floats) -> float:
        return float((self.residuals(point[None]) ** 2).sum())

    def best(self) -> Floats:
        """The maximum. The likelihood is a long flat ridge, so the search starts from a grid along it."""
        if self.components == 1:
            return self.climb(self._best_on_grid())
        _, others, _, twos, relative = self.sizes
        steps = np.arange(1, others + 1)
        starts = [
            np.concatenate([[share], -gap * steps, gap * steps, [0.1] * twos, [0.5] * relative])
            for share, gap in ((0.2, 0.7), (0.6, 1.2), (0.95, 2.0))
        ]
        return min(map(self.climb, starts), key=self.deviance)

    def _best_on_grid(self) -> Floats:
        """A grid on p, with a line search at each for the share of false links that come in twos."""
        shares = np.linspace(0, 1, 101)
        points = shares[:, None]
        if not self.two_files:
            twos = np.full(len(shares), 0.5)
            for reach in 0.5 / 4.0 ** np.arange(8):
                tried = (twos[:, None] + np.linspace(-reach, reach, 9)).clip(0, 1)
                deviances = (self.residuals(np.column_stack([shares.repeat(9), tried.ravel()])) ** 2).sum(0)
                twos = tried[np.arange(len(shares)), deviances.reshape(-1, 9).argmin(axis=1)]
            points = np.column_stack([shares, twos])
        best: Floats = points[(self.residuals(points) ** 2).sum(axis=0).argmin()]
        return best

    def climb(self, start: Floats, *, hold_p: bool = False) -> Floats:
        """The nearest maximum, by Gauss-Newton steps, which follow a ridge where gradient methods stall."""
        from scipy.optimize import least_squares

        held = int(hold_p)
        if len(start) == held:
            return start
        low = np.repeat([0, -LOG_RANGE, -LOG_RANGE, 0, 0], self.sizes)[held:]
        high = np.repeat([1, LOG_RANGE, LOG_RANGE, 1, 1], self.sizes)[held:]

        def residuals(free: Floats) -> Floats:
            return self.residuals(np.hstack([np.tile(start[:held], (len(free), 1)), free]))

        def slopes(free: Floats) -> Floats:
            steps = np.where(free < (low + high) / 2, 1e-6, -1e-6)
            values = residuals(np.vstack([free, free + np.diag(steps)]))
            return (values[:, 1:] - values[:, :1]) / steps

        inside = start[held:].clip(low + 1e-6, high - 1e-6)
        found = least_squares(
            lambda free: residuals(free[None])[:, 0], inside, slopes, (low, high), ftol=1e-6, max_nfev=80
        )
        return min(start, np.append(start[:held], found.x), key=self.deviance)
