"""How many matches each pattern holds, seen or not.

Some patterns are all matches, some hide a few matches among many non-matches, and some are never looked at.
A log-linear baseline for the matches, `mu`, is fitted to what the patterns show, by Fisher scoring:

    count ~ Poisson(background + visibility * mu)

Neither term is exact, so each adds a variance in proportion to its square. Priors hold whatever the data do
not identify, and their doubt reaches the total. A pattern then keeps its own count as far as that is better
known than the baseline.
"""

from dataclasses import dataclass

import numpy as np

from linkgauge.base.arrays import Floats, Mask
from linkgauge.model.agreement import Agreement
from linkgauge.model.likeness import ABSENT, RANDOM, SHARED, identity_fields, likeness_of
from linkgauge.model.loglinear import LogLinear
from linkgauge.model.unseen import PatternSpace
from linkgauge.pairs.pairs import Pairs

# Relative error of the baseline in a pattern: as allowed for in fitting it, and as feared in using it.
FIT_ERROR, USE_ERROR = 0.1, 0.5
HIDDEN_SD, HOPELESS_SD = 0.5, 0.03
"""Of the matches that cannot be seen, and of those that look like non-matches, as shares of those seen."""
BACKGROUND_ERROR = 0.25
"""How far the number of non-matches in a pattern may be misjudged."""
MOST_UNLIKE, UNLIKE_SD = 1.5, 0.15
"""The odds that a match differs in a name, title or date, beyond which the prior falls away."""


@dataclass(frozen=True)
class Observed:
    """Per kept pattern: its pairs that could be matches, and how many non-matches to expect among them."""

    count: Floats
    background: Floats


@dataclass(frozen=True)
class Completed:
    seen: Floats
    """Per pattern of the space, the matches among its kept pairs."""
    unseen: Floats
    background_scale: Floats
    """Per kept pattern, the non-matches that it turns out to hold, over those expected."""
    variance: float
    """Of the total."""

    @property
    def total(self) -> float:
        return float(self.seen.sum() + self.unseen.sum())


class Baseline:
    def __init__(self, pairs: Pairs, matches: float, *, one_file: bool) -> None:
        self.fields, self.one_file, self.model = pairs.records.fields, one_file, LogLinear(pairs, matches)
        self.identity = identity_fields(pairs.scorer, pairs.nested) & (not pairs.hand_written)

    def complete(self, space: PatternSpace, observed: Observed, agreement: Agreement) -> Completed:
        self.model.prepare(space, agreement)
        likeness, unkept = (
            likeness_of(space.patterns, self.fields),
            np.zeros(len(space.patterns) - space.kept),
        )
        count, background = np.append(observed.count, unkept), np.append(observed.background, unkept)
        mu, slopes, information = self._fit(
            space, count, background, (likeness[:, self.identity] == RANDOM).any(axis=1)
        )
        shown, unseen, doubt = (
            mu * space.visibility,
            mu * (1 - space.visibility),
            (BACKGROUND_ERROR * background) ** 2,
        )
        surprise = count - background - shown
        # A count that no background could explain shows that the baseline is wrong there. But one file has no
        # known non-matches, so there a pattern with a real difference may hide related pairs.
        known = ((likeness == SHARED) | (likeness == ABSENT)).all(axis=1) | (not self.one_file)
        plain_excess = np.maximum(surprise - 4 * np.sqrt(background + doubt + 1), 0)
        own = shown + (USE_ERROR * (shown + plain_excess * known)) ** 2
        doubt = doubt + np.maximum(surprise - 4 * np.sqrt(own + 1), 0) ** 2 * ~known
        variance = own + background + doubt + 1e-300
        trust = own / variance
        scale = np.clip(
            1 + surprise * doubt / variance / np.maximum(background, 1e-12), 0.2, np.where(known, 5, 1e4)
        )
        gradient = slopes @ (self.model.terms @ ((1 - trust) * shown + unseen))
        spread = gradient @ np.linalg.solve(information, gradient) + (1 - trust) @ own
        spread += (unseen + (USE_ERROR * unseen) ** 2).sum()
        return Completed(
            np.clip(shown + trust * surprise, 0, count), unseen, scale[: space.kept], float(spread)
        )

    def _fit(
        self, space: PatternSpace, count: Floats, background: Floats, unlike: Mask
    ) -> tuple[Floats, Floats, Floats]:
        """The baseline, the slopes of `LogLinear.predict`, and the information about the coefficients."""
        model, noise, longest = self.model, background + (BACKGROUND_ERROR * background) ** 2, 1.0
        for _ in range(8):
            mu, slopes = model.predict()
            shown, prior = mu * space.visibility, model.prior_precision()
            weight = shown / (noise + shown + (FIT_ERROR * shown) ** 2 + 1e-12)
            if longest > 0.2:  # After a short step the costly curvature has hardly changed.
                scaled = model.terms * np.sqrt(weight * shown)
                curvature = slopes @ (scaled @ scaled.T) @ slopes.T
            # No one pattern may pull harder than a few standard errors.
            limit = 4 * np.sqrt(noise + shown + (USE_ERROR * shown) ** 2 + 1)
            pull = weight * np.clip(count - background - shown, -limit, limit)
            hidden, hopeless, renamed, named = (
                mu - shown,
                mu * space.hopeless,
                mu * unlike + 1e-12,
                mu * ~unlike + 1e-12,
            )
            balance = renamed / renamed.sum() - named / named.sum()
            slope, *gradients = (slopes @ (model.terms @ np.array([pull, hidden, hopeless, balance]).T)).T
            # Most matches are taken to be visible, or dependencies could grow unchecked.
            # And most agree on who they are, or twins would be the matches of files that have none.
            over = np.log(renamed.sum() / named.sum() / MOST_UNLIKE)
            sizes = hidden.sum(), hopeless.sum(), over
            allowances = (
                HIDDEN_SD * shown.sum() + 1,
                HOPELESS_SD * shown.sum() + 1,
                UNLIKE_SD if over > 0 else np.inf,
            )
            information = curvature + prior
            for gradient, size, allowance in zip(gradients, sizes, allowances, strict=True):
                gradient[0] = 0
                information += np.outer(gradient, gradient) / allowance**2
                slope -= gradient * size / allowance**2
            step = np.linalg.solve(information, slope - prior[:, 1:] @ model.coefficients[1:])
            longest = np.abs(step).max()
            model.coefficients += step / max(longest, 1)
            if longest < 0.01:
                break
        return mu, slopes, information
