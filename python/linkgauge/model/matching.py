"""EM for two files, in which a record has at most one partner."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from linkgauge import _core
from linkgauge.arrays import Floats
from linkgauge.model.agreement import Agreement, fit_agreement
from linkgauge.model.chance import RandomPairs
from linkgauge.model.propensity import Propensity
from linkgauge.model.scorer import Kept, Scorer, given_presence, is_pinned
from linkgauge.model.unseen import Sieve, pattern_space

MOST_ROUNDS = 200
NEGLIGIBLE = 1e-5
"""A pair whose probability is this near to 0 or 1 after the first rounds is left out of the later ones."""
FEWEST_UNMATCHED = 5.0
COUNT_ERROR = 0.15
"""How far the model may misjudge the number of non-matches in a pattern."""


@dataclass(frozen=True)
class Evidence:
    """All that the model knows of a job."""

    kept: Kept
    offset: Floats
    """Per pair, what its values add to its pattern's log likelihood ratio."""
    sieve: Sieve
    sample: RandomPairs
    sizes: tuple[int, int]
    exclusive: tuple[bool, bool]
    known_matches: float | None
    seed: int

    @property
    def most_matches(self) -> int:
        return min(size for size, exclusive in zip(self.sizes, self.exclusive, strict=True) if exclusive)

    def prior_odds(self, matches: float, kept_share: float) -> float:
        """That two records are partners, if neither has another among the kept pairs."""
        free = [
            max(size - matches * kept_share, min(FEWEST_UNMATCHED, size)) if exclusive else size
            for size, exclusive in zip(self.sizes, self.exclusive, strict=True)
        ]
        return matches / (free[0] * free[1])


@dataclass(frozen=True)
class Matching:
    agreement: Agreement
    matches: float
    """As the data suggest, also where the number is known."""
    probability: Floats
    """Of each kept pair."""
    partners: Floats
    """Of each record: the sum of its pairs' probabilities."""
    prior_odds: float
    settled: bool


def starting_agreement(scorer: Scorer) -> Agreement:
    return Agreement(tuple(given_presence(chances.m) for chances in scorer.chances))


def pattern_ratios(scorer: Scorer, agreement: Agreement, kept: Kept) -> Floats:
    """The log likelihood ratio of each pattern, with the ties between the fields of a match."""
    start = starting_agreement(scorer)
    return (
        scorer.pattern_weights(kept.patterns)
        + agreement.log_chance(kept.patterns)
        - start.log_chance(kept.patterns)
    )


def match(
    evidence: Evidence, agreement: Agreement, matches: float, *, learn: bool, report: Callable[[int], None]
) -> Matching:
    """Alternate probabilities and the number of matches until they settle; with `learn`, the m too."""
    kept, scorer = evidence.kept, evidence.sieve.scorer
    start, pinned = starting_agreement(scorer), list(map(is_pinned, scorer.encoded.fields))
    beliefs = _core.Beliefs(
        kept.a, kept.b, kept.pattern, evidence.offset, len(scorer.encoded.codes), evidence.exclusive
    )
    pairs = np.bincount(kept.pattern, minlength=len(kept.patterns))
    matches = matches if evidence.known_matches is None else evidence.known_matches
    plain = Agreement(agreement.m)
    before: Floats = np.zeros(len(pairs))
    settled, factors, propensity = False, None, Propensity(scorer.encoded, evidence.exclusive)
    for turn in range(MOST_ROUNDS):
        if turn == 0 or (learn and turn == 6):
            rng = np.random.default_rng(evidence.seed)
            space = pattern_space(kept.patterns, evidence.sieve, evidence.sample, agreement, rng)
        kept_share = float(space.chances(agreement) @ space.visibility)
        prior_odds = evidence.prior_odds(matches, kept_share)
        odds = np.exp(np.minimum(pattern_ratios(scorer, agreement, kept), 600)) * prior_odds
        if turn == 0:
            beliefs.sweep(
                odds, factors
            )  # Until records have heard from their rivals, each claims every pair.
        found = beliefs.sweep(odds, factors)
        if turn in (1, 3, 5, 7, 11, 15):
            factors = propensity.factors(beliefs.partners())
        if turn == 2:
            beliefs.prune(NEGLIGIBLE)
        unclaimed = np.prod(
            [
                1 - min(found.sum() / size, 1)
                for size, x in zip(evidence.sizes, evidence.exclusive, strict=True)
                if x
            ]
        )
        trust = 1 / (1 + COUNT_ERROR**2 * np.maximum(pairs - found, 0) * unclaimed)
        total, counted, uncounted = space.total(agreement, found, trust)
        previous = matches
        if evidence.known_matches is None:
            matches = min(max(total, 1e-3), evidence.most_matches)
        if learn:
            # Ties would feed on what they impute, and drift into patterns that nothing can check. So the
            # unseen matches that they are fitted to come from a model without ties.
            plain_total, _, uncounted = space.total(plain, found, trust)
            completed = counted + min(plain_total, evidence.most_matches) * uncounted
            agreement = fit_agreement(space.patterns, completed, start, pinned)
            plain = Agreement(agreement.m)
        report(turn + 1)
        # A hundredth of the standard error of a count is far below anything that the intervals show.
        change = np.abs(found - before).sum() + abs(matches - previous)
        if settled := turn > (7 if learn else 3) and change < 0.01 * np.sqrt(found.sum() + 1):
            break
        before = found
    matches = min(max(total, found.sum()), evidence.most_matches)
    return Matching(
        agreement, float(matches), beliefs.probabilities(), beliefs.partners(), prior_odds, bool(settled)
    )
