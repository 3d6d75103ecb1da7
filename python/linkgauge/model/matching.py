"""The EM loop: pairs' probabilities give each pattern's matches, which give the odds for the next round."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from linkgauge.base import _core
from linkgauge.base.arrays import Floats, Integers, Patterns
from linkgauge.model.agreement import PSEUDO_PAIRS, Agreement, fit_agreement
from linkgauge.model.baseline import Baseline, Completed, Observed
from linkgauge.model.evidence import Evidence
from linkgauge.model.propensity import Propensity
from linkgauge.model.unseen import pattern_space
from linkgauge.pairs.scorer import Scorer
from linkgauge.spec.chances import given_presence

MOST_ROUNDS = 60
PROPENSITY_ROUNDS = (1, 3, 5, 7, 11, 15)
NEGLIGIBLE = 1e-5
"""A pair whose probability is this near to 0 or 1 after the first rounds is left out of the later ones."""


@dataclass(frozen=True)
class Matching:
    agreement: Agreement
    matches: float
    """As the data suggest, also where the number is known."""
    variance: float
    """Of `matches`."""
    probability: Floats
    """Of each kept pair."""
    partners: Floats
    """Of each record: the sum of its pairs' probabilities."""
    prior_odds: float
    pattern_odds: Floats
    """Of each kept pattern, the prior included."""


def starting_agreement(scorer: Scorer) -> Agreement:
    return Agreement(tuple(given_presence(chances.m) for chances in scorer.chances))


def pattern_ratios(scorer: Scorer, agreement: Agreement, patterns: Patterns) -> Floats:
    """The log likelihood ratio of each pattern, with the dependencies between the fields of a match."""
    start = starting_agreement(scorer)
    return scorer.pattern_weights(patterns) + agreement.log_chance(patterns) - start.log_chance(patterns)


class Parameters:
    """What the loop updates."""

    def __init__(self, evidence: Evidence, agreement: Agreement, matches: float) -> None:
        self.evidence, self.agreement, self.pairs = evidence, agreement, evidence.pairs
        self.matches = matches if evidence.known_matches is None else evidence.known_matches
        self.draw_patterns()
        self.kept_matches = self.matches * float(self.chances @ self.space.visibility)
        # Per kept pattern: how much likelier its gaps are in a match; its non-matches over those expected.
        self.gaps: Floats = np.ones(self.space.kept)
        self.scale: Floats = np.ones(self.space.kept)
        self.counts: Floats = np.zeros(0)
        self.step, self.moved = 1.0, 0.0

    def draw_patterns(self) -> None:
        rng = np.random.default_rng(self.pairs.records.seed)
        self.space = pattern_space(self.evidence.kept.patterns, self.pairs, self.agreement, rng)
        self.use(self.agreement)

    def use(self, agreement: Agreement) -> None:
        chances = self.space.base * np.exp(agreement.log_chance(self.space.patterns))
        self.agreement, self.chances = agreement, chances / max(chances.sum(), 1e-300)

    @property
    def prior_odds(self) -> float:
        return self.evidence.prior_odds(self.matches, self.kept_matches)

    def odds(self) -> Floats:
        ratios = pattern_ratios(self.pairs.scorer, self.agreement, self.evidence.kept.patterns)
        return np.exp(np.minimum(ratios, 600)) * self.prior_odds * self.gaps / self.scale

    def expected(self) -> Floats:
        """The matches among each pattern's kept pairs."""
        return self.matches * self.gaps * (self.chances * self.space.visibility)[: self.space.kept]

    def update(self, completed: Completed, *, learn: bool, damp: bool) -> None:
        evidence, space, scorer = self.evidence, self.space, self.pairs.scorer
        target = min(max(completed.total, 1e-3), evidence.most_matches)
        target = target if evidence.known_matches is None else evidence.known_matches
        # Where the total must shrink, the unseen give way first, but not wholly: with none left, the last
        # free records would be paired off on any evidence.
        room = target * (1 - 0.5 * completed.unseen.sum() / max(completed.total, 1e-9))
        seen = completed.seen * min(room / max(completed.seen.sum(), 1e-9), 1)
        counts = seen + completed.unseen * max(target - seen.sum(), 0) / max(completed.unseen.sum(), 1e-9)
        # Where the data say little the updates overshoot, so each reversal shortens the step.
        self.moved, last_moved = seen.sum() - self.kept_matches, self.moved
        self.step *= 0.7 if damp and self.moved * last_moved < 0 else 1
        self.counts = counts if self.step == 1 else self.counts + self.step * (counts - self.counts)
        self.kept_matches += self.step * self.moved
        self.matches += self.step * (target - self.matches)
        if not self.pairs.hand_written:
            self.scale = self.scale ** (1 - self.step) * completed.background_scale**self.step
            found, usual = (
                np.bincount(space.mask, self.counts),
                np.bincount(space.mask, self.chances) * self.matches,
            )
            self.gaps = ((found + PSEUDO_PAIRS) / (usual + PSEUDO_PAIRS))[space.mask[: space.kept]]
        if learn:
            fixed = [not field.informative for field in scorer.records.fields]
            self.use(fit_agreement(space.patterns, self.counts, starting_agreement(scorer), fixed))


