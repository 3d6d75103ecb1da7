"""How many matches each pattern holds, seen or not.

Some patterns are all matches, some hide a few matches among many non-matches, and some are never looked at.
A log-linear baseline for the matches, `mu`, is fitted to what the patterns show, by Fisher scoring:

    count ~ Poisson(background + visibility * mu)

Neither term is exact, so each adds a variance in proportion to its square. Priors hold whatever the data do
not identify, and their doubt reaches the total. A pattern then keeps its own count as far as that is better
known than the baseline.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from linkgauge.arrays import Floats
from linkgauge.job import Job
from linkgauge.model.agreement import Agreement
from linkgauge.model.roles import ABSENT, RANDOM, SHARED, identity_fields, roles_of
from linkgauge.model.scorer import given_presence
from linkgauge.model.unseen import PatternSpace

# Relative error of the baseline in a pattern: as allowed for in fitting it, and as feared in using it.
FIT_ERROR, USE_ERROR = 0.1, 0.5
# Prior standard deviations, on the log scale.
LEVEL_SD, SHARED_SD, GAP_SD, TIE_SD, NESTED_SD = 1.0, 1.2, 0.7, 1.0, 2.0
HIDDEN_SD, HOPELESS_SD = 0.5, 0.03
"""Of the matches that cannot be seen, and of those that look like non-matches, as shares of those seen."""
TOGETHER_SD = 1.5
BACKGROUND_ERROR = 0.25
"""How far the number of non-matches in a pattern may be misjudged."""
MOST_UNLIKE, UNLIKE_SD = 1.5, 0.15
"""The odds that a match differs in a name, title or date, beyond which the prior falls away."""
PINNED_DOUBT = 0.05
PER_TIE = 5
"""Both fields disagree; or either does, while the other has one or both values missing."""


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
    """The coefficients are the log of the matches; per field, the log odds of each level against the first;
    per field, the effects of one and of both values missing; one for whether errors come together; and
    `PER_TIE` for each tie."""

    def __init__(self, job: Job, matches: float, *, one_file: bool) -> None:
        self.fields, self.one_file = job.encoded.fields, one_file
        self.m = [given_presence(chances.m) for chances in job.sieve.scorer.chances]
        self.nested = [each[:2] for each in job.nested if each.part_of_one and job.spec.adapts]
        self.identity = identity_fields(job.sieve.scorer, job.nested)
        self.ties = list(self.nested)
        # 1 for a field whose m is a guess, and 0 for one whose m is certain.
        implied = {coarser for _, coarser in self.nested}
        self.field_doubt = [
            (PINNED_DOUBT if field.comparison.m and f not in implied else 1)
            * (job.spec.adapts and field.informative)
            for f, field in enumerate(self.fields)
        ]
        self.starts = np.cumsum([1, *(len(m) - 1 for m in self.m)])
        self.first_tie = self.starts[-1] + 2 * len(self.m) + 1
        self.doubt = np.repeat(self.field_doubt, np.diff(self.starts))
        self.coefficients = np.zeros(self.first_tie + PER_TIE * len(self.nested))
        self.coefficients[0] = np.log(max(matches, 1))

    def complete(self, space: PatternSpace, observed: Observed, agreement: Agreement) -> Completed:
        """Fields that `agreement` ties may disagree together."""
        for tie in agreement.ties:
            if self.field_doubt[tie.parent] == 1 and {tie.parent, tie.child} not in map(set, self.ties):
                self.ties.append((tie.parent, tie.child))
                self.coefficients = np.append(self.coefficients, np.zeros(PER_TIE))
        # One file has no known non-matches, so a pattern with a real difference may hide related pairs.
        roles = roles_of(space.patterns, self.fields)
        known_background = ((roles == SHARED) | (roles == ABSENT)).all(axis=1) | (not self.one_file)
        unlike = (roles[:, self.identity] == RANDOM).any(axis=1)
        unkept = np.zeros(len(space.patterns) - space.kept)
        count, background = np.append(observed.count, unkept), np.append(observed.background, unkept)
        doubt = (BACKGROUND_ERROR * background) ** 2
        visible = space.visibility
        for _ in range(8):
            mu, design = self._predict(space)
            shown = mu * visible
            weight = shown / (background + shown + doubt + (FIT_ERROR * shown) ** 2 + 1e-12)
            prior = self._prior_precision()
            information = (design * (weight * shown)[:, None]).T @ design + prior
            # No one pattern may pull harder than a few standard errors.
            limit = 4 * np.sqrt(background + shown + doubt + (USE_ERROR * shown) ** 2 + 1)
            slope = design.T @ (weight * np.clip(count - background - shown, -limit, limit))
            # Most matches are taken to be in sight, or ties could grow without end where nothing checks them.
            for hidden, sd in ((mu - shown, HIDDEN_SD), (mu * space.hopeless, HOPELESS_SD)):
                gradient, allowance = design.T @ hidden, (sd * shown.sum() + 1) ** 2
                gradient[0] = 0
                information += np.outer(gradient, gradient) / allowance
                slope -= gradient * hidden.sum() / allowance
            # Most matches agree on who they are, or twins would be the matches of files that have none.
            renamed, named = mu * unlike + 1e-12, mu * ~unlike + 1e-12
            if (over := np.log(renamed.sum() / named.sum() / MOST_UNLIKE)) > 0 and self.doubt.any():
                gradient = design.T @ (renamed / renamed.sum() - named / named.sum())
                information += np.outer(gradient, gradient) / UNLIKE_SD**2
                slope -= gradient * over / UNLIKE_SD**2
            step = np.linalg.solve(
                information, slope - prior @ self.coefficients + prior[0] * self.coefficients[0]
            )
            self.coefficients += step / max(np.abs(step).max(), 1)
            if np.abs(step).max() < 0.01:
                break
        surprise = count - background - shown
        # A count that no background could explain shows that the baseline is wrong there.
        plain_excess = np.maximum(surprise - 4 * np.sqrt(background + doubt + 1), 0)
        own = shown + (USE_ERROR * (shown + plain_excess * known_background)) ** 2
        doubt = doubt + np.maximum(surprise - 4 * np.sqrt(own + 1), 0) ** 2 * ~known_background
        variance = own + background + doubt + 1e-300
        trust = own / variance
        seen = np.clip(shown + trust * surprise, 0, count)
        unseen = mu * (1 - visible)
        scale = 1 + (surprise * doubt / variance / np.maximum(background, 1e-12))[: space.kept]
        imputed = (1 - trust) * shown + unseen
        gradient = design.T @ imputed
        spread = gradient @ np.linalg.solve(information, gradient) + (1 - trust) @ own + unseen.sum()
        return Completed(
            seen,
            unseen,
            np.clip(scale, 0.2, np.where(known_background[: space.kept], 5, 1e4)),
            float(spread + ((USE_ERROR * unseen) ** 2).sum()),
        )

    def _predict(self, space: PatternSpace) -> tuple[Floats, Floats]:
        """The matches in each pattern, and the slope of their log in each coefficient."""
        design = np.zeros((len(space.patterns), len(self.coefficients)), order="F")
        design[:, 0] = 1
        log_mu, apart, gaps = np.zeros(len(design)), [], []
        for f, (m, levels) in enumerate(zip(self.m, space.patterns.T, strict=True)):
            span = slice(self.starts[f], self.starts[f + 1])
            m = m * np.exp(np.append(0, self.coefficients[span]))
            m /= m.sum()
            log_mu += np.append(np.log(m), [0, 0])[levels]
            design[:, span] = np.vstack([(np.eye(len(m)) - m)[:, 1:], np.zeros((2, len(m) - 1))])[levels]
            gaps.append(np.eye(len(m) + 2)[:, -2:][levels])
            # Near levels hardly count as disagreeing. A missing value counts half, until the data say more.
            apart.append(np.append(np.linspace(0, 1, len(m)) ** 3, [0.5, 0.5])[levels, None])
        errors = ((space.patterns > 0) & (space.patterns < [len(m) for m in self.m])).sum(axis=1)
        design[:, self.starts[-1] : self.first_tie] = np.hstack(
            [*gaps, (errors * (errors - 1) / 2 / len(self.m))[:, None]]
        )
        for column, (f, g) in zip(itertools.count(self.first_tie, PER_TIE), self.ties):
            # Only nested fields go missing together often enough to show how their gaps bear on the tie.
            learnt = (f, g) in self.nested
            terms = [apart[f] * apart[g], learnt * apart[f] * gaps[g], learnt * apart[g] * gaps[f]]
            design[:, column : column + PER_TIE] = np.hstack(terms)
        linear = slice(self.starts[-1], None)
        log_mu += self.coefficients[0] + design[:, linear] @ self.coefficients[linear]
        for column, (_, g) in zip(itertools.count(self.first_tie, PER_TIE), self.nested):
            log_mu += design[:, column] * np.log(self.m[g][0] / self.m[g][-1])
        return space.base * np.exp(np.minimum(log_mu, 30)), design

    def _prior_precision(self) -> Floats:
        # Most ties and gaps are nothing and a few are large, so their priors widen with them; slowly
        # for fields that are not nested, since relatives would pass for matches with such a tie.
        sd = np.where(np.arange(len(self.coefficients)) < self.first_tie, GAP_SD, TIE_SD)
        widening = np.where(
            np.arange(len(self.coefficients)) < self.first_tie + PER_TIE * len(self.nested), 0.5, 0.1
        )
        precision = np.diag(1 / (sd**2 + widening * self.coefficients**2))
        precision[0, 0] = 1e-6
        precision[self.first_tie - 1, self.first_tie - 1] = 1 / (TOGETHER_SD * self.doubt.max() + 1e-3) ** 2
        # Data that are dirty in one field tend to be dirty in all.
        covariance = np.diag((LEVEL_SD * self.doubt) ** 2 + 1e-6) + SHARED_SD**2 * np.outer(
            self.doubt, self.doubt
        )
        precision[1 : self.starts[-1], 1 : self.starts[-1]] = np.linalg.inv(covariance)
        for column, (_, g) in zip(itertools.count(self.first_tie, PER_TIE), self.nested):
            # Where a field disagrees, one that it implies is as likely to as not.
            both = np.ix_([column, self.starts[g + 1] - 1], [column, self.starts[g + 1] - 1])
            precision[column, column] = 0
            precision[both] += 1 / NESTED_SD**2
        return precision
