"""EM for two files, in which a record has at most one partner."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from linkgauge import _core
from linkgauge.arrays import Floats, Integers, Patterns
from linkgauge.model.agreement import PSEUDO_PAIRS, Agreement, fit_agreement
from linkgauge.model.baseline import Baseline, Observed
from linkgauge.model.chance import RandomPairs
from linkgauge.model.kinds import ABSENT, SHARED, roles_of
from linkgauge.model.nesting import Nested
from linkgauge.model.propensity import Propensity
from linkgauge.model.scorer import Kept, Scorer, given_presence
from linkgauge.model.unseen import Sieve, pattern_space

MOST_ROUNDS = 60
PROPENSITY_ROUNDS = (1, 3, 5, 7, 11, 15)
NEGLIGIBLE = 1e-5
"""A pair whose probability is this near to 0 or 1 after the first rounds is left out of the later ones."""
FEWEST_UNMATCHED = 5.0
PINNED_DOUBT = 0.05
BACKGROUND_ERROR = 0.25
"""How far the model may misjudge the number of non-matches in a pattern."""


@dataclass(frozen=True)
class Evidence:
    """All that the model knows of a job."""

    kept: Kept
    offset: Floats
    """Per pair, what its values add to its pattern's log likelihood ratio."""
    sieve: Sieve
    sample: RandomPairs
    sizes: tuple[float, float]
    """Their product is the number of pairs."""
    exclusive: tuple[bool, bool]
    known_matches: float | None
    nested: Sequence[Nested]
    adapt: bool
    """False for a hand-written model, which is taken at its word."""
    seed: int

    @property
    def most_matches(self) -> float:
        sizes = [size for size, exclusive in zip(self.sizes, self.exclusive, strict=True) if exclusive]
        return min(sizes, default=self.sizes[0] * self.sizes[1])

    def prior_odds(self, matches: float, kept_share: float) -> float:
        """That two records are partners, if neither has another among the kept pairs."""
        free = [
            max(size - matches * kept_share, min(FEWEST_UNMATCHED, size)) if exclusive else size
            for size, exclusive in zip(self.sizes, self.exclusive, strict=True)
        ]
        return max(matches, 1e-3) / max(free[0] * free[1], 1)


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
    settled: bool


def starting_agreement(scorer: Scorer) -> Agreement:
    return Agreement(tuple(given_presence(chances.m) for chances in scorer.chances))


def pattern_ratios(scorer: Scorer, agreement: Agreement, patterns: Patterns) -> Floats:
    """The log likelihood ratio of each pattern, with the ties between the fields of a match."""
    start = starting_agreement(scorer)
    return scorer.pattern_weights(patterns) + agreement.log_chance(patterns) - start.log_chance(patterns)