def match(
    evidence: Evidence, agreement: Agreement, matches: float, *, learn: bool, report: Callable[[int], None]
) -> Matching:
    """Start from this agreement and number of matches. Without `learn`, the agreement stays as it is."""
    kept, pairs = evidence.kept, evidence.pairs
    record_count = len(pairs.records)
    if not len(kept):
        odds: Floats = np.ones(len(kept.patterns))
        return Matching(
            agreement, 0.0, 0.0, kept.rarity, np.zeros(record_count), evidence.prior_odds(matches, 0), odds
        )
    a, b = evidence.units_of(kept.a), evidence.units_of(kept.b)
    beliefs = _core.Beliefs(a, b, kept.pattern, evidence.offset, record_count, evidence.exclusive)

    def partners() -> Floats:
        return beliefs.partners()[slice(None) if evidence.unit is None else evidence.unit]

    state = Parameters(evidence, agreement, matches)
    baseline = Baseline(pairs, matches, one_file=not any(evidence.exclusive))
    propensity, factors = Propensity(pairs.records, evidence.exclusive), None
    sizes = np.bincount(kept.pattern, minlength=len(kept.patterns))
    # Until records have heard from their rivals, each claims every pair.
    before = beliefs.sweep(state.odds(), factors)[::2] if any(evidence.exclusive) else 0.0
    for turn in range(MOST_ROUNDS):
        if learn and turn == 3:
            state.draw_patterns()
        matches, odds, prior_odds = state.matches, state.odds(), state.prior_odds
        found, squares = beliefs.sweep(odds, factors).reshape(-1, 2).T
        if turn in PROPENSITY_ROUNDS and not pairs.hand_written and any(evidence.exclusive):
            factors = propensity.factors(partners())
        if turn == 1:
            beliefs.prune(NEGLIGIBLE)
        observed = _observe(evidence, sizes, found, squares, state.expected(), state.scale)
        completed = baseline.complete(state.space, observed, state.agreement)
        state.update(completed, learn=learn, damp=turn > 3)
        report(turn + 1)
        # A small part of the standard error of a count is far below anything that the intervals show.
        change = np.abs(found - before).sum() + abs(state.matches - matches)
        if change < (0.03 if turn > 4 else 0.003 * (turn > 1)) * np.sqrt(
            found.sum() + completed.variance + 1
        ):
            break
        before = found
    total = float(min(max(completed.total, found.sum()), evidence.most_matches))
    return Matching(
        state.agreement, total, completed.variance, beliefs.probabilities(), partners(), prior_odds, odds
    )


def _observe(
    evidence: Evidence, pairs: Integers, found: Floats, squares: Floats, expected: Floats, scale: Floats
) -> Observed:
    """Each pattern as if its pairs were all equally likely, with the same sums of p and of its square.

    Pairs whose records have better partners then hardly count, as they hardly inform.
    """
    unclaimed = np.prod([max(1 - found.sum() / size, 1e-3) for size in evidence.exclusive_sizes])
    usual = (expected + 1e-12) / (expected + 1e-12 + pairs * unclaimed)
    typical = np.clip((squares + 1e-9 * usual) / (found + 1e-9), 1e-12, 1)
    count, background = found / typical, expected * (1 - typical) / typical / scale
    # Pairs that are all negligible say nothing, so they stand for just what was expected.
    heard = found / (found + 0.01)
    count = np.minimum(heard * count + (1 - heard) * (background * scale + expected), pairs)
    background = np.minimum(background, 2 * pairs + 2)
    return Observed(count, background)