def match(
    evidence: Evidence, agreement: Agreement, matches: float, *, learn: bool, report: Callable[[int], None]
) -> Matching:
    """Alternate the pairs' probabilities and the patterns' matches; with `learn`, the m too."""
    kept, scorer = evidence.kept, evidence.sieve.scorer
    encoded, start = scorer.encoded, starting_agreement(scorer)
    if not len(kept):
        nothing, prior_odds = np.zeros(0, np.float32), evidence.prior_odds(matches, 0)
        odds = np.ones(len(kept.patterns))
        return Matching(agreement, 0.0, 0.0, nothing, np.zeros(len(encoded.codes)), prior_odds, odds, True)
    beliefs = _core.Beliefs(
        kept.a, kept.b, kept.pattern, evidence.offset, len(encoded.codes), evidence.exclusive
    )
    free = [evidence.adapt and field.informative for field in encoded.fields]
    implied = {each.coarser for each in evidence.nested if each.part_of_one}
    doubt = [
        x * (PINNED_DOUBT if field.comparison.m and f not in implied else 1)
        for f, (field, x) in enumerate(zip(encoded.fields, free, strict=True))
    ]
    baseline = Baseline(
        start.m, doubt, [each[:2] for each in evidence.nested if evidence.adapt and each.part_of_one], matches
    )
    propensity, factors = Propensity(encoded, evidence.exclusive), None
    pairs = np.bincount(kept.pattern, minlength=len(kept.patterns))
    matches = matches if evidence.known_matches is None else evidence.known_matches
    before: Floats = np.zeros(len(pairs))
    scale: Floats = np.ones(len(pairs))
    counts: Floats = np.zeros(0)
    step, moved = 1.0, 0.0
    for turn in range(MOST_ROUNDS):
        if turn == 0 or (learn and turn == 3):
            rng = np.random.default_rng(evidence.seed)
            space = pattern_space(kept.patterns, evidence.sieve, evidence.sample, agreement, rng)
            # One file has no known non-matches, so any pattern with a real difference may hide related pairs.
            roles = roles_of(space.patterns, encoded.fields)
            known = any(evidence.exclusive) | ((roles == SHARED) | (roles == ABSENT)).all(axis=1)
        chances = space.base * np.exp(agreement.log_chance(space.patterns))
        chances /= max(chances.sum(), 1e-300)
        if turn == 0:
            gaps, kept_share = np.ones(len(pairs)), float(chances @ space.visibility)
        prior_odds = evidence.prior_odds(matches, kept_share)
        ratios = np.exp(np.minimum(pattern_ratios(scorer, agreement, kept.patterns), 600))
        odds = ratios * prior_odds * gaps / scale
        # Until records have heard from their rivals, each claims every pair.
        for _ in range(2 if turn == 0 else 1):
            found, squares = beliefs.sweep(odds, factors).reshape(-1, 2).T
        if turn in PROPENSITY_ROUNDS and evidence.adapt:
            factors = propensity.factors(beliefs.partners())
        if turn == 2:
            beliefs.prune(NEGLIGIBLE)

        expected = matches * gaps * (chances * np.maximum(space.visibility, 0.01))[: space.kept]
        observed = _observe(evidence, pairs, found, squares, expected, scale)
        ties = [(tie.parent, tie.child) for tie in agreement.ties if doubt[tie.parent] == 1]
        baseline.allow(ties)
        completed = baseline.complete(space, observed, known)
        total = min(max(completed.total, 1e-3), evidence.most_matches)
        target = total if evidence.known_matches is None else evidence.known_matches
        seen = completed.seen * min(target / max(completed.seen.sum(), 1e-9), 1)
        unseen = completed.unseen * (target - seen.sum()) / max(completed.unseen.sum(), 1e-9)
        # Where the data say little the updates overshoot, so each reversal shortens the step.
        moved, last_moved = seen.sum() - matches * kept_share, moved
        step *= 0.7 if turn > 3 and moved * last_moved < 0 else 1
        counts = seen + unseen if step == 1 else counts + step * (seen + unseen - counts)
        previous, kept_count = matches, matches * kept_share + step * moved
        matches += step * (target - matches)
        kept_share = min(kept_count / max(matches, 1e-3), 1)
        if evidence.adapt:
            scale = scale ** (1 - step) * completed.background_scale**step
            by_mask = np.bincount(space.mask, counts) + PSEUDO_PAIRS
            gaps = (by_mask / (np.bincount(space.mask, chances) * matches + PSEUDO_PAIRS))[
                space.mask[: space.kept]
            ]
        if learn:
            agreement = fit_agreement(space.patterns, counts, start, [not x for x in free])
        report(turn + 1)
        # A small part of the standard error of a count is far below anything that the intervals show.
        change = np.abs(found - before).sum() + abs(matches - previous)
        if settled := turn > 4 and change < 0.03 * np.sqrt(found.sum() + completed.variance + 1):
            break
        before = found
    total = min(max(total, found.sum()), evidence.most_matches)
    probability, partners = beliefs.probabilities(), beliefs.partners()
    return Matching(
        agreement, float(total), completed.variance, probability, partners, prior_odds, odds, bool(settled)
    )


def _observe(
    evidence: Evidence, pairs: Integers, found: Floats, squares: Floats, expected: Floats, scale: Floats
) -> Observed:
    """Each pattern as if its pairs were all equally likely, with the same sums of p and of its square.

    Pairs whose records have better partners then hardly count, as they hardly inform.
    """
    sizes = [size for size, exclusive in zip(evidence.sizes, evidence.exclusive, strict=True) if exclusive]
    unclaimed = np.prod([max(1 - found.sum() / size, 1e-3) for size in sizes])
    usual = (expected + 1e-12) / (expected + 1e-12 + pairs * unclaimed)
    typical = np.clip((squares + 1e-9 * usual) / (found + 1e-9), 1e-12, 1)
    count, background = found / typical, expected * (1 - typical) / typical / scale
    # Pairs that are all negligible say nothing, so they stand for just what was expected.
    heard = found / (found + 0.01)
    count = np.minimum(heard * count + (1 - heard) * (background * scale + expected), pairs)
    background = np.minimum(background, 2 * pairs + 2)
    return Observed(count, background, np.full(len(count), BACKGROUND_ERROR))
